"""Running every rule on a snapshot, each apart from the others."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from shiftwright.diagnosis.hosts import has_inventory, may_use_ssh, ssh_hosts
from shiftwright.diagnosis.namespaces import pods_in
from shiftwright.diagnosis.triage.linking import Linked, linked
from shiftwright.diagnosis.triage.rule import Rule, all_rules, not_examined
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.ids import FORBIDDEN, NO_KUBECONFIG, NOT_COLLECTED, NOT_EXAMINED
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count

RULE_FAILED = declare(
    "rule-failed",
    "One rule stopped on an error of its own, or on an object that no API server writes. The others still ran.",
)

_UNREAD = (FORBIDDEN, NOT_COLLECTED)


@dataclass(frozen=True)
class Triage:
    findings: tuple[Linked, ...]  # the top ones
    examined: tuple[str, ...] = ()  # as in "12 nodes"
    areas: tuple[str, ...] = ()  # the optional ones that were read whole
    skipped: tuple[str, ...] = ()  # what nobody asked for or few may read, each with the reason


def triage(cluster: Snapshot, namespace: str | None = None) -> Triage:
    """Run every rule. With a namespace, the namespaced rules look only there."""
    found = {rule: cluster.once(findings_of_rule, rule, namespace) for rule in all_rules()}
    findings = [finding for its in found.values() for finding in its]
    if has_inventory(cluster) and any(finding.id == NO_KUBECONFIG for finding in findings):
        findings = [finding for finding in findings if finding.id not in (NO_KUBECONFIG, NOT_EXAMINED)]
        findings.append(not_examined("the API (there is no kubeconfig)"))
    left_out = dict.fromkeys(finding for finding in findings if finding.id == NOT_EXAMINED)
    unread = dict.fromkeys(area for rule in found if (area := rule.optional) and _unread(rule) in left_out)
    skipped = [*dict.fromkeys(one.subject for one in left_out if not any(one == _unread(rule) for rule in found))]
    if unread:
        skipped.append(f"{'; '.join(unread)} (they could not be read)")
    top = linked([finding for finding in findings if finding.id != NOT_EXAMINED])
    lacking = {rule.optional for rule, its in found.items() if any(map(_is_gap, its))}
    areas = dict.fromkeys(rule.optional for rule in found if rule.optional and rule.optional not in lacking)
    return Triage(tuple(top), tuple(_examined(cluster, namespace)), tuple(areas), (*skipped, *cluster.left_out))


def findings_of_rule(cluster: Snapshot, rule: Rule, namespace: str | None) -> list[Finding]:
    """What one rule finds. Whatever stops it is its last finding."""
    findings: list[Finding] = []
    try:
        findings.extend(rule.check(cluster, namespace) if rule.namespaced else rule.check(cluster))
    except Problem as problem:
        findings.append(_unread(rule) if rule.optional and isinstance(problem, Unread) else problem.finding)
    except Exception as error:
        findings.append(_failure(cluster, rule, error))
    findings = [_unread(rule) if rule.optional and one.id in _UNREAD else one for one in findings]
    return [one if one.impact or one.id == NOT_EXAMINED else replace(one, impact=rule.layer.impact) for one in findings]


def _is_gap(finding: Finding) -> bool:
    return finding.id == NOT_EXAMINED or finding.severity is Severity.UNKNOWN


def _unread(rule: Rule) -> Finding:
    return not_examined(rule.optional or "")


def _failure(cluster: Snapshot, rule: Rule, error: Exception) -> Finding:
    """The evidence gives the place in the code, and no values: they may be secrets."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    evidence = (f"{type(error).__name__} at {', '.join(f'{Path(one.filename).name}:{one.lineno}' for one in frames)}",)
    summary = f"The rule {rule.name} failed, so the faults that it looks for cannot be ruled out"
    fix = "Report this as a bug in shiftwright, with the line above."
    if not cluster.live:
        fix = f"If the saved objects were edited, save them again. Otherwise: {fix}"
    return Finding(RULE_FAILED, Severity.UNKNOWN, rule.name, summary, evidence, fix)


def _examined(cluster: Snapshot, namespace: str | None) -> Iterator[str]:
    if not isinstance(nodes := cluster.attempt(cluster.all, "nodes"), Unread):
        yield count(len(nodes), "node")
    if (pods := pods_in(cluster, namespace)).objects or not pods.gaps:
        yield count(len(pods.objects), "pod") + (f" in {namespace}" if namespace else "")
    if may_use_ssh(cluster) and not isinstance(hosts := cluster.attempt(ssh_hosts, cluster), Unread):
        yield count(len(hosts), "host")
