import shlex
from datetime import UTC, datetime, timedelta

from shiftwright.engine.change import Preview
from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.report import report
from shiftwright.model.finding import Finding, Severity

LONG = "_[*]_ " * 90
COMMAND = ["oc", "patch", "-p", '{"a": "it\'s ' + "x y " * 150 + '"}']


def test_a_long_run_fits_a_ticket_and_shows_its_interruption():
    journal, nothing = Journal("long"), records.Stored()
    times = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number) for number in range(1000))
    preview = Preview(command=shlex.join(COMMAND), diff="+" + "z" * 300, undo="possible")
    step = records.StoredStep(
        title=LONG, note=LONG, goals=("g",), writes=True, preview=preview, step=nothing, before=nothing
    )
    found = [Finding(f"risk-{n}", Severity.WARNING, f"s{n}", f"Waived: {LONG}", (LONG,), LONG) for n in range(30)]
    plan = {"run": "long", "workflow": "w", "title": LONG, "inputs": {"a": LONG}, "cluster": None, "steps": [step] * 40}
    lines = [(records.Approved, plan | {"operator": "ann", "findings": found, "accepted": [f.id for f in found]})]
    lines.append((records.Started, {"operator": "ann", "pid": 1, "lock": "cluster"}))
    for n in range(40):
        lines.append((records.Intent, {"step": n, "before": nothing}))
        if n == 20:
            lines.append((records.Started, {"operator": "bob", "pid": 2, "lock": "cluster", "take_over": True}))
        lines.append((records.Applied, {"step": n, "after": nothing}))
        lines.append((records.Observed, {"event": "verified", "step": n, "text": f"{n} {LONG}"}))
    left = [Finding("left", Severity.ERROR, f"s{n}", LONG) for n in range(9)]
    journal.make_folder()
    for kind, fields in [*lines, (records.Ended, {"status": "done", "findings": left})]:
        journal.append(kind(at=next(times), **fields))

    text = report(journal)
    summary, timeline = text.partition("## Appendix")[0].split("## Timeline")
    assert len(summary.splitlines()) <= 40 and len(timeline.splitlines()) <= 45
    for said in (
        "40 of 40 steps verified; interrupted 1 time; errors remain",
        "continued by bob",
        "risk-0",
        "9 errors",
    ):
        assert said in summary
    assert timeline.index("INTERRUPTED") < timeline.index("bob took the run over")
    assert {line for line in text.splitlines() if len(line) > 200} == {preview.diff}
    folded = text.partition("```sh\n")[2].partition("\n```")[0]
    assert shlex.split(folded.replace("\\\n", "")) == COMMAND
