"""Why a pod that runs is not Ready, and why one that was deleted is still there."""

from dataclasses import replace

from shiftwright.diagnosis.events import events_of, gist
from shiftwright.diagnosis.logs import container_log, deciding_line
from shiftwright.diagnosis.pods.crashes import services_in
from shiftwright.diagnosis.pods.failures import GRACE, NODES, Failure, Reason
from shiftwright.diagnosis.pods.probes import Probe, failing_probe
from shiftwright.diagnosis.pods.workloads import addressed, is_older
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref, Severity
from shiftwright.model.objects import condition, labels_of, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

FINALIZER_ADVICE = (
    "See whether the controller that set the finalizer still runs, and start it again if it does not. "
    "Removing a finalizer by hand skips that controller's clean-up, which can leave data or cloud resources behind."
)
_LATE = "is running but not Ready after more than 10 minutes"


def why_not_ready(cluster: Snapshot, one: Failure, whole: Obj, *, with_log: bool) -> Reason | None:
    """None for a pod that may still be starting."""
    is_overdue, ready = one.is_overdue(cluster), condition(one.pod, "Ready")
    said = tuple(filter(None, [ready.get("message")]))
    if labels_of(one.pod).get("app") == "guard" and one.namespace.startswith("openshift-"):
        where = f"-n {quote(one.namespace)} --field-selector spec.nodeName={quote(node_of(one.pod))}"
        fix = f"A guard pod only shows whether its node's static pod is ready. Look at that pod: oc get pods {where}"
        guarded = Ref("Pod", name_of(one.pod).replace("-guard-", "-", 1), one.namespace)
        return Reason(_LATE, fix, said, Severity.WARNING, caused_by=(guarded,)) if is_overdue else None
    probe = failing_probe(cluster, one, whole, "readiness", "startup")
    has_started = is_older(cluster, one.pod["metadata"].get("creationTimestamp"), 2 * GRACE)
    if not (is_overdue or (probe and (probe.mistake or has_started))):
        return None
    if ready.get("reason") == "ReadinessGatesNotReady" and said:
        fix = "Look at the controller that sets that condition, or remove the readiness gate from the pod template."
        return Reason(f"is running but not Ready: {gist(said[0])}", fix, (), Severity.WARNING)
    probe = probe or Probe("readiness", one.spec_in(whole))
    whose = f"is running but not Ready: the {probe.kind} probe of {one.container}"
    if probe.mistake:
        what, fix = probe.mistake
        severity = Severity.ERROR if is_overdue else Severity.WARNING
        return Reason(f"{whose} {what}", fix, probe.evidence, severity, of_template=True)
    reason = Reason(_LATE, f"Read its events: oc describe pod {addressed(one.pod)}", said, Severity.WARNING)
    if probe.spec or probe.answer:
        fix = f"See why the program does not answer as ready, or correct {probe.kind}Probe in the pod template."
        reason = Reason(f"{whose} {probe.outcome}", fix, probe.evidence, Severity.WARNING, of_template=True)
    if with_log and one.name and (line := deciding_line(container_log(cluster, one.pod, one.name))):
        says = f"{reason.says}. It logs: {line[:200]}"
        return replace(reason, says=says, caused_by=services_in(line, one.namespace))
    return reason


def why_still_there(cluster: Snapshot, one: Failure) -> Reason:
    says = "is Terminating after more than 10 minutes"
    if finalizers := one.pod["metadata"].get("finalizers"):
        says += f", held by the finalizer {some(finalizers, 3)}"
        return Reason(says, FINALIZER_ADVICE, (), Severity.WARNING, shared=(one.namespace, says))
    fix = (
        "Look at the kubelet and the container runtime there, and for a mount that hangs. A forced deletion does not "
        "stop the containers, so a replacement could write to the same data."
    )
    why = "".join(f": {gist(event['message'])}" for event in events_of(cluster, "Pod", one.pod, "FailedKillPod")[:1])
    return Reason(f"{says}. The kubelet of {NODES} has not removed it{why}", fix, (), Severity.WARNING)
