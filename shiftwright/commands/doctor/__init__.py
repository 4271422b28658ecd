"""`shiftwright doctor`: whether this machine and this login are ready for work. It changes no cluster or host."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from shiftwright.cluster.api.login.kubeconfig import NoKubeconfig, load_target
from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.cluster.settings import is_read_only
from shiftwright.cluster.settings_file import Settings, read_settings
from shiftwright.commands.doctor import api, bastion, hosts
from shiftwright.commands.outcome import Outcome, table
from shiftwright.commands.terminal import terminal_answers
from shiftwright.model.finding import BAD_INPUT, BadInput, Finding, Severity, by_urgency
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.text import count

EMPTY: dict[str, object] = {"checks": {}}
_ORDER = ("settings", "kubeconfig", "rights", "inventory", "ssh", "sudo", "ansible", "terminal", "state")
_WHY_SKIPPED = {
    "rights": "It needs a login that works",
    "inventory": "None is named with -i",
    "ssh": "It needs hosts: -i, or --ssh-nodes",
    "sudo": "It needs a host that answers",
    "ansible": "Only OpenShift 3's scale-up needs it",
}
_NOTHING = Path(os.devnull)

Found = dict[str, list[Finding]]


async def main(call: Namespace, options: Options) -> Outcome:
    found = {"terminal": findings_of(bastion.terminal), "state": findings_of(bastion.state)}
    try:
        settings = read_settings()
    except BadInput as bad:
        return _outcome(found | {"settings": [bad.finding]})
    session, unusable = _open(replace(options, read_only=True))
    async with session:
        found |= await Reader(session).evaluate(partial(_examine, session, settings, options.read_only, unusable))
    return _outcome(found)


def _open(options: Options) -> tuple[Session, Found]:
    """A session without whichever input cannot be read, so that the other is still checked."""
    try:
        return Session(options, terminal_answers()), {}
    except BadInput as bad:
        if _has_bad_kubeconfig(options):
            session, unusable = _open(replace(options, kubeconfig=_NOTHING, context=None))
            return session, unusable | {"kubeconfig": [bad.finding]}
        return Session(replace(options, inventory=_NOTHING)), {"inventory": [bad.finding], "ansible": []}


def _has_bad_kubeconfig(options: Options) -> bool:
    try:
        load_target(options)
    except (BadInput, NoKubeconfig) as problem:
        return isinstance(problem, BadInput)
    return False


def _examine(session: Session, settings: Settings, only_reads: bool, unusable: Found, cluster: Snapshot) -> Found:
    def unless_unusable(name: str, check: Iterator[Finding]) -> list[Finding]:
        return unusable[name] if name in unusable else findings_of(lambda: check)

    found = {
        "settings": findings_of(bastion.settings, settings, session),
        "kubeconfig": unless_unusable("kubeconfig", api.login(cluster, session)),
        "inventory": unless_unusable("inventory", hosts.inventory(cluster, session)),
        "ansible": unless_unusable("ansible", hosts.ansible(cluster, session)),
    }
    has_api = session.target is not None and _verdict(found["kubeconfig"]) in ("ok", "warning")
    if has_api:
        may_write = not (only_reads or is_read_only(settings, session.target, session.options.inventory))
        found["rights"] = findings_of(api.permissions, cluster, session, may_write)
    if session.inventory or has_api:
        found["ssh"] = findings_of(hosts.ssh, cluster)
        found["sudo"] = findings_of(hosts.sudo, cluster)
    return found


def _outcome(found: Found) -> Outcome:
    findings = by_urgency(finding for name in _ORDER for finding in found.get(name, ()))
    verdicts = {name: _verdict(found.get(name, ())) for name in _ORDER}
    why_skipped = {} if verdicts["settings"] == "error" else _WHY_SKIPPED
    rows = [(name, verdicts[name], _summary(found.get(name, ())) or why_skipped.get(name, "")) for name in _ORDER]
    summaries = {summary for _, _, summary in rows}
    told = [finding for finding in findings if finding.summary in summaries and not (finding.fix or finding.evidence)]
    code = 2 if any(finding.id == BAD_INPUT for finding in findings) else None
    return Outcome(findings, {"checks": verdicts}, table(("CHECK", "RESULT", "FOUND"), rows), told=told, code=code)


def _verdict(findings: Sequence[Finding]) -> str:
    """The result of one check. A check that says nothing had nothing to look at."""
    if not findings:
        return "skipped"
    worst = by_urgency(findings)[0].severity
    return "ok" if worst is Severity.INFO else worst.value


def _summary(findings: Sequence[Finding]) -> str:
    if problems := [finding for finding in by_urgency(findings) if finding.severity is not Severity.INFO]:
        return f"{count(len(problems), 'finding')} below"
    return findings[0].summary if findings else ""
