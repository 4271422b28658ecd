"""Reading one project whole."""

from dataclasses import dataclass, field

from shiftwright.export.generated import is_generated
from shiftwright.export.kinds import BINDINGS, KINDS, NAMESPACE, ROLES, Kind
from shiftwright.export.portable import portable
from shiftwright.export.stopped import stop
from shiftwright.export.versions import modernise
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding
from shiftwright.model.objects import dig, name_of
from shiftwright.model.platform import ServedAs
from shiftwright.model.snapshot import Snapshot, Unread

DEFINITIONS = "customresourcedefinitions.apiextensions.k8s.io"
# The cluster's own operators put these into every project.
_COPIED_IN = ("clusterserviceversions.operators.coreos.com", "operatorconditions.operators.coreos.com")
_NEEDS_OPERATOR = "they need their operator or definition on the new cluster"


@dataclass
class Project:
    name: str
    live: dict[Kind, list[Obj]] = field(default_factory=dict)  # as the old cluster has them, without the generated
    unread: dict[str, Finding] = field(default_factory=dict)  # by resource
    manifests: dict[str, list[Obj]] = field(default_factory=dict)  # by the name of their file
    held: dict[str, str] = field(default_factory=dict)  # the files not to apply yet, and why
    starts: list[str] = field(default_factory=list)  # the commands that start its workloads

    def all(self, *kinds: str) -> list[Obj]:
        return [obj for kind, objects in self.live.items() if kind.kind in kinds for obj in objects]


def read_project(cluster: Snapshot, name: str, *, for_openshift4: bool) -> Project:
    """Read a project.

    Raises when the project itself cannot be read. Any other kind that cannot is noted in `unread`.
    """
    project = Project(name)
    cluster.one(Address("namespaces", name=name))
    custom = cluster.attempt(_custom_kinds, cluster)
    if isinstance(custom, Unread):
        project.unread[DEFINITIONS], custom = custom.finding, []
    for position, kind in enumerate((*KINDS, *custom)):
        objects = cluster.attempt(_objects, cluster, name, kind)
        if isinstance(objects, Unread):
            project.unread[kind.resource] = objects.finding
        elif objects:
            # kubectl passes over other endings when it is given a folder.
            file = f"{position:02}-{kind.plural}.yaml"
            if kind.held:
                file = f"{kind.plural if kind in KINDS else kind.resource}.yaml.held"
                project.held[file] = kind.held
            project.live[kind], project.manifests[file] = objects, [portable(obj) for obj in objects]
            for manifest in project.manifests[file] if kind in KINDS else ():
                modernise(manifest, kind, for_openshift4=for_openshift4)
                project.starts += stop(manifest)
    if why := project.unread.get(NAMESPACE.resource):
        raise Unread(why)
    return project


def _objects(cluster: Snapshot, project: str, kind: Kind) -> list[Obj]:
    resource = kind.resource
    if kind in (ROLES, BINDINGS) and not cluster.serves(resource):
        resource = f"{kind.plural}.authorization.openshift.io"
    address = Address(resource, name=project) if kind is NAMESPACE else Address(resource, project)
    cluster.want(address)
    head = {"apiVersion": cluster.read(ServedAs(resource)), "kind": kind.kind}
    objects = [head | obj for obj in cluster.all(address)]
    objects = [obj for obj in objects if kind is NAMESPACE or not is_generated(obj)]
    if kind.kind == "Endpoints":
        services = cluster.all(Address("services", project))
        selecting = {name_of(service) for service in services if dig(service, "spec", "selector")}
        objects = [obj for obj in objects if name_of(obj) not in selecting and obj.get("subsets")]
    return sorted(objects, key=name_of)


def _custom_kinds(cluster: Snapshot) -> list[Kind]:
    known = {*(kind.resource for kind in KINDS), *_COPIED_IN}
    return [
        Kind(name_of(one), dig(one, "spec", "names", "kind"), held=_NEEDS_OPERATOR)
        for one in cluster.all(DEFINITIONS)
        if dig(one, "spec", "scope") == "Namespaced" and name_of(one) not in known
    ]
