"""The objects that a pod names. Mirrors the ServiceAccount, Priority and RuntimeClass plugins."""

from collections.abc import Iterator

from shiftwright.diagnosis.admission.review import Imposed, Refusal, Review
from shiftwright.diagnosis.causes import PRIORITY_CLASS, RUNTIME_CLASS, SERVICE_ACCOUNT
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, name_of
from shiftwright.model.quantity import amounts
from shiftwright.text import quote, some

PRIORITY_CLASSES = "priorityclasses.scheduling.k8s.io"
RUNTIME_CLASSES = "runtimeclasses.node.k8s.io"
_BUILT_IN_PRIORITIES = ("system-node-critical", "system-cluster-critical")


def account_of(spec: Obj) -> str:
    return str(spec.get("serviceAccountName") or spec.get("serviceAccount") or "default")


def service_account(review: Review) -> Iterator[Refusal]:
    name, namespace = account_of(review.spec), review.namespace
    if review.cluster.get(Address("serviceaccounts", namespace, name)) is None:
        rule = f"Pods are refused: the service account {namespace}/{name} does not exist"
        command = f"oc create serviceaccount {quote(name)} -n {quote(namespace)}"
        fix = f"Correct serviceAccountName in the pod template, or: {command}"
        yield Refusal(SERVICE_ACCOUNT, rule, fix, _existing(review, Address("serviceaccounts", namespace)))


def priority_class(review: Review) -> Iterator[Refusal]:
    name = review.spec.get("priorityClassName")
    if not name or name in _BUILT_IN_PRIORITIES:
        return
    found = review.cluster.get(Address(PRIORITY_CLASSES, name=name))
    if found is None:
        rule = f"Pods are refused: the PriorityClass {name} does not exist"
        fix = f"Correct priorityClassName in the pod template, or: oc create priorityclass {quote(name)} --value=NUMBER"
        yield Refusal(PRIORITY_CLASS, rule, fix, _existing(review, Address(PRIORITY_CLASSES)))
    elif review.spec.get("priority") not in (None, found.get("value")):
        rule = f"Pods are refused: their priority is {review.spec['priority']}, and that of {name} is {found['value']}"
        yield Refusal(PRIORITY_CLASS, rule, "Remove priority from the pod template.")


def runtime_class(review: Review) -> Iterator[Refusal]:
    name, spec = review.spec.get("runtimeClassName"), review.spec
    found = review.cluster.get(Address(RUNTIME_CLASSES, name=name)) if name else {}
    if found is None:
        rule = f"Pods are refused: the RuntimeClass {name} does not exist"
        fix = "Correct or remove runtimeClassName in the pod template, or install the runtime and its RuntimeClass."
        yield Refusal(RUNTIME_CLASS, rule, fix, _existing(review, Address(RUNTIME_CLASSES)))
        return
    overhead = dig(found, "overhead", "podFixed")
    if spec.get("overhead") and amounts(spec["overhead"]) != amounts(overhead):
        rule = "Pods are refused: their overhead is not that of their RuntimeClass"
        yield Refusal(RUNTIME_CLASS, rule, "Remove overhead from the pod template.")
    elif overhead:
        spec["overhead"] = overhead
    spec["tolerations"] = [*(spec.get("tolerations") or []), *dig(found, "scheduling", "tolerations", default=[])]
    if labels := dig(found, "scheduling", "nodeSelector"):
        text = ",".join(f"{key}={value}" for key, value in labels.items())
        fix = (
            f"Give the pod template the same nodeSelector as RuntimeClass {name}, or set up that runtime on the nodes."
        )
        yield from review.inject(Imposed(RUNTIME_CLASS, f"the RuntimeClass {name}", text, fix), labels)


def _existing(review: Review, address: Address) -> tuple[str, ...]:
    others = review.cluster.attempt(review.cluster.all, address)
    return (f"those that exist: {some(map(name_of, others))}",) if isinstance(others, list) and others else ()
