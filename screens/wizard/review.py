"""A plan to read: its steps beside the marked one's diff, or on a narrow screen a list that unfolds."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from shiftwright.engine.plan import Plan
from shiftwright.screens.widgets.plain import POINTER, STRONG, UNFOLDED, one_line
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.wizard.steps import step_lines, step_row, steps_title, summary

_WIDE = 120
_SMALL = 24  # the most paragraphs with which a plan of two steps starts unfolded
_INDENT = 2


class Review(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", "step", key_display="Up/Down", tooltip="the next step"),
        Binding("up,k", "move(-1)", "the step before", show=False),
        Binding("space,right", "unfold", "unfold", key_display="Space", tooltip="show the marked step's change"),
        Binding("space,left", "fold", "fold", key_display="Space"),
        Binding("space", "read_on", "scroll the diff", key_display="Space"),
        Binding("pagedown", "turn(1)", "page down", show=False),
        Binding("pageup", "turn(-1)", "page up", show=False),
    ]

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self._plan, self._summary = plan, list(summary(plan))
        self._list = Prose(focusable=False, id="steps", classes="frame")
        self._list.border_title = steps_title(plan)
        self._detail = Prose(focusable=False, id="step", classes="frame")
        self._size_of_steps = sum(len(self._lines(number, 0)) for number in range(len(plan.steps)))
        is_small = len(plan.steps) == 1 or (len(plan.steps) == 2 and self._size_of_steps <= _SMALL)
        with_diff = [number for number, planned in enumerate(plan.steps) if planned.preview.diff]
        only = with_diff if len(with_diff) == 1 and len(self._lines(with_diff[0], 0)) <= _SMALL else []
        self._unfolded = set(range(len(plan.steps)) if is_small else only)
        self._at = only[0] if only and not is_small else 0
        self._marked = range(0)  # the paragraphs of the marked step in the list

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._detail

    def on_resize(self) -> None:
        self._detail.display = self._is_wide
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        for_space = "read_on" if self._is_wide else "fold" if self._at in self._unfolded else "unfold"
        return action == for_space or action not in ("read_on", "fold", "unfold")

    def action_move(self, by: int) -> None:
        """Go to the next step once all of the marked one has been in sight. At either end, scroll."""
        above, below = self._list.out_of_sight(self._marked)
        if (below if by > 0 else above) or not 0 <= self._at + by < len(self._plan.steps):
            (self._detail if self._is_wide and len(self._plan.steps) == 1 else self._list).action_move(by)
            return
        self._at += by
        self._draw()
        nearest = self._marked[:1] if by > 0 else self._marked[-1:]
        above, below = self._list.out_of_sight(nearest)
        self._list.action_move(below - above)

    def action_fold(self) -> None:
        self._unfolded.discard(self._at)
        self._show_marked()

    def action_unfold(self) -> None:
        self._unfolded.add(self._at)
        self._show_marked()

    def action_read_on(self) -> None:
        self.action_turn(1)

    def action_turn(self, pages: int) -> None:
        (self._detail if self._is_wide else self._list).action_turn(pages)

    @property
    def _is_wide(self) -> bool:
        return self.size.width >= _WIDE

    def _show_marked(self) -> None:
        """Scroll to as much of the marked step as fits, from its title on."""
        self._draw()
        self._list.action_move(self._list.out_of_sight(self._marked)[1])
        self._list.action_move(-self._list.out_of_sight(self._marked)[0])

    def _lines(self, number: int, indent: int) -> list[Paragraph]:
        return list(step_lines(self._plan.steps[number], indent, of_runbook=bool(self._plan.runbook)))

    def _row(self, number: int, mark: str, *, is_marked: bool) -> Paragraph:
        lead = f"{mark}{number + 1:>{len(str(len(self._plan.steps)))}}. "
        return step_row(self._plan.steps[number], lead, is_marked=is_marked)

    def _draw(self) -> None:
        listed = [*self._summary, GAP]
        for number in range(len(self._plan.steps)):
            is_marked, start = number == self._at, len(listed)
            is_open = number in self._unfolded and not self._is_wide
            mark = UNFOLDED if is_open else POINTER if is_marked or not self._is_wide else " "
            listed.append(self._row(number, f"{mark} ", is_marked=is_marked))
            listed += self._lines(number, _INDENT) if is_open else ()
            if is_marked:
                self._marked = range(start, len(listed))
            if is_open and number + 1 < len(self._plan.steps):
                listed.append(GAP)
        self._list.show(listed)
        self.refresh_bindings()
        if self._is_wide:
            self._draw_detail()

    def _draw_detail(self) -> None:
        """The marked step; or every step, where there is room for them all."""
        steps = self._plan.steps
        if len(steps) > 1 and self._size_of_steps + 2 * len(steps) <= self.size.height - 2:
            title, shown, marked = "Every step", list[Paragraph](), 0
            for number in range(len(steps)):
                marked = len(shown) if number == self._at else marked
                shown += [self._row(number, "", is_marked=number == self._at), *self._lines(number, 0), GAP]
            self._detail.show(shown[:-1], reveal=marked)
        else:
            title = f"{self._at + 1}. {steps[self._at].step.title}"
            self._detail.show(self._lines(self._at, 0), reveal=0)
        self._detail.border_title = one_line(title, STRONG)
