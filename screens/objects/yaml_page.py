"""An object as YAML."""

import asyncio
import re
import time
from collections.abc import Iterator
from typing import ClassVar

import yaml
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.shown_object import shown_object
from shiftwright.model.yaml_dumper import Dumper
from shiftwright.screens.objects.reading import absence, read_object, title_of
from shiftwright.screens.page import Page
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.plain import ACCENT, QUIET, STRONG, UNSURE, WARN, one_line
from shiftwright.screens.widgets.prose import Paragraph
from shiftwright.screens.widgets.searchable import Searchable
from shiftwright.text import printable

_LINE = re.compile(r"""((?:- )*)(?:("[^"]*"|'[^']*'|[^\s"'].*?)(:)(?= |$))?(.*)""")
_SCALAR = re.compile(r" ?(true|false|null|-?[\d.]+)")


class YamlPage(Page):
    ABOUT = (
        "The object as it was when it was read, without managedFields. The data of a Secret, private keys, copies "
        "of the object in annotations, and environment values that could be secrets are hidden."
    )
    BINDINGS: ClassVar[list[BindingType]] = [Binding("r", "read", "read again")]

    def __init__(self, ref: Ref) -> None:
        super().__init__()
        self._ref = ref
        self._text = Searchable([Paragraph(Text("Reading…", QUIET))], classes="frame")

    def body(self) -> ComposeResult:
        yield self._text

    def on_mount(self) -> None:
        self._retitle(Text("loading"))
        self.action_read()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "read" or not self.shell.saved

    def action_read(self) -> None:
        self.shell.work(self, self._read, group="yaml", failed=self._failed)

    async def _read(self) -> None:
        obj = await read_object(self.shell, self._ref)
        lines = await asyncio.to_thread(list, yaml_lines(obj)) if obj else [Paragraph(one_line(absence(self._ref)))]
        self._text.show(lines)
        self._retitle(Text("saved", WARN) if self.shell.saved else Text(f"as of {time.strftime('%H:%M:%S')}", QUIET))

    def _failed(self, finding: Finding) -> None:
        self._text.show(render_finding(finding))
        self._retitle(Text("unknown", f"{STRONG} {UNSURE}"))

    def _retitle(self, state: Text) -> None:
        self._text.border_title = Text(" · ").join([one_line(f"YAML of {title_of(self._ref)}", STRONG), state])


def yaml_lines(obj: Obj) -> Iterator[Paragraph]:
    """The object without its secrets, in the order in which `oc` prints it, and coloured."""
    text = yaml.dump(shown_object(obj), Dumper=Dumper, allow_unicode=True, width=2**30)
    block: int | None = None  # how far the key of a block of text is indented
    for line in printable(text).expandtabs(4).splitlines():
        words = line.lstrip(" ")
        indent = len(line) - len(words)
        if block is not None and (indent > block or not words):
            shown = Text(words)
        else:
            dashes, key, colon, value = found.groups("") if (found := _LINE.fullmatch(words)) else ("", "", "", words)
            block = indent + len(dashes if key else dashes[2:]) if re.fullmatch(r" ?\|[\d+-]*", value) else None
            key_tone = ACCENT if indent or dashes else f"{STRONG} {ACCENT}"
            value_tone = STRONG if _SCALAR.fullmatch(value) else ""
            shown = Text.assemble((dashes, QUIET), (key, key_tone), (colon, QUIET), (value, value_tone))
        shown.highlight_words([HIDDEN], UNSURE)
        yield Paragraph(shown, indent=indent)
