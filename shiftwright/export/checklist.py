"""CHECKLIST.md: what the manifests of a project cannot carry. It names objects, and quotes none of their secrets."""

import re
from collections.abc import Iterator

from shiftwright.export.portable import has_generated_host
from shiftwright.export.project import Project
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import annotations_of, dig, labels_of, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import printable, quote

_OWN_REGISTRY = re.compile(r"(docker-registry\.default\.svc|image-registry\.openshift-image-registry\.svc|[\d.]+:5000)")
_LONGEST_ANNOTATION = 250_000  # `apply` keeps a copy of the object in one, and the server allows 256 KiB


def checklist(cluster: Snapshot, project: Project, title: str) -> str:
    applying = [
        "In this folder, logged in to the **new** cluster: `oc apply -f .` Workloads arrive stopped.",
        *(
            f"{_named(obj)} is too large for `apply`: use `oc create -f {quote(file)}`."
            for file, objects in project.manifests.items()
            for obj in objects
            if len(str(obj)) > _LONGEST_ANNOTATION
        ),
    ]
    held = [f"`oc apply -f {quote(file)}`, if you want them: {why}." for file, why in project.held.items()]
    sections = {
        "Not exported": [f"{resource}: {why.summary}" for resource, why in project.unread.items()],
        "Before applying": list(_prerequisites(project)),
        "Apply": applying,
        "Volume data": list(_volumes(cluster, project)) or None,
        "Images": list(_images(project)) or None,
        "Start the workloads": [*(f"`{command}`" for command in project.starts), *held],
        "DNS and addresses": list(_addresses(project)) or None,
    }
    parts = [title, "The manifests here hold the project's secrets. Delete the folder when the move is done."]
    for heading, items in sections.items():
        if items != []:
            parts += [f"## {heading}", "\n".join(f"- [ ] {item}" for item in items or ()) or "Nothing to do."]
    return printable("\n\n".join(parts)) + "\n"


def _named(obj: Obj) -> str:
    return f"{obj['kind']} {name_of(obj)}"


def _pods(project: Project) -> Iterator[tuple[Obj, Obj]]:
    for obj in (obj for objects in project.live.values() for obj in objects):
        spec = dig(obj, "spec", "jobTemplate", "spec") or obj.get("spec")
        if pod := spec if obj["kind"] == "Pod" else dig(spec, "template", "spec"):
            yield obj, pod


def _prerequisites(project: Project) -> Iterator[str]:
    (namespace,) = project.all("Namespace")
    if selector := annotations_of(namespace).get("openshift.io/node-selector"):
        yield f"The project's pods need nodes labelled {selector}."
    for obj, pod in _pods(project):
        if labels := pod.get("nodeSelector"):
            yield f"{_named(obj)} needs nodes labelled {','.join(f'{key}={value}' for key, value in labels.items())}."
        if priority := pod.get("priorityClassName"):
            yield f"{_named(obj)} needs the PriorityClass {priority}."
    yield "Make the users, groups and custom cluster roles that the role bindings name."
    yield "If a service account was granted an SCC, grant that one again, and no wider one."
    yield "Service account tokens are not carried over: give outside users of one, such as a CI server, the new token."
    if project.all("BuildConfig"):
        yield "A BuildConfig with a trigger builds as soon as it is applied."


def _volumes(cluster: Snapshot, project: Project) -> Iterator[str]:
    pvcs = project.all("PersistentVolumeClaim")
    if pvcs:
        yield "Stop the project's workloads on the old cluster before the last copy."
    for pvc in pvcs:
        facts = [dig(pvc, "spec", "resources", "requests", "storage")]
        old_style = annotations_of(pvc).get("volume.beta.kubernetes.io/storage-class")
        if storage_class := dig(pvc, "spec", "storageClassName") or old_style:
            facts.append(f"storage class {storage_class}, which has to exist")
        if volume := dig(pvc, "spec", "volumeName"):
            nfs = dig(cluster.attempt(cluster.get, Address("persistentvolumes", name=volume)), "spec", "nfs")
            facts.append(f"now on volume {volume}" + (f", {nfs.get('server')}:{nfs.get('path')}" if nfs else ""))
        yield f"Copy the data of PVC {name_of(pvc)} ({'; '.join(filter(None, facts))}), as with `oc rsync`."
    if pvcs and (uids := annotations_of(project.all("Namespace")[0]).get("openshift.io/sa.scc.uid-range")):
        yield f"The files belong to the user ids {uids}. The new project gets other ids: change the owner to match."
    for obj, pod in _pods(project):
        for volume in pod.get("volumes") or ():
            if path := dig(volume, "hostPath", "path"):
                yield f"{_named(obj)} uses {path} on its node: copy what it keeps there."
            elif "emptyDir" in volume:
                yield f"{_named(obj)} has the emptyDir {volume['name']}: copy what matters from the running pod."


def _images(project: Project) -> Iterator[str]:
    for stream in project.all("ImageStream"):
        for tag in dig(stream, "status", "tags", default=[]):
            image = f"{project.name}/{name_of(stream)}:{tag['tag']}"
            newest = dig(next(iter(tag.get("items") or ()), None), "dockerImageReference", default="")
            if not newest or _OWN_REGISTRY.match(newest):
                yield f"Copy or rebuild {image}: `skopeo copy docker://OLD_REGISTRY/{image} docker://NEW_REGISTRY/{image}`"
            else:
                yield f"{image} is now {newest}. The new cluster has to reach that registry, and imports the tag anew."
    for obj, pod in _pods(project):
        for container in (*(pod.get("initContainers") or ()), *(pod.get("containers") or ())):
            if _OWN_REGISTRY.match(image := container.get("image") or ""):
                yield f"{_named(obj)} names the old cluster's registry in {image}: change it, unless a trigger does."
            elif image.strip():
                yield f"{_named(obj)} runs {image}: the new cluster has to be able to pull it."


def _addresses(project: Project) -> Iterator[str]:
    for route in project.all("Route"):
        if host := dig(route, "spec", "host"):
            anew = f"{_named(route)} gets a new generated name. Tell the users of {host}, or set it as spec.host."
            yield anew if has_generated_host(route) else f"Point {host} at the new routers ({_named(route)})."
    for ingress in project.all("Ingress"):
        for host in filter(None, (rule.get("host") for rule in dig(ingress, "spec", "rules", default=[]))):
            yield f"Point {host} at the new routers ({_named(ingress)})."
    for service in project.all("Service"):
        if ports := [
            str(port["nodePort"]) for port in dig(service, "spec", "ports", default=[]) if port.get("nodePort")
        ]:
            yield f"{_named(service)} gets new node ports in place of {', '.join(ports)}: tell its clients or balancer."
        if addresses := dig(service, "spec", "externalIPs"):
            yield f"Route {', '.join(addresses)} to the new cluster ({_named(service)})."
        if not dig(service, "spec", "selector") and dig(service, "spec", "type") != "ExternalName":
            yield _back_ends(project, service)
    if project.all("BuildConfig"):
        yield "Point the builds' webhooks at the new cluster's API."


def _back_ends(project: Project, service: Obj) -> str:
    """What to check for a Service with no selector, whose addresses someone else has to list."""
    name = name_of(service)
    addresses = [
        address
        for one in project.all("EndpointSlice")
        if labels_of(one).get("kubernetes.io/service-name") == name
        for endpoint in one.get("endpoints") or ()
        for address in endpoint.get("addresses") or ()
    ] + [
        address["ip"]
        for one in project.all("Endpoints")
        if name_of(one) == name
        for subset in one["subsets"]
        for address in subset.get("addresses") or ()
    ]
    if addresses:
        return f"{_named(service)} leads to {', '.join(dict.fromkeys(addresses))}: the new cluster has to reach that."
    return f"{_named(service)} has no selector, and none of its back ends is exported: give it an EndpointSlice."
