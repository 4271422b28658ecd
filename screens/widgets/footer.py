"""The bottom of every screen: the keys that work now."""

from typing import Any

from rich.text import Text
from textual.binding import Binding
from textual.geometry import Size
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from shiftwright.screens.widgets.plain import ACCENT, STRONG, one_line
from shiftwright.screens.widgets.prose import strip_of

_NAMES = {
    "escape": "Esc",
    "question_mark": "?",
    "slash": "/",
    "colon": ":",
    "greater_than_sign": ">",
    "less_than_sign": "<",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "Up",
    "down": "Down",
}
_LAST = ("back", "palette", "help", "app.quit")


def key_name(key: str) -> str:
    return _NAMES.get(key) or (key if len(key) == 1 else key.title())


def keys_of(screen: Screen[Any]) -> list[tuple[list[str], Binding]]:
    """Each action that a key reaches now, with all of its keys. The ways out come last."""
    found: dict[tuple[str, str], tuple[list[str], Binding]] = {}
    for key, (node, binding, enabled, _) in screen.active_bindings.items():
        if enabled and binding.description and not binding.system and not type(node).__name__.endswith("Entry"):
            found.setdefault((binding.action, binding.description), ([], binding))[0].append(key_name(key))

    for keys, _ in found.values():
        keys.sort(key=lambda name: (name not in ("Enter", "Esc"), len(name)))

    def place(entry: tuple[list[str], Binding]) -> int:
        keys, binding = entry
        return _LAST.index(binding.action) + 2 if binding.action in _LAST else int("Enter" not in keys)

    return sorted(found.values(), key=place)


class Footer(Widget):
    """The key hints, on up to two lines. Those that do not fit are left to the help."""

    def __init__(self) -> None:
        super().__init__()
        self._hints: list[Text] = []
        self._ways_out = 0  # how many of the last hints always stay

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update)
        self.call_after_refresh(self._update, self.screen)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_line(self, y: int) -> Strip:
        lines = self._lines(self.size.width)
        return strip_of(lines[y] if y < len(lines) else Text(), self)

    def _update(self, screen: Screen[Any]) -> None:
        hints = [
            Text.assemble(
                " ", (binding.key_display or keys[0], f"{STRONG} {ACCENT}"), " ", one_line(binding.description), " "
            )
            for keys, binding in keys_of(screen)
            if binding.show
        ]
        if hints != self._hints:
            self._ways_out = sum(binding.show and binding.action in _LAST for _, binding in keys_of(screen))
            height = len(self._lines(self.size.width))
            self._hints = hints
            self.refresh(layout=len(self._lines(self.size.width)) != height or not self.size.width)

    def _lines(self, width: int) -> list[Text]:
        hints = list(self._hints)
        while len(lines := _flowed(hints, width)) > 2 and len(hints) > self._ways_out + 1:
            del hints[-self._ways_out - 1]
        return lines


def _flowed(hints: list[Text], width: int) -> list[Text]:
    lines = [Text()]
    for hint in hints:
        if lines[-1].cell_len + hint.cell_len - 1 > width:
            lines.append(Text())
        lines[-1].append_text(hint)
    return lines
