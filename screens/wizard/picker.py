"""Giving the answer to one input: by typing it, or by choosing among what the cluster offers."""

from dataclasses import dataclass, replace

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widget import Widget

from shiftwright.engine.inputs import FormField, Option
from shiftwright.model.finding import Finding
from shiftwright.screens.widgets.entry import Entry
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import ACCENT, BAD, QUIET, STRONG, one_line, plain
from shiftwright.screens.widgets.prose import Paragraph, Prose
from shiftwright.screens.widgets.table import Table


@dataclass(frozen=True)
class _Row:
    place: int
    value: str  # empty for leaving the input out
    note: str
    tick: str = ""


_ROWS: Listing[_Row] = Listing(
    "choice",
    [
        Column("", lambda row: row.tick, ACCENT),
        Column("", lambda row: row.value or "(default)", least=44, keep_end=True),
        Column("", lambda row: row.note, QUIET, least=12),
    ],
    order=lambda row: row.place,
)


class Picker(Widget):
    """An entry above a table of choices. Keys go to the entry, and the screen moves the table's cursor."""

    def __init__(self) -> None:
        super().__init__(classes="frame")
        self.entry = Entry()
        self.table = Table(_ROWS)
        self.table.can_focus = False
        self.table.add_class("-steered")
        self.is_loading_options = False
        self._question = Prose(focusable=False, id="question")
        self._remark = Prose(focusable=False, id="remark")
        self._field = FormField("", "text", "", False, "", None)
        self._options: list[Option] | None = None  # None where the answer is typed
        self._ticked: list[str] = []
        self._listed_for = self._error = self._default = ""
        self._was_given = False
        self._failure: Finding | None = None

    def compose(self) -> ComposeResult:
        yield self._question
        with Horizontal(id="typing"):
            yield Prose([Paragraph(Text(">", f"{STRONG} {ACCENT}"))], focusable=False)
            yield self.entry
        yield self.table
        yield self._remark

    @property
    def has_options(self) -> bool:
        return self._options is not None

    @property
    def takes_many(self) -> bool:
        return self.has_options and self._field.kind == "list"

    def ask(self, field: FormField, answer: str) -> None:
        """Start on an input. If it has options, `offer` or `do_without` follows."""
        self._field, self._options, self._error, self._failure = field, None, "", None
        self.is_loading_options = field.pick is not None or field.kind == "switch"
        self.entry.password = field.secret
        self.border_title = one_line(field.name, STRONG)
        self._question.show([Paragraph(plain(field.description))])
        self.table.when_empty = "Reading the choices…" if self.is_loading_options else ""
        self.table.replace({})
        self.type("" if self.is_loading_options else answer)

    def offer(self, options: list[Option], answer: str) -> None:
        field, self.is_loading_options = self._field, False
        self._default, self._was_given = field.default_among(options), bool(answer)
        given = _values(answer) if field.kind == "list" else [answer] if answer else []
        offered = {option.value: option for option in options}
        offered |= {value: Option(value, "as given") for value in given if value not in offered}
        self._ticked = given or [o.value for o in options if o.chosen] or _values(field.default)
        if field.kind != "list" and not field.required:
            if usual := offered.get(self._default):
                offered[usual.value] = replace(usual, note=f"default; {usual.note}".removesuffix("; "))
            else:
                offered = {"": Option("", self._default or "none")} | offered
            self._ticked = given or [usual.value if usual else ""]
        self._options = list(offered.values())
        self._ticked = [value for value in self._ticked if value in offered]
        self.type(self.entry.value)
        self._list()
        self.table.action_move(-self.table.matching)
        if self._ticked and not self.takes_many and not self.entry.value:
            self.table.point_at(self._ticked[0])

    def do_without(self, failure: Finding, answer: str) -> None:
        """Let the answer be typed, because the options could not be read."""
        self._failure, self.is_loading_options = failure, False
        self.table.when_empty = ""
        self.table.replace({})
        self.type(answer or self.entry.value)

    def move(self, rows: int) -> None:
        self._follow_typing()
        self.table.action_move(rows)

    def tick(self) -> None:
        self._follow_typing()
        if self.takes_many and (row := self.table.current):
            is_ticked = row.value in self._ticked
            self._ticked = [v for v in self._ticked if v != row.value] if is_ticked else [*self._ticked, row.value]
            if self._options is not None and all(option.value != row.value for option in self._options):
                self._options.append(Option(row.value, "as typed"))
            self.type("")
            self._list()
            self.table.point_at(row.value)
            self.show_error("")

    def answer(self) -> str:
        """The answer as `--set` takes it; empty for the default. Raises ValueError where there is none to give."""
        if self._options is None:
            return self.entry.value.strip()
        self._follow_typing()
        row, typed = self.table.current, self.entry.value.strip()
        if typed and row is None:
            raise ValueError("No choice matches what you typed.")
        is_explicit = self._field.required or self._was_given
        if not self.takes_many:
            return row.value if row and (is_explicit or row.value != self._default) else ""
        defaults = [option.value for option in self._options if option.chosen] or _values(self._field.default)
        values = [] if typed and self._ticked == defaults else self._ticked
        if row and (typed or (self._field.required and not values)):
            values = [*dict.fromkeys((*values, row.value))]
        if defaults and not values:
            raise ValueError("Tick at least one with Space: with none, the default would apply.")
        return "" if set(values) == set(defaults) and not is_explicit else ",".join(values)

    def show_error(self, error: str) -> None:
        self._error = error
        self._explain()

    def on_input_changed(self) -> None:
        self._follow_typing()

    def on_table_changed(self) -> None:
        self._explain()

    def type(self, text: str) -> None:
        field, entry = self._field, self.entry
        entry.value, entry.cursor_position = text, len(text)
        entry.passes = "? " if self.takes_many else "?" if self.has_options else ""
        if self.has_options:
            entry.placeholder = "type to filter" + (", or to give another value" if self._is_free else "")
        else:
            hints = (
                "separate with commas" if field.kind == "list" else "",
                field.default and f"default: {field.default}",
            )
            entry.placeholder = "; ".join(filter(None, hints)) or ("" if field.required else "may be left empty")
        self.refresh_bindings()
        self._explain()

    @property
    def _is_free(self) -> bool:
        return bool(self._field.pick and self._field.pick.free)

    def _follow_typing(self) -> None:
        if self.has_options and self.entry.value.strip() != self._listed_for:
            self._list()
            self.table.action_move(-self.table.matching)

    def _list(self) -> None:
        self._listed_for = typed = self.entry.value.strip()
        words = typed.lower().split()
        fitting = [o for o in self._options or () if all(word in f"{o.value} {o.note}".lower() for word in words)]
        fitting.sort(key=lambda option: bool(typed) and (option.value != typed) + (typed not in option.value))
        if typed and self._is_free and all(option.value != typed for option in fitting):
            fitting.append(Option(typed, "as typed"))
        rows = [_Row(place, option.value, option.note) for place, option in enumerate(fitting)]
        if self.takes_many:
            rows = [replace(row, tick="[x]" if row.value in self._ticked else "[ ]") for row in rows]
        no_choices = "There is nothing to choose from" + (": type the value." if self._is_free else " here.")
        self.table.when_empty = "No choice matches." if typed else no_choices
        self.table.styles.max_height = len(rows) + 1
        self.table.replace({row.value: row for row in rows})

    def _explain(self) -> None:
        """Under the table: what is wrong, or all of a note that its row has to cut."""
        remarks = list(render_finding(self._failure)) if self._failure else []
        row = self.table.current
        widest = max((len(one.value) for one in self.table.rows.values()), default=0)
        if self._error:
            remarks.append(Paragraph(plain(self._error, BAD), Text("Not valid: ", f"{STRONG} {BAD}")))
        elif row and len(row.tick) + widest + len(row.note) + 4 > self.size.width:
            remarks.append(Paragraph(Text.assemble(plain(f"{row.value or 'default'}: ", STRONG), plain(row.note))))
        self._remark.show(remarks)


def _values(text: str) -> list[str]:
    return [value.strip() for value in text.split(",") if value.strip()]
