"""The verdict strip: errors, the upgrade, and how many operators, pools and nodes are healthy."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text

from shiftwright.model.finding import Severity
from shiftwright.model.verdicts import severity_counts
from shiftwright.screens.objects.age import age
from shiftwright.screens.widgets.findings import TONES
from shiftwright.screens.widgets.large import large
from shiftwright.screens.widgets.plain import ACCENT, BAD, GOOD, STRONG, UNSURE, WARN, one_line

if TYPE_CHECKING:
    from shiftwright.diagnosis.overview import Members, Overview, Upgrade
    from shiftwright.screens.findings.situation import Situation

_HEIGHT_FOR_A_BAND, _HEIGHT_FOR_LETTERS = 34, 44


def verdict_strip(situation: "Situation", width: int, wall_height: int = 0) -> list[Text]:
    """One line, in which healthy counts are the first to give way. A tall wall has the verdict above it too."""
    word, tone = _verdict(situation)
    badge = f"reverse {STRONG} {tone}"
    parts = [Text(f" {word} ", badge), *_parts(situation)]
    for spare in [part for part in reversed(parts) if part.style == GOOD]:
        if Text("  ").join(parts).cell_len > width:
            parts.remove(spare)
    line = Text("   ").join(parts)
    if line.cell_len > width:
        line = Text("  ").join(parts)
    line.truncate(width, overflow="ellipsis")
    if wall_height >= _HEIGHT_FOR_LETTERS and (letters := large(word, tone, width)):
        return [*letters, line]
    band = [Text(text.center(width), badge) for text in ("", word, "")]
    return [*band, line] if wall_height >= _HEIGHT_FOR_A_BAND else [line]


def _verdict(situation: "Situation") -> tuple[str, str]:
    seen, health = situation.seen, situation.health
    if health.failure:
        return "STALE" if seen else "UNKNOWN", UNSURE
    if not seen:
        return "CHECKING", ""
    found = Counter(one.severity for one in seen.triage.findings)
    if found[Severity.ERROR] or found[Severity.UNKNOWN]:
        return severity_counts(seen.triage.findings)[0].upper(), BAD if found[Severity.ERROR] else UNSURE
    if situation.is_partial:
        return "INCOMPLETE", UNSURE
    if found[Severity.WARNING]:
        return severity_counts(seen.triage.findings)[0].upper(), WARN
    is_whole = all(its is not None and all(one.is_healthy for one in its) for its in seen.members.values())
    return "NO ERRORS", GOOD if is_whole else ""


def _parts(situation: "Situation") -> Iterator[Text]:
    seen, health = situation.seen, situation.health
    if health.failure:
        if seen and (last := severity_counts(seen.triage.findings)):
            yield Text(f"last seen: {last[0]}")
        yield one_line(health.failure.summary, UNSURE)
    elif seen:
        if health.scope:
            yield one_line(health.scope, WARN)
        if not situation.is_api_lost:
            yield from _counts(seen)


def _counts(seen: "Overview") -> Iterator[Text]:
    if seen.upgrade:
        yield _progress(seen.upgrade)
    for noun, members in seen.members.items():
        yield _count(noun, members)


def _progress(upgrade: "Upgrade") -> Text:
    name = "installation" if upgrade.is_installation else "upgrade"
    if upgrade.stalled_since:
        return Text(f"{name} stalled {age(upgrade.stalled_since)}", f"{STRONG} {BAD}")
    if upgrade.is_failing:
        return Text(f"{name} failing", f"{STRONG} {BAD}")
    done = f"{upgrade.updated}/{upgrade.operators}" if upgrade.operators else "under way"
    return Text(f"{name} {done}", f"{STRONG} {ACCENT}")


def _count(noun: str, members: "Members") -> Text:
    if members is None:
        return Text(f"{noun} unknown", UNSURE)
    faults = {one.severity for one in members if not one.is_healthy}
    worst = next((f"{STRONG} {tone}" for severity, tone in TONES.items() if severity in faults), None)
    if noun == "alerts":
        return Text(f"alerts {len(members)}", worst or GOOD)
    if noun == "pools" and not worst and (busy := Counter(one.state.lower() for one in members if one.severity)):
        return Text(f"pools {', '.join(f'{number} {state}' for state, number in busy.items())}", WARN)
    return Text(f"{noun} {sum(one.is_healthy for one in members)}/{len(members)}", worst or GOOD)
