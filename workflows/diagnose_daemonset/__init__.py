"""The workflow diagnose-daemonset."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field, field_validator

from shiftwright.diagnosis.causes import CAUSES, UNEXPLAINED
from shiftwright.diagnosis.daemonset import Verdict, explain, status_problem
from shiftwright.diagnosis.daemonset.controller import IMPOSED_LABELS
from shiftwright.diagnosis.daemonset.idle import idleness
from shiftwright.diagnosis.daemonset.workload import NAME_PATTERN, DaemonSet, split_name
from shiftwright.diagnosis.ids import POD_NOT_READY
from shiftwright.diagnosis.pods.failures import SHORT_GRACE, failures_of
from shiftwright.diagnosis.pods.workloads import is_older
from shiftwright.diagnosis.scheduling import grouped
from shiftwright.diagnosis.topology import managed_service
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached, Workflow
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import holds, is_deleting
from shiftwright.model.resources import DAEMONSETS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some
from shiftwright.workflows.diagnose_daemonset.fix_plan import FixPlan, forecast_after

EFFECT = declare(
    "effect", "Which nodes get a pod from a DaemonSet's fix or its undo, and how many running pods restart."
)
LOSES_PODS = declare(
    "loses-pods",
    "Pods would be restarted or deleted, and not come back. It blocks a fix, unless waived with `--accept loses-pods`.",
)
MANAGED_NAMESPACE = declare(
    "managed-namespace",
    "On a managed service, the namespace's name marks it as the provider's. It blocks a fix, unless waived.",
)
NO_FIX = declare("no-fix", "A cause that was named in `fix=` has no safe fix (an error), or was not found (a warning).")
RISKY_FIX = declare("risky-fix", "A DaemonSet's fix has risks, so it is applied only when it is named in `fix=`.")
VERDICTS = declare("verdicts", "For each node, whether it has the DaemonSet's pod, and why not.")

# By prefix; the list itself is PrivilegedNamespaces in openshift/managed-cluster-validating-webhooks.
_PROVIDERS_NAMESPACES = re.compile(r"default|openshift|(kube|openshift|redhat)-.*")


def daemonsets(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    """The DaemonSets to offer. Those that want no pod at all come first, then the other unhealthy ones."""
    nodes, found = cluster.attempt(cluster.all, "nodes"), []
    for each in map(DaemonSet, cluster.all(DAEMONSETS)):
        idle = idleness(each, nodes) if isinstance(nodes, list) else None
        desired, problem = each.status("desiredNumberScheduled"), None if idle else status_problem(each.obj)
        note = idle.summary if idle else problem or f"{count(desired, 'pod')} ready"
        found.append((not problem, bool(problem and desired), str(each), note))
    return (Option(name, note) for _, _, name, note in sorted(found))


def fixes(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    if answers.get("daemonset"):
        fix_plan = FixPlan.of(cluster, answers["daemonset"])
        for fix in fix_plan.offers:
            note = f"{fix.title}. Careful: {'; '.join(fix.risks)}" if fix.risks else fix.title
            yield Option(fix.name, note, chosen=fix_plan.is_default(fix))


class DiagnoseDaemonSet(Inputs):
    """Learn why a DaemonSet has no pod on a node, and fix it."""

    daemonset: Annotated[str, Pick(daemonsets, free=True), Takes("DaemonSet")] = Field(
        pattern=NAME_PATTERN, description="The DaemonSet, as NAMESPACE/NAME"
    )
    fix: Annotated[tuple[str, ...], Pick(fixes)] = Field(
        (), description="The causes to fix (default: those with a low-risk fix)"
    )

    @field_validator("fix")
    @classmethod
    def _are_causes(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in CAUSES and not name.startswith("taint:"):
                raise ValueError(f"{name!r} is not a cause; the causes are {', '.join(CAUSES)}")
        return names


def _about(given: DiagnoseDaemonSet) -> Ref:
    namespace, name = split_name(given.daemonset)
    return Ref("DaemonSet", name, namespace)


def causes(given: DiagnoseDaemonSet, cluster: Snapshot) -> Iterator[Finding]:
    """Every node that should have the pod has it."""
    fix_plan = FixPlan.of(cluster, given.daemonset, given.fix)
    report, steps = fix_plan.report, cluster.attempt(fix_plan.steps)
    fixed = {fix.cause for fix in fix_plan.chosen} if isinstance(steps, list) and steps else set()
    for finding in report.findings:
        # A fault blocks only a plan that has nothing to do. One that stays is an error again when the run ends.
        if finding.severity is Severity.ERROR and fixed:
            fate = "This plan fixes it." if finding.id in fixed else "This plan does not fix it."
            yield replace(finding, severity=Severity.WARNING, evidence=(*finding.evidence, fate))
        else:
            yield finding
    yield Finding(
        VERDICTS, Severity.INFO, given.daemonset, report.tally, tuple(report.verdict_lines()), about=_about(given)
    )


def choice(given: DiagnoseDaemonSet, cluster: Snapshot) -> Iterator[Finding]:
    """The fixes are safe, or were chosen by name."""
    fix_plan, subject = FixPlan.of(cluster, given.daemonset, given.fix), given.daemonset
    offered, found = {fix.name for fix in fix_plan.offers}, fix_plan.report.causes
    for name in (name for name in given.fix if name not in offered):
        if name in found:
            advice = next(obstacle.fix for obstacle in fix_plan.report.faults if obstacle.cause == name)
            yield Finding(
                NO_FIX,
                Severity.ERROR,
                subject,
                f"There is no safe fix to apply for {name}",
                fix=advice,
                about=_about(given),
            )
        else:
            others = (f"on offer: {', '.join(sorted(offered))}",) if offered else ()
            yield Finding(
                NO_FIX, Severity.WARNING, subject, f"There is nothing to fix under {name}", others, about=_about(given)
            )
    for fix in fix_plan.offers:
        if fix.risks and fix in fix_plan.chosen:
            yield Finding(
                RISKY_FIX, Severity.WARNING, subject, f"Chosen by name: {fix.title}", fix.risks, about=_about(given)
            )
        elif fix.risks and fix.name in found:
            names = ",".join(each.name for each in (*fix_plan.chosen, fix))
            how = f"To apply it all the same, choose it by name: --set fix={names}"
            yield Finding(
                RISKY_FIX, Severity.WARNING, subject, f"Not a default: {fix.title}", fix.risks, how, about=_about(given)
            )


def effect(given: DiagnoseDaemonSet, cluster: Snapshot) -> Iterator[Finding]:
    """The fixes take no running pod away."""
    fix_plan, subject = FixPlan.of(cluster, given.daemonset, given.fix), given.daemonset
    if not fix_plan.chosen:
        return
    gaining, restarting, report_after = fix_plan.gaining, fix_plan.restarting, fix_plan.report_after
    placed = fix_plan.report.nodes_that_are(Verdict.PLACED)
    no_node = "No further node" if placed else "No node"
    gain = f"{some(gaining)} will get a pod" if gaining else f"{no_node} will get a pod yet"
    summary = f"{gain}; the fix restarts {count(len(restarting), 'running pod')}"
    evidence = [line for fix in fix_plan.chosen for line in fix.affects]
    evidence += [f"restarted on {some(restarting)}"] if restarting else []
    yield Finding(
        EFFECT,
        Severity.INFO if gaining and not restarting else Severity.WARNING,
        subject,
        summary,
        tuple(evidence),
        about=_about(given),
    )
    # Any fix makes the controller sync, and it then deletes the pods that a newer namespace selector rules out.
    deselected = [
        node
        for node in placed
        if report_after.nodes[node].verdict is Verdict.EXCLUDED and IMPOSED_LABELS & {*report_after.nodes[node].causes}
    ]
    if lost := [obstacle for node in (*restarting, *deselected) for obstacle in report_after.nodes[node].obstacles]:
        summary = f"The fix would leave {some(dict.fromkeys(obstacle.node for obstacle in lost))} without a pod"
        why = tuple(dict.fromkeys(obstacle.rule for obstacle in lost))
        yield Finding(
            LOSES_PODS, Severity.ERROR, subject, summary, why, lost[0].fix, waivable=True, about=_about(given)
        )
    known = {(obstacle.cause, obstacle.node) for obstacle in fix_plan.report.faults}
    blocked = (o for o in report_after.faults if fix_plan.report.nodes[o.node].verdict is not Verdict.PLACED)
    yield from grouped((o for o in blocked if (o.cause, o.node) not in known), subject, Severity.WARNING)
    yield from (finding for finding in report_after.findings if finding.severity is Severity.UNKNOWN)


def provider(given: DiagnoseDaemonSet, cluster: Snapshot) -> Iterator[Finding]:
    """The fixes leave a managed service's own namespaces alone."""
    namespace, _ = split_name(given.daemonset)
    if not _PROVIDERS_NAMESPACES.fullmatch(namespace) or not FixPlan.of(cluster, given.daemonset, given.fix).chosen:
        return
    if isinstance(service := cluster.attempt(managed_service, cluster), str):
        summary = f"On {service}, namespace {namespace} is the provider's, who may refuse or revert a change"
        fix = "Ask the provider. If you made this namespace yourself: --accept managed-namespace"
        yield Finding(
            MANAGED_NAMESPACE, Severity.ERROR, given.daemonset, summary, fix=fix, waivable=True, about=_about(given)
        )


def plan(given: DiagnoseDaemonSet, cluster: Snapshot) -> list[Step]:
    return FixPlan.of(cluster, given.daemonset, given.fix).steps()


def nothing_remains(given: DiagnoseDaemonSet, cluster: Snapshot) -> Iterator[Finding]:
    """No cause remains."""
    report = explain(cluster, *split_name(given.daemonset))
    for finding in report.findings:
        if finding.id == POD_NOT_READY and _is_only_starting(cluster, given):
            summary = "When the run ended, the new pods were still starting, with no fault so far"
            fix = f"See that they get Ready: shiftwright diagnose daemonset {given.daemonset}"
            yield replace(finding, summary=summary, fix=fix)
        else:
            yield finding
    lacking = [*report.nodes_that_are(Verdict.BLOCKED), *report.nodes_that_are(Verdict.UNKNOWN)]
    if lacking and not report.faults:
        yield Finding(
            UNEXPLAINED,
            Severity.ERROR,
            given.daemonset,
            f"There is still no pod on {some(lacking)}",
            about=_about(given),
        )


def _is_only_starting(cluster: Snapshot, given: DiagnoseDaemonSet) -> bool:
    """Whether each pod that is not Ready is new, and shows no fault."""
    pods = DaemonSet.read(cluster, *split_name(given.daemonset)).pods(cluster).values()
    return not any(map(is_deleting, pods)) and not any(
        failures_of(cluster, pod) or is_older(cluster, pod["metadata"].get("creationTimestamp"), SHORT_GRACE)
        for pod in pods
        if not holds(pod, "Ready")
    )


def undo(given: DiagnoseDaemonSet, cluster: Snapshot, reached: Sequence[Reached]) -> list[Step]:
    """The steps that undo a run. Taking the annotation off comes last, so that the controller sees the rest undone."""
    steps = [step for one in reversed(reached) for step in one.inverse]
    return sorted(steps, key=_touches_resync)


def what_undo_costs(given: DiagnoseDaemonSet, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """Undoing takes no running pod away."""
    fix_plan = FixPlan.of(cluster, given.daemonset)
    placed = fix_plan.report.nodes_that_are(Verdict.PLACED)
    steps = undo(given, cluster, reached)
    report_after = forecast_after(cluster, fix_plan.daemonset, steps, fix_plan.report.namespace_aware)
    if lost := [
        obstacle for node in placed if node in report_after.nodes for obstacle in report_after.nodes[node].obstacles
    ]:
        nodes = some(dict.fromkeys(obstacle.node for obstacle in lost))
        summary = f"The fault comes back: {nodes} will lose the pod, at once or when it is next replaced"
        yield Finding(
            LOSES_PODS,
            Severity.WARNING,
            given.daemonset,
            summary,
            tuple(dict.fromkeys(o.rule for o in lost)),
            about=_about(given),
        )
    if placed and any(isinstance(step.do, Patch) and "spec" in step.do.merge for step in steps):
        summary = f"Changing the pod template back restarts up to {count(len(placed), 'running pod')}"
        yield Finding(EFFECT, Severity.WARNING, given.daemonset, summary, about=_about(given))


def _touches_resync(step: Step) -> bool:
    return isinstance(step.do, Patch) and step.do.patch.resource == DAEMONSETS and "spec" not in step.do.merge


WORKFLOW = Workflow(
    "diagnose-daemonset",
    "Diagnose a DaemonSet",
    DiagnoseDaemonSet,
    plan,
    checks=(causes, choice, effect, provider),
    needs_api=True,
    closing=(nothing_remains,),
    undo=undo,
    undo_checks=(what_undo_costs,),
)
