"""What kind of cluster this is."""

import re
from dataclasses import dataclass
from enum import StrEnum

from shiftwright.model.address import Obj, Source
from shiftwright.model.objects import dig

Release = tuple[int, int]


class Flavour(StrEnum):
    OPENSHIFT3 = "OpenShift 3"
    OPENSHIFT4 = "OpenShift 4"
    MICROSHIFT = "MicroShift"
    KUBERNETES = "Kubernetes"


@dataclass(frozen=True)
class Platform:
    """The flavour and versions of a cluster. A version that could not be read is None."""

    flavour: Flavour
    kubernetes: str | None = None  # as in "v1.34.3"
    openshift: str | None = None  # as in "4.20.2"

    @property
    def is_openshift(self) -> bool:
        return self.flavour is not Flavour.KUBERNETES

    @property
    def kubernetes_release(self) -> Release | None:
        return release_of(self.kubernetes)

    @property
    def openshift_release(self) -> Release | None:
        return release_of(self.openshift)

    def __str__(self) -> str:
        if self.openshift:
            name = self.flavour.value if self.flavour is Flavour.MICROSHIFT else "OpenShift"
            return f"{name} {self.openshift.lstrip('v')}"
        if self.kubernetes and not self.is_openshift:
            return f"Kubernetes {self.kubernetes.lstrip('v')}"
        return self.flavour.value


def release_of(version: str | None) -> Release | None:
    """Major and minor number: (1, 6) for "v1.6.1+5115d708d7"."""
    found = re.match(r"v?(\d+)\.(\d+)", version or "")
    return (int(found[1]), int(found[2])) if found else None


def running_version(cluster_version: Obj) -> str | None:
    """As `oc version` has it: the last update that was completed, or else the one under way."""
    history = dig(cluster_version, "status", "history")
    updates = history if isinstance(history, list) else []
    completed = (dig(update, "version") for update in updates if dig(update, "state") == "Completed")
    version = next(completed, None) or dig(cluster_version, "status", "desired", "version")
    return str(version) if version else None


@dataclass(frozen=True)
class WhichPlatform(Source[Platform]):
    def __str__(self) -> str:
        return "the cluster's kind and version"


@dataclass(frozen=True)
class ServedAs(Source[str | None]):
    """The `apiVersion` under which the cluster serves a resource, or None when it has no such API."""

    resource: str

    def __str__(self) -> str:
        return f"the API version of {self.resource}"
