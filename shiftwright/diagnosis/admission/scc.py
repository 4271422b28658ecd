"""Which SCC admits a pod. Mirrors apiserver-library-go/pkg/securitycontextconstraints/sccadmission."""

from collections.abc import Iterator

from shiftwright.diagnosis.admission.bindings import group_names, rules_for, user_name
from shiftwright.diagnosis.admission.references import account_of
from shiftwright.diagnosis.admission.review import Refusal, Review, namespace_object
from shiftwright.diagnosis.admission.scc_rules import MCS, UID_RANGE, breadth, fill_in, objections
from shiftwright.diagnosis.causes import SCC
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import annotations_of, dig, labels_of, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Unread
from shiftwright.text import quote, some

SCCS = "securitycontextconstraints.security.openshift.io"
NO_RANGE_FIX = (
    "The workload is not at fault: the control plane gives each namespace its UID range. On OpenShift 4, read the "
    "log of the container cluster-policy-controller in kube-controller-manager's pod. "
    "A range set by hand may overlap another namespace's."
)
_REQUIRED = "openshift.io/required-scc"
# openshift-kube-apiserver/admission/namespaceconditions/decorator.go, in openshift/kubernetes.
_EXEMPT = {"default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"}
_RESTRICTED_V2 = {
    "allowPrivilegeEscalation": False,
    "requiredDropCapabilities": ["ALL"],
    "runAsUser": {"type": "MustRunAsRange"},
    "seccompProfiles": ["runtime/default"],
}


def constraints(review: Review) -> Iterator[Refusal]:
    try:
        if known := _in_force(review):
            yield from _judge(review, known)
    except Unread:
        # Pod Security judges the pod after an SCC has filled it in, so do not blame it for what is merely unset.
        fill_in(review.pod, _RESTRICTED_V2)
        raise


def missing_range(review: Review) -> Refusal | None:
    """The refusal of a namespace without a UID range. A new one has none for a moment, so ask only if pods lack."""
    annotations = annotations_of(namespace_object(review.cluster, review.namespace))
    if (lacking := [name for name in (UID_RANGE, MCS) if name not in annotations]) and _in_force(review):
        rule = f"Pods are refused: namespace {review.namespace} has no annotation {lacking[0]}"
        return Refusal(SCC, rule, NO_RANGE_FIX, key=UID_RANGE)
    return None


def _in_force(review: Review) -> list[Obj]:
    """The cluster's SCCs; none where admission skips them for this pod."""
    cluster, platform = review.cluster, review.cluster.platform
    if not platform.is_openshift or dig(review.spec, "os", "name") == "windows":
        return []
    if review.namespace in _EXEMPT and platform.flavour is not Flavour.OPENSHIFT3:
        return []
    level = labels_of(namespace_object(cluster, review.namespace)).get("openshift.io/run-level")
    return [] if level in ("0", "1") else cluster.all(SCCS)


def _judge(review: Review, known: list[Obj]) -> Iterator[Refusal]:
    namespace = namespace_object(review.cluster, review.namespace)
    account, required = account_of(review.spec), annotations_of(review.pod).get(_REQUIRED) or None
    candidates = sorted((scc for scc in known if required in (None, name_of(scc))), key=_preference)
    against = {name_of(scc): list(dict.fromkeys(objections(scc, review.pod, namespace))) for scc in candidates}
    notes = []
    for scc in candidates:
        if _may_use(review, account, scc):
            if not against[name_of(scc)]:
                fill_in(review.pod, scc)
                return
            notes.append(f"{name_of(scc)} does not allow {', '.join(against[name_of(scc)])}")
    if required:
        notes.append(f"The annotation {_REQUIRED} allows only {required}{'' if candidates else ', which is no SCC'}.")
    admitting = sorted((scc for scc in candidates if not against[name_of(scc)]), key=breadth)
    fix = "Ask for less in the pod template. No SCC of this cluster admits it as it is."
    granted = _granted_instead(review, account, admitting)
    if granted:
        fix = "If that account is meant for it, set serviceAccountName in the pod template."
    elif admitting:
        fix = _scc_advice(review, account, admitting)
    elif required:
        fix = f"Correct the annotation {_REQUIRED} in the pod template, or make the pod suit that SCC."
    rule = f"Pods are refused: no SCC that the service account {review.namespace}/{account} may use admits them"
    if granted:
        rule += f". They run as default, and an SCC that admits them was granted to {some(granted)}"
    yield Refusal(SCC, rule, fix, tuple(notes) or ("The account may use no SCC.",))
    fill_in(review.pod, admitting[0] if admitting else _RESTRICTED_V2)


def _granted_instead(review: Review, account: str, admitting: list[Obj]) -> list[str]:
    """For a pod that names no account, the accounts of its namespace that may use an SCC that admits it."""
    if account != "default" or not admitting:
        return []
    accounts = review.cluster.attempt(review.cluster.all, Address("serviceaccounts", review.namespace))
    names = map(name_of, accounts) if isinstance(accounts, list) else ()
    return [name for name in names if any(_may_use(review, name, scc) for scc in admitting)]


def _scc_advice(review: Review, account: str, admitting: list[Obj]) -> str:
    """The advice for a pod that some SCC admits."""
    namespace, narrowest = review.namespace, name_of(admitting[0])
    reach = "root on its node" if _reaches_host(admitting[0]) else "the same access"
    shared = " That is every pod that names no account, so an account of its own is safer." * (account == "default")
    return (
        f"Ask for less in the pod template. If it needs this access, the narrowest SCC that admits it is {narrowest}. "
        f"With it, any pod that runs as {account} in the namespace can have {reach}.{shared} "
        f"To grant it: oc adm policy add-scc-to-user {quote(narrowest)} -z {quote(account)} -n {quote(namespace)}"
    )


def _reaches_host(scc: Obj) -> bool:
    is_root = dig(scc, "runAsUser", "type") == "RunAsAny"
    return bool(scc.get("allowPrivilegedContainer") or (is_root and scc.get("allowHostDirVolumePlugin")))


def _may_use(review: Review, account: str, scc: Obj) -> bool:
    namespace, users, groups = review.namespace, scc.get("users") or [], scc.get("groups") or []
    if user_name(namespace, account) in users or group_names(namespace) & {*groups}:
        return True
    wanted = {"verbs": "use", "apiGroups": "security.openshift.io", "resources": "securitycontextconstraints"}
    return any(
        all({value, "*"} & {*(rule.get(field) or [])} for field, value in wanted.items())
        and name_of(scc) in (rule.get("resourceNames") or [name_of(scc)])
        for rule in rules_for(review.cluster, namespace, account)
    )


def _preference(scc: Obj) -> tuple[int, list[object], str]:
    return -(scc.get("priority") or 0), breadth(scc), name_of(scc)
