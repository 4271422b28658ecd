"""What can be told of an OpenShift 4 host without SSH: from its Node, and from the logs that its kubelet serves."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from shiftwright.diagnosis.ids import NODE_NOT_READY
from shiftwright.diagnosis.machines.states import why_not_ready
from shiftwright.diagnosis.units.last_start import is_error, quoted
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import holds, name_of, since
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.systemd import Unit

NODE_LOG_UNREADABLE = declare(
    "node-log-unreadable", "A node is Ready, and its kubelet's log cannot be read through the API."
)

_KUBELET, _CRIO = (Unit(f"{name}.service", active="active", sub="running") for name in ("kubelet", "crio"))
_PREFIX = re.compile(r"^.*?\[\d+\]: ")


@dataclass(frozen=True)
class ApiView:
    running: tuple[Unit, ...]
    finding: Finding | None


def api_view(node: Obj, log_of: Callable[[str, str], Sequence[str]], *, is_saved: bool = False) -> ApiView:
    """Which of kubelet and CRI-O are known to run on a node, and what is wrong with it.

    Only a kubelet that runs can serve a log, and it reports Ready only while the runtime answers.
    Saved objects hold no logs, so there the lack of one shows nothing.
    """
    name, about = name_of(node), Ref.of("Node", node)
    log = Snapshot.attempt(log_of, name, _KUBELET.name)
    if holds(node, "Ready"):
        if is_saved:
            return ApiView((), None)
        if not isinstance(log, Unread):
            return ApiView((_CRIO, _KUBELET), None)
        summary = f"Node {name} is Ready, but its log cannot be read through the API"
        evidence = (log.finding.summary,)
        fix = "That needs permission for nodes/proxy, and an approved serving certificate: oc get csr"
        return ApiView((), Finding(NODE_LOG_UNREADABLE, Severity.UNKNOWN, name, summary, evidence, fix, about=about))
    summary = f"Node {name} is not Ready: {why_not_ready(node)}"
    fix = "Look at its units over SSH: shiftwright diagnose hosts --ssh-nodes"
    finding = Finding(NODE_NOT_READY, Severity.ERROR, name, summary, fix=fix, about=about, since=since(node, "Ready"))
    if isinstance(log, Unread):
        silence = () if is_saved else (f"Its kubelet serves no log: {log.finding.summary}",)
        return ApiView((), replace(finding, evidence=silence))
    logs = {"kubelet": log, "crio": Snapshot.attempt(log_of, name, _CRIO.name)}
    errors = tuple(
        f"The latest error of {unit}: {quoted(line)}"
        for unit, lines in logs.items()
        if not isinstance(lines, Unread)
        for line in [*filter(is_error, (_PREFIX.sub("", line) for line in lines))][-1:]
    )
    return ApiView((_KUBELET,), replace(finding, evidence=errors))
