"""All that is known of one finding, and the keys that lead from it to its fix, its object and its consequences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Literal

from rich.text import Text
from textual import getters
from textual.binding import Binding, BindingType

from shiftwright.screens.dialogs import Dialog
from shiftwright.screens.remedy import remedy_of
from shiftwright.screens.shell import OpenObject, OpenWorkflow, Shell
from shiftwright.screens.widgets.findings import MARGIN, render_finding
from shiftwright.screens.widgets.plain import ACCENT, QUIET, STRONG, one_line
from shiftwright.screens.widgets.prose import GAP, Paragraph

if TYPE_CHECKING:
    from shiftwright.diagnosis.triage import Linked

_NUMBERED, _DEEPEST = 9, 4


def fix_for(shell: Shell, finding: "Linked") -> OpenWorkflow | None:
    return None if shell.session.gate.read_only or shell.saved else remedy_of(finding)


def keys_for(finding: "Linked", page: str) -> Iterator[Paragraph]:
    """Where the next step is to look with `oc`, say which keys show the same. `page` is the way to the object."""
    if any(command in (finding.fix or "") for command in ("oc logs", "oc describe", "oc get")):
        own = {page: "opens it", "l": "its log"} if finding.about else {}
        keys = own | {":": "goes to any object"}
        hints = (Text.assemble((key, f"{STRONG} {ACCENT}"), f" {words}") for key, words in keys.items())
        yield Paragraph(Text("   ").join(hints), Text("Without oc: ", ACCENT), MARGIN)


class Evidence(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "fix", "fix"),
        Binding("enter", "close", "close"),
        Binding("o", "open('page')", "object"),
        Binding("l", "open('log')", "log"),
        Binding("y", "open('yaml')", "yaml"),
        Binding("a", "open('actions')", "actions"),
        Binding("colon", "palette", "go to"),
        *(
            Binding(str(at + 1), f"consequence({at})", "consequence", key_display="1-9", show=not at)
            for at in range(_NUMBERED)
        ),
    ]

    shell = getters.app(Shell)

    def __init__(self, finding: "Linked") -> None:
        self._finding, self._effects = finding, [one for _, one in finding.beneath()]
        super().__init__(finding.id, self._paragraphs())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "consequence":
            return parameters[0] in range(len(self._effects))
        has_fix = fix_for(self.shell, self._finding) is not None
        return {"fix": has_fix, "close": not has_fix, "open": self._finding.about is not None}.get(action, True)

    def action_close(self) -> None:
        self.action_back()

    def action_fix(self) -> None:
        if fix := fix_for(self.shell, self._finding):
            self._close_all()
            self.app.post_message(fix)

    async def action_palette(self) -> None:
        self._close_all()
        await self.app.run_action("palette", self.app.screen)

    def action_open(self, view: Literal["page", "yaml", "log", "actions"]) -> None:
        assert self._finding.about
        self.app.post_message(OpenObject(self._finding.about, view))

    def action_consequence(self, at: int) -> None:
        self.app.push_screen(Evidence(self._effects[at]))

    def _close_all(self) -> None:
        for screen in reversed(self.app.screen_stack):
            if isinstance(screen, Evidence):
                screen.action_back()

    def _paragraphs(self) -> Iterator[Paragraph]:
        yield from render_finding(self._finding)
        yield from keys_for(self._finding, "o")
        if self._effects:
            yield from (GAP, Paragraph(Text("It leads to:", QUIET)))
        for at, (depth, effect) in enumerate(self._finding.beneath()):
            if at < _NUMBERED:
                number = Text(f"{at + 1} ", f"{STRONG} {ACCENT}")
                yield Paragraph(one_line(effect.summary), number, 2 * min(depth - 1, _DEEPEST))
            else:
                yield from render_finding(effect)
