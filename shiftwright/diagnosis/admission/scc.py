"""OpenShift's security context constraints. Mirrors apiserver-library-go/pkg/securitycontextconstraints."""

import re
from collections.abc import Iterator

from shiftwright.diagnosis.address import Obj
from shiftwright.diagnosis.admission.bindings import group_names, rules_for, user_name
from shiftwright.diagnosis.admission.pod_security import SAFE_SYSCTLS, effective, volume_type
from shiftwright.diagnosis.admission.references import account_of
from shiftwright.diagnosis.admission.review import Refusal, Review, namespace_object
from shiftwright.diagnosis.objects import annotations_of, dig, labels_of, name_of
from shiftwright.diagnosis.scheduling.pods import containers_of
from shiftwright.diagnosis.snapshot import Unread

SCCS = "securitycontextconstraints.security.openshift.io"
_HOST = {"hostNetwork": "allowHostNetwork", "hostPID": "allowHostPID", "hostIPC": "allowHostIPC"}
_RESTRICTED_V2 = {
    "allowPrivilegeEscalation": False,
    "requiredDropCapabilities": ["ALL"],
    "runAsUser": {"type": "MustRunAsRange"},
    "seccompProfiles": ["runtime/default"],
}


def constraints(review: Review) -> Iterator[Refusal]:
    if not review.cluster.platform.is_openshift:
        return
    try:
        yield from _judge(review)
    except Unread:
        # Pod Security judges the pod after an SCC has filled it in, so do not blame it for what is merely unset.
        _fill_in(review.pod, _RESTRICTED_V2)
        raise


def _judge(review: Review) -> Iterator[Refusal]:
    known, namespace = review.cluster.all(SCCS), namespace_object(review.cluster, review.namespace)
    if not known or labels_of(namespace).get("openshift.io/run-level") in ("0", "1"):
        return
    account, required = account_of(review.spec), annotations_of(review.pod).get("openshift.io/required-scc")
    candidates = sorted((scc for scc in known if required in (None, name_of(scc))), key=_preference)
    objections = {name_of(scc): list(_objections(scc, review.pod, namespace)) for scc in candidates}
    usable = []
    for scc in candidates:
        if _may_use(review, scc):
            if not objections[name_of(scc)]:
                _fill_in(review.pod, scc)
                return
            usable.append(name_of(scc))
    notes = [f"{name} does not allow {', '.join(dict.fromkeys(objections[name]))}" for name in usable]
    if required:
        notes.append(f"The annotation openshift.io/required-scc allows only {required}.")
    fix = "Ask for less in the pod template, or write an SCC that allows this."
    if enough := min((scc for scc in candidates if not objections[name_of(scc)]), key=_breadth, default=None):
        grant = f"oc adm policy add-scc-to-user {name_of(enough)} -z {account} -n {review.namespace}"
        fix = f"Ask for less in the pod template, or grant the narrowest SCC that admits it: {grant}"
    rule = f"Pods are refused: no SCC that the service account {review.namespace}/{account} may use admits them"
    yield Refusal("scc", rule, fix, tuple(notes) or ("The account may use no SCC.",))
    _fill_in(review.pod, enough or {})


def _may_use(review: Review, scc: Obj) -> bool:
    namespace, account = review.namespace, account_of(review.spec)
    if user_name(namespace, account) in (scc.get("users") or []) or group_names(namespace) & {
        *(scc.get("groups") or [])
    }:
        return True
    wanted = {"verbs": "use", "apiGroups": "security.openshift.io", "resources": "securitycontextconstraints"}
    return any(
        all({value, "*"} & {*(rule.get(field) or [])} for field, value in wanted.items())
        and name_of(scc) in (rule.get("resourceNames") or [name_of(scc)])
        for rule in rules_for(review.cluster, namespace, account)
    )


def _preference(scc: Obj) -> tuple[int, list[object], str]:
    return -(scc.get("priority") or 0), _breadth(scc), name_of(scc)


def _breadth(scc: Obj) -> list[object]:
    """Sorts the constraint that allows least first."""
    flags = ("allowPrivilegedContainer", "allowHostDirVolumePlugin", *_HOST.values(), "allowHostPorts")
    users = dig(scc, "runAsUser", "type")
    return [
        *(bool(scc.get(flag)) for flag in flags),
        users == "RunAsAny",
        users == "MustRunAsNonRoot",
        scc.get("allowPrivilegeEscalation") is not False,
    ]


def _objections(scc: Obj, pod: Obj, namespace: Obj) -> Iterator[str]:
    spec, volumes = pod["spec"], {kind.lower() for kind in scc.get("volumes") or []}
    yield from (field for field, flag in _HOST.items() if spec.get(field) and not scc.get(flag))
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
    if dig(scc, "seLinuxContext", "type") == "MustRunAs":
        level = annotations_of(namespace).get("openshift.io/sa.scc.mcs")
        fixed = {"level": level} | dig(scc, "seLinuxContext", "seLinuxOptions", default={})
        for field, value in (effective(pod, container, "seLinuxOptions") or {}).items():
            if {*re.split("[:,]", value)} != {*re.split("[:,]", fixed.get(field) or "")}:
                yield f"the SELinux {field} {value}"
    if profile := effective(pod, container, "seccompProfile"):
        names = {"RuntimeDefault": "runtime/default", "Unconfined": "unconfined"}
        name = names.get(profile.get("type"), f"localhost/{profile.get('localhostProfile')}")
        if not _lists([each.replace("docker/", "runtime/") for each in scc.get("seccompProfiles") or []], name):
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


def _fill_in(pod: Obj, scc: Obj) -> None:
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
