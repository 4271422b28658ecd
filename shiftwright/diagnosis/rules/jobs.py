"""Jobs that have failed, and CronJobs that start none."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.ids import CRASH_LOOP
from shiftwright.diagnosis.logs import MOST_LOGS
from shiftwright.diagnosis.namespaces import is_platform, objects_in, pods_in
from shiftwright.diagnosis.pods.crashes import why_it_ended
from shiftwright.diagnosis.pods.failures import Failure, ending_of, statuses_of, whole_pod
from shiftwright.diagnosis.pods.workloads import addressed, is_older, workload_of
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import watch
from shiftwright.model.objects import condition, controller_of, dig, holds, is_deleting, moment, qualified_name, since
from shiftwright.model.resources import CRON_JOBS, JOBS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import span

JOB_FAILED = declare(
    "job-failed",
    "A Job failed within the last day, or a CronJob's last run failed. A warning in the platform's namespaces, and "
    "for a run over a day ago.",
)
CRON_JOB_LATE = declare("cronjob-late", "A CronJob that is not suspended has missed at least two of its starts.")

_DAY = timedelta(days=1)


@rule(
    Layer.PODS,
    watch(JOBS, "spec.activeDeadlineSeconds", "status.conditions.{type,status,reason,message,lastTransitionTime}"),
    watch(CRON_JOBS, "spec.{schedule,suspend,concurrencyPolicy}", "status"),
    needs.PODS,
    needs.WHOLE_PODS,
    needs.LOGS,
    namespaced=True,
    optional="Jobs",
)
def jobs(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    found, schedules = objects_in(cluster, JOBS, namespace), objects_in(cluster, CRON_JOBS, namespace)
    yield from (*found.gaps, *schedules.gaps)
    cron_jobs = {Ref.of("CronJob", one): one for one in schedules.objects}
    last: dict[Ref, Obj] = {}
    for job in sorted(found.objects, key=lambda one: one["metadata"].get("creationTimestamp") or ""):
        if (holds(job, "Failed") or holds(job, "Complete")) and not is_deleting(job):
            last[_edited(job)] = job
    failed = {ref: job for ref, job in last.items() if holds(job, "Failed") and _counts(cluster, ref, job, cron_jobs)}
    ended = _failed_containers(cluster, namespace) if failed else {}
    for number, (ref, job) in enumerate(failed.items()):
        yield _failed(cluster, ref, job, ended.get(qualified_name(job)), with_log=number < MOST_LOGS)
    for ref, cron_job in cron_jobs.items():
        yield from _late(cluster, ref, cron_job)


def _edited(job: Obj) -> Ref:
    owner = controller_of(job) or {}
    ref = Ref.of("Job", job)
    return replace(ref, kind="CronJob", name=owner["name"]) if owner.get("kind") == "CronJob" else ref


def _is_old(cluster: Snapshot, job: Obj) -> bool:
    return is_older(cluster, condition(job, "Failed").get("lastTransitionTime"), _DAY)


def _counts(cluster: Snapshot, ref: Ref, job: Obj, cron_jobs: dict[Ref, Obj]) -> bool:
    """Whether the failure still matters. A later run that succeeded may have been pruned."""
    if not (cron_job := cron_jobs.get(ref)) or dig(cron_job, "spec", "suspend"):
        return not _is_old(cluster, job)
    succeeded, failed = moment(dig(cron_job, "status", "lastSuccessfulTime")), since(job, "Failed")
    return not (succeeded and failed and succeeded > failed)


def _failed_containers(cluster: Snapshot, namespace: str | None) -> dict[str, Failure]:
    """By Job, that of its newest pod."""
    found = {}
    pods = (pod for pod in pods_in(cluster, namespace).objects if dig(controller_of(pod), "kind") == "Job")
    for pod in sorted(pods, key=lambda one: one["metadata"].get("creationTimestamp") or ""):
        if status := next((one for one in statuses_of(pod) if ending_of(one).get("exitCode")), None):
            found[workload_of(pod)[1]] = Failure(CRASH_LOOP, pod, status)
    return found


def _failed(cluster: Snapshot, ref: Ref, job: Obj, ended: Failure | None, *, with_log: bool) -> Finding:
    state = condition(job, "Failed")
    summary = f"Job {ref} failed" if ref.kind == "Job" else f"The last run of CronJob {ref} failed"
    severity = Severity.WARNING if is_platform(ref.namespace) or _is_old(cluster, job) else Severity.ERROR
    said = f"Job {qualified_name(job)}: {state.get('reason')}: {state.get('message')}"
    finding = Finding(JOB_FAILED, severity, str(ref), summary, (said,), about=ref, since=since(job, "Failed"))
    finding = replace(finding, caused_by=(Ref.of("Job", job),), breaks=(links.pods_of(ref.namespace or ""),))
    if state.get("reason") == "DeadlineExceeded":
        summary += f": it ran longer than its activeDeadlineSeconds, {dig(job, 'spec', 'activeDeadlineSeconds')}"
        return replace(finding, summary=summary, fix="See why it took so long, or raise that deadline.")
    if not ended:
        fix = f"No failed pod of it is left. With restartPolicy Never they are kept: oc describe job {addressed(job)}"
        return replace(finding, summary=f"{summary}: {state.get('message') or state.get('reason')}", fix=fix)
    why = why_it_ended(cluster, ended, whole_pod(cluster, ended.pod) if with_log else {}, with_log=with_log)
    finding = replace(finding, summary=f"{summary}: {why.says}", evidence=(said, *why.evidence), fix=why.fix)
    return replace(finding, caused_by=(*finding.caused_by, *why.caused_by))


def _longest_gap(schedule: str) -> timedelta | None:
    """At most how long it is from one start to the next; None for a schedule that names days or months."""
    fields = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *"}.get(schedule, schedule).split()
    if len(fields) != 5 or set(fields[2:]) - {"*", "?"}:
        return None
    return timedelta(hours=1) if fields[1] == "*" else _DAY


def _late(cluster: Snapshot, ref: Ref, cron_job: Obj) -> Iterator[Finding]:
    schedule = dig(cron_job, "spec", "schedule", default="")
    stamp = dig(cron_job, "status", "lastScheduleTime") or cron_job["metadata"].get("creationTimestamp")
    gap, began = _longest_gap(schedule), moment(stamp)
    if dig(cron_job, "spec", "suspend") or not gap or not began or cluster.now - began <= 2 * gap:
        return
    summary = f"CronJob {ref} ({schedule}) has started no Job for {span((cluster.now - began).total_seconds())}"
    fix, cause = f"Its events say why: oc describe cronjob {addressed(cron_job)}", links.CONTROLLER_MANAGER
    if (active := dig(cron_job, "status", "active")) and dig(cron_job, "spec", "concurrencyPolicy") == "Forbid":
        cause = Ref("Job", active[0].get("name", ""), ref.namespace)
        summary += f": Job {cause.name} still runs, and concurrencyPolicy is Forbid"
        fix = "See why that Job does not end. With activeDeadlineSeconds, a run that hangs is ended."
    yield Finding(
        CRON_JOB_LATE, Severity.WARNING, str(ref), summary, fix=fix, about=ref, since=began, caused_by=(cause,)
    )
