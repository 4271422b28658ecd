"""Putting objects on an API server with no controllers, status included, for the length of one test."""

from tests.lab.operators import Api


def path_of(obj):
    version, metadata, kind = obj["apiVersion"], obj["metadata"], obj["kind"].lower()
    plural = kind[:-1] + "ies" if kind.endswith("y") else kind + "s"
    within = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{within}/{plural}/{metadata['name']}"


class Stage:
    """Use it as a context manager. Namespaces stay, since nothing would finish their deletion."""

    def __init__(self, plane):
        self.api, self._paths = Api(plane), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for path in reversed(self._paths):
            self.api("DELETE", path, {"gracePeriodSeconds": 0})

    def put(self, *objects):
        """Create them, or set the status of those that exist."""
        for obj in objects:
            path = path_of(obj)
            self.api("POST", path.rpartition("/")[0], obj)
            if "status" in obj:
                self.api("PATCH", f"{path}/status", {"status": obj["status"]})
            if obj["kind"] == "Namespace":
                self.api("POST", f"{path}/serviceaccounts", {"metadata": {"name": "default"}})
            else:
                self._paths.append(path)

    def get(self, obj):
        return self.api("GET", path_of(obj))

    def delete(self, obj):
        self.api("DELETE", path_of(obj), {"gracePeriodSeconds": 0})
