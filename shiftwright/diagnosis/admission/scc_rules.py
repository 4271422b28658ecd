"""What one SCC allows and fills in. Mirrors apiserver-library-go/pkg/securitycontextconstraints/sccmatching."""

import re
from collections.abc import Iterator

from shiftwright.diagnosis.admission.pod_security import SAFE_SYSCTLS, effective, volume_type
from shiftwright.diagnosis.scheduling.pods import containers_of
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, dig

UID_RANGE, MCS = "openshift.io/sa.scc.uid-range", "openshift.io/sa.scc.mcs"
_HOST = {"hostNetwork": "allowHostNetwork", "hostPID": "allowHostPID", "hostIPC": "allowHostIPC"}
_SECCOMP_ANNOTATIONS = ("seccomp.security.alpha.kubernetes.io/pod", "container.seccomp.security.alpha.kubernetes.io/")


def breadth(scc: Obj) -> list[object]:
    """Sorts the constraint that allows least first."""
    flags = ("allowPrivilegedContainer", "allowHostDirVolumePlugin", *_HOST.values(), "allowHostPorts")
    users = dig(scc, "runAsUser", "type")
    return [
        *(bool(scc.get(flag)) for flag in flags),
        "*" in (scc.get("allowedCapabilities") or []),
        dig(scc, "seLinuxContext", "type") == "RunAsAny",
        users == "RunAsAny",
        users == "MustRunAsNonRoot",
        scc.get("allowPrivilegeEscalation") is not False,
    ]


def objections(scc: Obj, pod: Obj, namespace: Obj) -> Iterator[str]:
    spec, volumes = pod["spec"], {kind.lower() for kind in scc.get("volumes") or []}
    yield from (field for field, flag in _HOST.items() if spec.get(field) and not scc.get(flag))
    if scc.get("userNamespaceLevel") == "RequirePodLevel" and spec.get("hostUsers") is not False:
        yield "a pod without hostUsers: false"
    if drivers := [each.get("driver") for each in scc.get("allowedFlexVolumes") or []]:
        used = (dig(volume, "flexVolume", "driver") for volume in spec.get("volumes") or [])
        yield from (f"the FlexVolume driver {driver}" for driver in used if driver and driver not in drivers)
    for kind in map(volume_type, spec.get("volumes") or []):
        if not volumes & {"*", kind.lower()} or (kind == "hostPath" and not scc.get("allowHostDirVolumePlugin")):
            yield f"{kind} volumes"
    for name in (sysctl["name"] for sysctl in dig(spec, "securityContext", "sysctls", default=[])):
        unsafe = name not in SAFE_SYSCTLS and not _lists(scc.get("allowedUnsafeSysctls"), name)
        if unsafe or _lists(scc.get("forbiddenSysctls"), name):
            yield f"the sysctl {name}"
    for field, groups in (
        ("fsGroup", [dig(spec, "securityContext", "fsGroup")]),
        ("supplementalGroups", dig(spec, "securityContext", "supplementalGroups", default=[])),
    ):
        if dig(scc, field, "type") == "MustRunAs":
            own = [(each.get("min", 0), each.get("max", 0)) for each in dig(scc, field, "ranges", default=[])]
            ranges = own or _allotted(namespace, "supplemental-groups") or _allotted(namespace, "uid-range")
            if field == "fsGroup" and not own:
                ranges = [(low, low) for low, _ in ranges[:1]]
            yield from (f"{field} {group}" for group in groups if _is_outside(group, ranges))
    for container in containers_of(pod):
        yield from _container_objections(scc, pod, container, namespace)
    # The pod's own settings are judged even where every container overrides them.
    contexts = [each.get("securityContext") or {} for each in (spec, *containers_of(pod))]
    for context in contexts:
        yield from _selinux_objections(scc, context.get("seLinuxOptions"), namespace)
    yield from _seccomp_objections(scc, pod, contexts)


def _container_objections(scc: Obj, pod: Obj, container: Obj, namespace: Obj) -> Iterator[str]:
    context = container.get("securityContext") or {}
    if context.get("privileged") and not scc.get("allowPrivilegedContainer"):
        yield "privileged containers"
    if not scc.get("allowHostPorts") and any(port.get("hostPort") for port in container.get("ports") or []):
        yield "host ports"
    if context.get("allowPrivilegeEscalation") and scc.get("allowPrivilegeEscalation") is False:
        yield "privilege escalation"
    if context.get("readOnlyRootFilesystem") is False and scc.get("readOnlyRootFilesystem"):
        yield "a writable root file system"
    allowed = {*(scc.get("allowedCapabilities") or []), *(scc.get("defaultAddCapabilities") or [])}
    added = dig(context, "capabilities", "add", default=[])
    yield from (f"the capability {name}" for name in added if not allowed & {name, "*"})
    user = effective(pod, container, "runAsUser")
    if _is_outside(user, _users(scc, namespace)):
        yield f"running as user {user}"
    if dig(scc, "runAsUser", "type") == "MustRunAsNonRoot" and effective(pod, container, "runAsNonRoot") is False:
        yield "runAsNonRoot: false"


def _selinux_objections(scc: Obj, options: Obj | None, namespace: Obj) -> Iterator[str]:
    """Options that are set at all are not completed, so each field has to be the SCC's."""
    if options is None or dig(scc, "seLinuxContext", "type") != "MustRunAs":
        return
    fixed = {"level": annotations_of(namespace).get(MCS)} | dig(scc, "seLinuxContext", "seLinuxOptions", default={})
    for field in ("user", "role", "type", "level"):
        value, wanted = options.get(field) or "", fixed.get(field) or ""
        if {*re.split("[:,]", value)} != {*re.split("[:,]", wanted)}:
            yield f"the SELinux {field} {value}" if value else f"seLinuxOptions without the {field} {wanted}"


def _seccomp_objections(scc: Obj, pod: Obj, contexts: list[Obj]) -> Iterator[str]:
    known = {"RuntimeDefault": "runtime/default", "Unconfined": "unconfined"}
    profiles = filter(None, (context.get("seccompProfile") for context in contexts))
    names = [known.get(profile.get("type"), f"localhost/{profile.get('localhostProfile')}") for profile in profiles]
    names += [value for key, value in annotations_of(pod).items() if value and key.startswith(_SECCOMP_ANNOTATIONS)]
    allowed = [each.replace("docker/", "runtime/") for each in scc.get("seccompProfiles") or []]
    for name in names:
        if not {"*", name.replace("docker/", "runtime/")} & {*allowed}:
            yield f"the seccomp profile {name}"


def _users(scc: Obj, namespace: Obj) -> list[tuple[int, int]]:
    """The ranges of user ids that are allowed; none when any id is."""
    strategy = scc.get("runAsUser") or {}
    match strategy.get("type"):
        case "MustRunAs" if "uid" in strategy:
            return [(strategy["uid"], strategy["uid"])]
        case "MustRunAsRange" if "uidRangeMin" in strategy and "uidRangeMax" in strategy:
            return [(strategy["uidRangeMin"], strategy["uidRangeMax"])]
        case "MustRunAsRange":
            return _allotted(namespace, "uid-range") or [(1, 2**32)]
        case "MustRunAsNonRoot":
            return [(1, 2**32)]
    return []


def _allotted(namespace: Obj, kind: str) -> list[tuple[int, int]]:
    """The namespace's blocks of ids, written as START/SIZE or FIRST-LAST."""
    blocks = re.findall(r"(\d+)([/-])(\d+)", annotations_of(namespace).get(f"openshift.io/sa.scc.{kind}", ""))
    return [(int(low), int(low) + int(other) - 1 if mark == "/" else int(other)) for low, mark, other in blocks]


def _is_outside(number: int | None, ranges: list[tuple[int, int]]) -> bool:
    return number is not None and bool(ranges) and not any(low <= number <= high for low, high in ranges)


def _lists(patterns: list[str] | None, name: str) -> bool:
    return any(name.startswith(each[:-1]) if each.endswith("*") else name == each for each in patterns or [])


def fill_in(pod: Obj, scc: Obj) -> None:
    """Set what the constraint defaults, as far as Pod Security looks at it."""
    for container in containers_of(pod):
        context = container["securityContext"] = container.get("securityContext") or {}
        confined = dig(scc, "runAsUser", "type") not in (None, "RunAsAny") or effective(pod, container, "runAsUser")
        if confined and effective(pod, container, "runAsNonRoot") is None:
            context["runAsNonRoot"] = True
        if False in (scc.get("allowPrivilegeEscalation"), scc.get("defaultAllowPrivilegeEscalation")):
            context.setdefault("allowPrivilegeEscalation", False)
        if "runtime/default" in (scc.get("seccompProfiles") or []) and not effective(pod, container, "seccompProfile"):
            context["seccompProfile"] = {"type": "RuntimeDefault"}
        dropped = [*dig(context, "capabilities", "drop", default=[]), *(scc.get("requiredDropCapabilities") or [])]
        context["capabilities"] = (context.get("capabilities") or {}) | {"drop": dropped}
