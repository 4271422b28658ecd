"""A plan as text: its summary, a row for each step, and what each step does."""

from collections.abc import Iterator

from rich.text import Text

from shiftwright.engine.change import Preview
from shiftwright.engine.changes.diffs import with_paths
from shiftwright.engine.effects import CHANGES, CREATES, DELETES, EVICTS, REBOOTS, RESTARTS, effects, without_undo
from shiftwright.engine.plan import ClusterIdentity, Plan, PlannedStep, innermost
from shiftwright.model.verdicts import UNDO_WORDS
from shiftwright.screens.widgets.diff import diff_lines
from shiftwright.screens.widgets.markdown import markdown
from shiftwright.screens.widgets.plain import ACCENT, BAD, GOOD, MARKED, QUIET, STRONG, WARN, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph
from shiftwright.text import count, some

_LABEL = 11
_UNDO_TONES = {"possible": GOOD, "impossible": f"{STRONG} {BAD}", "passing": WARN}
_VERB_TONES = {CREATES: GOOD, CHANGES: ACCENT, DELETES: BAD, EVICTS: WARN, RESTARTS: WARN, REBOOTS: WARN}


def labelled(label: str, text: str, tone: str = "", label_tone: str = QUIET) -> Paragraph:
    return Paragraph(plain(text, tone), Text(label.ljust(_LABEL), label_tone))


def target_lines(cluster: ClusterIdentity | None, inventory: object, user: str | None = None) -> Iterator[Paragraph]:
    """What a change would be made to, for a confirmation."""
    if cluster:
        yield labelled("Cluster", cluster.name, STRONG)
        yield labelled("Server", cluster.server)
        yield labelled("User", user or cluster.user)
    if inventory:
        yield labelled("Inventory", str(inventory))


def note_lines(note: str | None, indent: int, *, of_runbook: bool) -> list[Paragraph]:
    """Render a step's note. A runbook's is Markdown."""
    return [] if not note else markdown(note, indent) if of_runbook else [Paragraph(plain(note), indent=indent)]


def summary(plan: Plan) -> Iterator[Paragraph]:
    done = effects(plan.steps) or {CHANGES: "nothing"}
    for verb, what in done.items():
        yield labelled(verb, what, label_tone=f"{STRONG} {_VERB_TONES.get(verb, ACCENT)}")
    if lost := list(no_undo_lines(plan)):
        yield from lost
    elif any(planned.undo_kind == "possible" for planned in plan.steps):
        yield labelled("Undo", "every change can be undone", label_tone=f"{STRONG} {GOOD}")


def no_undo_lines(plan: Plan) -> Iterator[Paragraph]:
    for undo_kind, tone in (("impossible", BAD), ("passing", WARN)):
        if titles := without_undo(plan.steps, undo_kind):
            yield labelled("No undo", some(titles, 3), tone, f"{STRONG} {tone}")


def step_row(planned: PlannedStep, lead: str, *, is_marked: bool) -> Paragraph:
    """A step's title, with the size of its change and whether that has no undo."""
    row = Text.assemble(plain(planned.step.title, f"{STRONG} {MARKED}" if is_marked else STRONG))
    added, removed = _changed_lines(planned)
    tags = [(f"+{added}", GOOD)] if added else []
    tags += [(f"-{removed}", BAD)] if removed else []
    tags += [("no\xa0change", QUIET)] if planned.step.do and not planned.writes else []
    tags += [("no\xa0undo", tone) for kind, tone in _UNDO_TONES.items() if _lacks_undo(planned, kind)][:1]
    for tag in tags:
        row.append(" ").append(*tag)
    return Paragraph(row, Text(lead, f"{STRONG} {ACCENT}" if is_marked else QUIET))


def step_lines(planned: PlannedStep, indent: int, *, of_runbook: bool) -> Iterator[Paragraph]:
    """What proves a step and whether it has an undo come first, as its diff may be long."""
    step, preview = planned.step, planned.preview
    yield from note_lines(step.note, indent, of_runbook=of_runbook)
    if step.do and not planned.writes:
        yield Paragraph(Text("Nothing to change, as things stand.", QUIET), indent=indent)
    for condition in step.until:
        yield Paragraph(plain(f"{condition.goal}."), Text("Done when ", QUIET), indent)
    if not planned.parts and (undo := UNDO_WORDS[planned.undo_kind]):
        yield Paragraph(Text(undo, _UNDO_TONES[planned.undo_kind]), indent=indent)
    if preview.object is not None:
        yield _command(f"{(preview.command or '').splitlines()[0]}  (then the manifest below)", indent)
        yield from _new_object(preview, indent)
    elif planned.parts:
        yield _command(preview.command or "", indent)
        for number, part in enumerate(planned.parts, 1):
            lead = " " * indent + (f"{number}/{len(planned.parts)} " if len(planned.parts) > 1 else "")
            yield from (GAP, step_row(part, lead, is_marked=False), *step_lines(part, indent, of_runbook=False))
    else:
        yield from diff_lines(with_paths(preview.diff or ""), indent)
        if preview.command:
            yield _command(preview.command, indent)


def steps_title(plan: Plan) -> Text:
    return Text.assemble((count(len(plan.steps), "step"), STRONG), " · nothing has been changed yet")


def _new_object(preview: Preview, indent: int) -> Iterator[Paragraph]:
    if own := preview.beside_command:
        heading, _, lines = own.partition("\n")
        yield from (GAP, Paragraph(Text(heading, STRONG), indent=indent), *diff_lines(lines, indent))
    yield from (GAP, Paragraph(Text("The new manifest, in full:", STRONG), indent=indent))
    yield from diff_lines("\n".join(f"+{line}" for line in _manifest(preview)), indent)


def _manifest(preview: Preview) -> list[str]:
    """The lines of the command's here-document."""
    return (preview.command or "").splitlines()[1:-1]


def _command(command: str, indent: int) -> Paragraph:
    return Paragraph(plain(command, ACCENT), Text("" if command.startswith("#") else "$ ", QUIET), indent)


def _lacks_undo(planned: PlannedStep, undo_kind: str) -> bool:
    return undo_kind != "possible" and bool(without_undo([planned], undo_kind))


def _changed_lines(planned: PlannedStep) -> tuple[int, int]:
    marks = []
    for preview in (one.preview for one in innermost([planned])):
        if preview.object is not None:
            marks += ["+"] * len(_manifest(preview))
        else:
            marks += [line[:1] for line in (preview.diff or "").splitlines() if not line.startswith(("--- ", "+++ "))]
    return marks.count("+"), marks.count("-")
