"""The wizard's first page: the answers so far, and one input at a time."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.engine.inputs import FormField, Option, Pick
from shiftwright.engine.planner import make_plan
from shiftwright.engine.workflow import Workflow
from shiftwright.model.finding import Problem
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.snapshot import Snapshot
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.markdown import markdown
from shiftwright.screens.widgets.plain import ACCENT, QUIET, STRONG, WARN, one_line
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.wizard.checks import ChecksPage
from shiftwright.screens.wizard.picker import Picker
from shiftwright.screens.wizard.stage import Stage
from shiftwright.screens.wizard.verify import Chosen

_TYPE_AHEAD_SECONDS = 3


def checks_page(shell: Shell, workflow: Workflow[Any], answers: Mapping[str, str]) -> ChecksPage:
    chosen = Chosen(workflow, workflow.inputs.from_text(answers))
    planner = partial(make_plan, shell.session, workflow, chosen.given)
    secrets = {field.name for field in workflow.inputs.form() if field.secret}
    given = "  ".join(f"{name}={HIDDEN if name in secrets else text}" for name, text in answers.items() if text)
    return ChecksPage(workflow.title, planner, workflow.next, _description(workflow), given, chosen)


def _description(workflow: Workflow[Any]) -> str:
    """What a runbook says of itself after its summary."""
    return (workflow.inputs.__doc__ or "").strip().partition("\n")[2].strip() if workflow.runbook else ""


def _applies(field: FormField, cluster: Snapshot) -> bool:
    try:
        return not field.asked.on or field.asked.on(cluster)
    except Problem:
        return True


class InputsPage(Stage):
    STAGE = "Inputs"
    ABOUT = "Each input is one --set of `shiftwright run`. Going back keeps your answers. Nothing is changed here."
    AUTO_FOCUS = "Entry"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "enter",
            "accept(True)",
            "accept all",
            tooltip="take this answer and the others as they stand",
            priority=True,
        ),
        Binding("tab", "accept(False)", "next", tooltip="take this answer, and go to the next input", priority=True),
        Binding("space", "tick", "tick", priority=True),
        Binding("down", "move(1)", "choose", key_display="Up/Down", priority=True),
        Binding("up", "move(-1)", "choose", show=False, priority=True),
        Binding("pagedown", "move(10)", "ten choices down", show=False, priority=True),
        Binding("pageup", "move(-10)", "ten choices up", show=False, priority=True),
        Binding("escape,shift+tab", "back", "back"),
    ]

    def __init__(self, workflow: Workflow[Any], answers: Mapping[str, str]) -> None:
        super().__init__(workflow.title)
        self._workflow = workflow
        self._form = [replace(one, required=one.required or one.asked.needed) for one in workflow.inputs.form()]
        self._answers = {field.name: answers[field.name] for field in self._form if field.name in answers}
        self._at = 0
        self._is_covered = False  # by the checks; nothing is read for it meanwhile
        self._to_recheck: set[str] = set()  # answered before an earlier answer changed
        self._defaults: dict[str, str] = {}  # as worked out from the cluster
        self._overview = Prose(focusable=False, id="answers", classes="frame")
        self._overview.border_title = one_line(workflow.summary)
        self._picker = Picker()

    def content(self) -> ComposeResult:
        yield self._overview
        yield self._picker

    def about(self) -> Iterator[Paragraph]:
        if description := _description(self._workflow):
            yield from (*markdown(description), GAP)
        yield from super().about()

    def on_mount(self) -> None:
        if any(field.asked.on for field in self._form):
            self._summarise()
            self._picker.ask(self._field, self._answers.get(self._field.name, ""))
            self._picker.is_loading_options = True
            self.shell.work(self, self._drop_inapplicable, group="form")
        else:
            self._begin()

    async def _drop_inapplicable(self) -> None:
        self._form = await self.shell.reader.evaluate(
            lambda cluster: [field for field in self._form if _applies(field, cluster)]
        )
        typed = self._picker.entry.value
        self._begin()
        if typed and not self._is_covered:
            self._picker.type(typed)

    def _begin(self) -> None:
        """Answers that came with the request, as a remedy's do, are not asked for again."""
        at = self._unsettled(0) if self._answers else 0
        if at == len(self._fields) and not self._workflow.inputs.faults(self._given):
            self._go_on(at)
        else:
            self._ask(min(at, len(self._fields) - 1))

    def on_screen_resume(self) -> None:
        if self._is_covered and self.is_active:
            self._is_covered = False
            self._ask(self._at)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"tick": self._picker.takes_many, "move": self._picker.has_options}.get(action, True)

    def action_move(self, rows: int) -> None:
        self._picker.move(rows)

    def action_tick(self) -> None:
        self._picker.tick()

    def action_back(self) -> None:
        if not self._at:
            super().action_back()
            return
        if not self._picker.is_loading_options and not self._error():
            self._keep(self._picker.answer())
        self._ask(self._at - 1)

    def on_input_changed(self) -> None:
        picker = self._picker
        is_judged = (
            picker.entry.value and not picker.is_loading_options and not (picker.has_options and picker.table.rows)
        )
        picker.show_error(self._error() if is_judged else "")

    @property
    def _fields(self) -> Sequence[FormField]:
        """The fields that apply, by the answers so far."""
        fields: list[FormField] = []
        for field in self._form:
            if field.asked.after({one.name: self._answers.get(one.name, "") for one in fields}):
                fields.append(field)
        return fields

    @property
    def _given(self) -> dict[str, str]:
        return {field.name: self._answers[field.name] for field in self._fields if field.name in self._answers}

    @property
    def _field(self) -> FormField:
        return self._fields[self._at]

    def _error(self) -> str:
        try:
            answer = self._picker.answer()
        except ValueError as none:
            return str(none)
        if self._field.required and not answer:
            return f"{self._field.name} is needed"
        faults = self._workflow.inputs.faults(self._given | {self._field.name: answer})
        return f"{self._field.name} {fault}" if (fault := faults.get(self._field.name)) else ""

    async def action_accept(self, with_the_rest: bool) -> None:
        # Someone who types ahead loses no key, and a server that hangs holds the keyboard only for a moment.
        with suppress(TimeoutError):
            async with asyncio.timeout(_TYPE_AHEAD_SECONDS):
                while self._picker.is_loading_options:
                    await asyncio.sleep(0.02)
        if self._picker.is_loading_options:
            return
        if fault := self._error():
            self._picker.show_error(fault)
            return
        self._keep(self._picker.answer())
        self._go_on(self._unsettled(self._at + 1) if with_the_rest else self._at + 1)

    def _unsettled(self, start: int) -> int:
        """The first input from `start` on that cannot be taken as it stands; past the last if there is none."""
        fields, given = self._fields, self._given
        stops = self._to_recheck | self._workflow.inputs.faults(given).keys()
        stops |= {field.name for field in fields if field.required and not given.get(field.name)}
        return next((at for at in range(start, len(fields)) if fields[at].name in stops), len(fields))

    def _go_on(self, to: int) -> None:
        if to < len(self._fields):
            self._ask(to)
        elif faults := self._workflow.inputs.faults(self._given):
            self._picker.show_error("; ".join(f"{name} {fault}".strip() for name, fault in faults.items()))
        else:
            self._is_covered = True
            self.app.push_screen(checks_page(self.shell, self._workflow, self._given))

    def _keep(self, answer: str) -> None:
        if answer != self._answers.get(self._field.name, ""):
            chosen = (field for field in self._fields[self._at + 1 :] if field.pick and not field.pick.free)
            self._to_recheck |= {field.name for field in chosen if self._answers.get(field.name)}
            self._defaults.clear()
        self._answers[self._field.name] = answer

    def _ask(self, number: int) -> None:
        self._at = number
        field = self._field
        answer = self._answers.get(field.name, "")
        self.workers.cancel_group(self, "options")
        self._summarise()
        self._picker.ask(field, answer)
        self.shell.work(self, self._work_out_defaults, group="defaults", failed=lambda _: None)
        if field.kind == "switch":
            self._picker.offer([Option("true"), Option("false")], answer)
        elif field.pick:
            failed = partial(self._picker.do_without, answer=answer)
            self.shell.work(self, partial(self._offer, field, field.pick), group="options", failed=failed)

    async def _options(self, field: FormField, pick: Pick) -> list[Option]:
        others = {one.name: self._answers.get(one.name) or one.default for one in self._fields if one is not field}
        options = await self.shell.reader.evaluate(lambda cluster: list(pick.options(cluster, others)))
        self._defaults[field.name] = field.default_among(options)
        self._summarise()
        return options

    async def _work_out_defaults(self) -> None:
        """As far as the first input that has no usable answer, since those after it may depend on it."""
        for field in self._fields[: self._unsettled(0)]:
            is_known = field.default or self._answers.get(field.name) or field.name in self._defaults
            if field.pick and not is_known and field is not self._field:
                with suppress(Problem):  # the input says why, once it is asked for
                    await self._options(field, field.pick)

    async def _offer(self, field: FormField, pick: Pick) -> None:
        options = await self._options(field, pick)
        answer = self._answers.get(field.name, "")
        if field.name in self._to_recheck:
            offered = {option.value for option in options}
            answer = self._answers[field.name] = ",".join(value for value in answer.split(",") if value in offered)
            self._to_recheck.discard(field.name)
            self._summarise()
        self._picker.offer(options, answer)

    def _summarise(self) -> None:
        width = max(len(field.name) for field in self._fields) + 2
        lines = []
        for field in self._fields:
            lead = f"{'>' if field is self._field else ' '} {field.name}".ljust(width + 2)
            if given := self._answers.get(field.name):
                answer = one_line(HIDDEN if field.secret else given, STRONG)
            elif field.required:
                answer = one_line("(needed)", WARN)
            else:
                default = self._defaults.get(field.name) or field.default_among()
                answer = one_line(default) + one_line(" (default)" if default else "(none)", QUIET)
            lines.append(Paragraph(answer, one_line(lead, f"{STRONG} {ACCENT}" if field is self._field else "")))
        self._overview.show(lines, reveal=max(0, self._at - 2))
