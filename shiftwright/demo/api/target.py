"""What a request's path points at."""

from collections.abc import Iterable
from dataclasses import dataclass

from shiftwright.demo.objects import Object
from shiftwright.demo.refusal import no_such_path, not_played
from shiftwright.demo.resources import Resource
from shiftwright.demo.store import Store


@dataclass(frozen=True)
class Target:
    resource: Resource
    namespace: str = ""
    name: str = ""
    subresource: str = ""
    rest: str = ""  # what follows `proxy/`

    def get(self, store: Store) -> Object:
        return store.get(self.resource.plural, self.name, self.namespace)

    def served(self, item: Object) -> Object:
        return item | {"apiVersion": self.resource.api_version}


def target_of(path: str, resources: Iterable[Resource]) -> Target:
    for resource in resources:
        if not path.startswith(f"{resource.root}/"):
            continue
        parts, namespace = path.removeprefix(f"{resource.root}/").split("/"), ""
        if resource.namespaced and parts[0] == "namespaces" and len(parts) > 2:
            namespace, parts = parts[1], parts[2:]
        if parts[0] != resource.plural or (resource.plural == "namespaces" and parts[2:] not in ([], ["status"])):
            continue
        name, subresource = [*parts, "", ""][1:3]
        if subresource and subresource not in resource.subresources:
            raise not_played(f"{resource.plural}/{subresource}")
        return Target(resource, namespace, name, subresource, "/".join(parts[3:]))
    raise no_such_path()
