"""`shiftwright diagnose upgrade`"""

from argparse import Namespace
from typing import Any

from shiftwright.cluster.options import Options
from shiftwright.commands.examine import examine
from shiftwright.commands.outcome import Outcome, table
from shiftwright.commands.triage_text import trees_text
from shiftwright.diagnosis.upgrade.outlook import Outlook, outlook
from shiftwright.model.verdicts import severity_counts
from shiftwright.text import some, span

EMPTY: dict[str, Any] = {"upgrade": None, "pools": {}, "rehearsal": None}


async def main(call: Namespace, options: Options) -> Outcome:
    seen = await examine(call, options, outlook)
    data = {"upgrade": seen.upgrade, "pools": seen.pools, "rehearsal": seen.rehearsal}
    text = "\n\n".join(filter(None, (_heading(seen), _pools(seen), trees_text(seen.findings, whole=True))))
    return Outcome(seen.findings, data, text, _closing(seen), told=seen.findings)


def _heading(seen: Outlook) -> str:
    if upgrade := seen.upgrade:
        age = f" for {span(upgrade['seconds'])}" if upgrade["seconds"] else ""
        done = f": {upgrade['operators_updated']} of {upgrade['operators']} operators are at that version"
        waits = f". Waiting for {some(upgrade['waits_for'])}" if upgrade["waits_for"] else ""
        doing = "Installing" if upgrade["installation"] else "Upgrading to"
        return f"{doing} {upgrade['target']}{age}{done if upgrade['operators'] else ''}{waits}."
    if seen.rehearsal is not None:
        return "A rehearsal of the next upgrade. Nothing is changed."
    is_busy = any(pool["updating"] for pool in seen.pools.values())
    return (
        "Nodes are being updated, so the next upgrade is not rehearsed." if is_busy else "Nothing could be rehearsed."
    )


def _pools(seen: Outlook) -> str:
    key = "updating" if seen.rehearsal is None else "order"
    rows = [
        (
            name,
            f"{its['updated']}/{its['nodes']}",
            "paused" if its["paused"] else str(its["max_unavailable"]),
            some(its[key], 3),
        )
        for name, its in seen.pools.items()
    ]
    return table(("POOL", "UPDATED", "AT ONCE", key.upper()), rows) if rows else ""


def _closing(seen: Outlook) -> str:
    verdict = ", ".join(severity_counts(seen.findings)) or "Nothing was found that holds an upgrade"
    limits = (
        ["webhooks that refuse evictions, removed APIs, and the known risks of a release"] if seen.rehearsal else []
    )
    return "\n".join([f"{verdict}.", *(f"Not examined: {what}." for what in (*seen.skipped, *limits))])
