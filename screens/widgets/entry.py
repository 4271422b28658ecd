"""One line to type in."""

from textual.geometry import Size
from textual.reactive import Reactive
from textual.widgets import Input


class Entry(Input):
    """A text input. `passes` are printable characters that it leaves to the bindings of its screen."""

    virtual_size = Reactive(Size(0, 0), layout=False)  # or each key would have the whole screen laid out anew

    def __init__(
        self, placeholder: str = "", *, secret: bool = False, passes: str = "", start: str = "", id: str | None = None
    ) -> None:
        no_controls = None if secret else "[^\x00-\x1f\x7f-\x9f]*"
        super().__init__(start, placeholder, password=secret, restrict=no_controls, select_on_focus=False, id=id)
        self.compact = True
        self.cursor_blink = False
        self.passes = passes

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return super().check_consume_key(key, character) and (character or "") not in self.passes
