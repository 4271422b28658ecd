"""The kinds of object that a practice cluster serves."""

from dataclasses import dataclass

from shiftwright.demo.objects import Object


@dataclass(frozen=True)
class Resource:
    plural: str
    kind: str
    root: str  # as in "api/v1", "apis/apps/v1" or "oapi/v1"
    namespaced: bool = True
    custom: bool = False  # defined by a CustomResourceDefinition on a real cluster
    short: tuple[str, ...] = ()
    subresources: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()  # what a field selector may name, besides the name and namespace

    @property
    def api_version(self) -> str:
        return self.root.partition("/")[2]

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def has_generation(self) -> bool:
        is_older_workload = self.kind in ("ReplicationController", "DeploymentConfig")
        return self.custom or self.group in ("apps", "extensions", "policy") or is_older_workload

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}".rstrip(".")


def resources_in(table: Object) -> tuple[Resource, ...]:
    """From root to plural to the other fields. A plural under two roots is one resource, served in two versions."""
    return tuple(
        Resource(plural=plural, root=root, **_frozen(row))
        for root, rows in table.items()
        for plural, row in rows.items()
    )


def _frozen(row: Object) -> Object:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in row.items()}
