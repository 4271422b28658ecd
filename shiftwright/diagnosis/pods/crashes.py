"""Why a container ends: its memory limit, its probe, its command, or what it logged."""

import re
from collections.abc import Sequence
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.events import events_of, gist, without_ids
from shiftwright.diagnosis.logs import container_log, deciding_line, if_log_unread
from shiftwright.diagnosis.pods.failures import CONTAINER_RESTARTS, Failure, Reason, ending_of, statuses_of
from shiftwright.diagnosis.pods.probes import Probe, failing_probe, is_about
from shiftwright.diagnosis.pods.starts import named_cause
from shiftwright.diagnosis.pods.workloads import addressed
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref, Severity
from shiftwright.model.objects import dig, moment
from shiftwright.model.redaction import redact_text
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote

IN_A_CRASH_LOOP = "is in a crash loop (CrashLoopBackOff)"
_SIGNALLED = (137, 143)
_STOPPING = 45  # seconds: the usual grace period, and the kubelet's own delay
_UNREACHED = re.compile(
    r"(?i)refused|no such host|resolve|not known|timed? ?out|unreachable|ENOTFOUND|UnknownHost|waiting for|connect"
)
_HOST = re.compile(
    r"""(?:lookup |://|[Hh]ost(?: name)?[ =:]+["']?|server at "|ENOTFOUND |resolve '?|waiting for |\s(?=[\w.-]+:\d))"""
    r"([a-z][a-z0-9-]*)(?:\.([a-z0-9-]+)(?:\.svc[\w.]*)?)?(?![\w.-]*\w)"
)
_HINTS = (
    (r"exec format error", "The image is for another architecture than the node's, or its script lacks a #! line."),
    (
        r"(?i)permission denied|operation not permitted|EACCES",
        "Check the owner and mode of what it names. OpenShift runs a container as an arbitrary user in group 0.",
    ),
    (r"(?i)no space left on device", "A volume of the pod, or the node's disk, is full."),
    (r"(?i)read-only file system", "Mount a writable volume, such as an emptyDir, where it writes."),
)


def why_it_crashes(cluster: Snapshot, one: Failure, whole: Obj, *, with_log: bool) -> Reason | None:
    """None for a container that is Ready again, unless it was killed."""
    ended, is_up = ending_of(one.status), one.id == CONTAINER_RESTARTS
    reason = _killed(cluster, one, whole) or (None if is_up else why_it_ended(cluster, one, whole, with_log=with_log))
    if reason is None:
        return None
    how = f"; it last ended with exit code {ended.get('exitCode', 0)} ({ended.get('reason') or 'no reason'})"
    evidence = (f"{count(one.status.get('restartCount', 0), 'restart')}{how if ended else ''}", *reason.evidence)
    state = "is restarted again and again" if is_up else IN_A_CRASH_LOOP
    says = reason.says if reason.says.startswith("cannot") else f"{state}: {reason.says}"
    return replace(reason, says=says, evidence=evidence, severity=Severity.WARNING if is_up else Severity.ERROR)


def why_it_ended(cluster: Snapshot, one: Failure, whole: Obj, *, with_log: bool) -> Reason:
    """Why a container ended by itself, or for its memory."""
    ended = ending_of(one.status)
    if ended.get("reason") == "OOMKilled":
        return _out_of_memory(one)
    last_words = str(_whole_ending(one, whole).get("message") or "")
    if ended.get("reason") in ("StartError", "ContainerCannotRun") and last_words:
        fix = "Correct what the message names in the pod template or the image."
        return named_cause(one, last_words) or Reason(f"cannot start: {gist(last_words)}", fix, of_template=True)
    is_previous = "terminated" not in (one.status.get("state") or ())
    lines = container_log(cluster, one.pod, one.name, previous=is_previous) if with_log else []
    if with_log and not lines and not cluster.live:
        lines = container_log(cluster, one.pod, one.name, previous=not is_previous)
    lines = [line for line in lines or last_words.splitlines() if line.strip()]
    code = ended.get("exitCode", 0)
    if ended and not code:
        fix = "A container of this pod has to keep running. Correct its command, or run it as a Job."
        return Reason(f"{one.container} ends with exit code 0", fix, tail_of(lines), of_template=True)
    if line := deciding_line(lines):
        hint = next((advice for pattern, advice in _HINTS if re.search(pattern, line)), "")
        fix = hint or "Correct what that line names: in the program's configuration, or in what it depends on."
        shared = (one.namespace, without_ids(line, one.pod)) if len(line) > 40 else None
        says = f"{one.container} exits with: {line[:240]}"
        return Reason(says, fix, shared=shared, of_template=True, caused_by=services_in(line, one.namespace))
    says = f"{one.container} " + ("keeps exiting" if is_previous else f"exits with code {code}")
    says += {126: ": its command is not executable", 127: ": its command was not found"}.get(code, "")
    if lines:
        fix = "No line of its log reads as an error. Check its command and its configuration."
        return Reason(
            f"{says}. Its last line: {gist(redact_text(lines[-1]), 160)}", fix, tail_of(lines), of_template=True
        )
    fix = f"Read its last log: oc logs {addressed(one.pod)} -c {quote(one.name)}{' --previous' if is_previous else ''}"
    unread = if_log_unread(cluster, one.pod, one.name, previous=is_previous) if with_log else ()
    return Reason(says, fix, unread, of_template=True)


def services_in(line: str, namespace: str) -> tuple[Ref, ...]:
    """The Services that a line of a log may mean by a host that it could not reach."""
    hosts = _HOST.findall(line) if _UNREACHED.search(line) else ()
    return tuple(dict.fromkeys(links.service(other or namespace, name) for name, other in hosts))


def tail_of(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"Log: {gist(redact_text(line))}" for line in lines[-3:])


def _whole_ending(one: Failure, whole: Obj) -> Obj:
    return ending_of(next((status for status in statuses_of(whole) if status.get("name") == one.name), {}))


def _out_of_memory(one: Failure) -> Reason:
    says = f"{one.container} runs out of memory (OOMKilled)"
    if limit := dig(one.spec_in(one.pod), "resources", "limits", "memory"):
        fix = "Raise its memory limit if it needs more. If it grows without end, a higher limit only delays this."
        return Reason(f"{says} at its limit of {limit}", fix, of_template=True)
    fix = "Without a limit, it is the node that ran out. Give it a memory request and a limit that fit what it uses."
    return Reason(f"{says}, and has no memory limit", fix, may_follow=(links.node_pressure(node_of(one.pod)),))


def _killed(cluster: Snapshot, one: Failure, whole: Obj) -> Reason | None:
    """Why the kernel or the kubelet killed it, if one of them did."""
    ended = _whole_ending(one, whole)
    code, reason = map(ending_of(one.status).get, ("exitCode", "reason"))
    if reason == "OOMKilled":
        return _out_of_memory(one)
    began, end = moment(ended.get("startedAt")), moment(ended.get("finishedAt"))
    life = (end - began).total_seconds() if began and end else None
    if probe := failing_probe(cluster, one, whole, "liveness", "startup"):
        # A program that ends by itself fails its probes too.
        kills = () if code in _SIGNALLED else events_of(cluster, "Pod", one.pod, "Killing", selector="reason=Killing")
        is_killed = code in (0, *_SIGNALLED) or any(
            "probe" in kill["message"] and is_about(kill, one) for kill in kills
        )
        return _by_probe(one, probe, life, "is killed") if is_killed else None
    container = one.spec_in(whole)
    probe = Probe("startup" if container.get("startupProbe") else "liveness", container)
    if code in _SIGNALLED and probe.spec and life and probe.allowance / 2 <= life <= probe.allowance + _STOPPING:
        return _by_probe(one, probe, life, "is probably killed")
    return None


def _by_probe(one: Failure, probe: Probe, life: float | None, killed: str) -> Reason:
    field = f"{probe.kind}Probe"
    is_early = probe.spec and (life is None or life <= probe.allowance + _STOPPING)
    if probe.mistake:
        what, fix = probe.mistake
    elif is_early:
        what = f"allows it about {probe.allowance}s to start, and then {probe.outcome}"
        more = "raise its failureThreshold" if probe.kind == "startup" else "add a startupProbe that allows for that"
        fix = f"If the program needs longer to start, {more}. Otherwise correct {field} in the pod template."
    else:
        what = probe.outcome
        fix = f"See why the program stops answering. If it is only slow under load, raise timeoutSeconds of {field}."
    says = f"{one.container} {killed} by its {probe.kind} probe, which {what}"
    return Reason(says, fix, probe.evidence, of_template=True)
