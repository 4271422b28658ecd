"""The top of every screen: where you are, as whom, whether anything can be changed, and the verdict."""

from rich.text import Text
from textual import getters
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.plain import ACCENT, GOOD, LEADS_TO, QUIET, STRONG, WARN, one_line
from shiftwright.screens.widgets.prose import strip_of
from shiftwright.screens.widgets.verdict import verdict_strip

_AGE_SECONDS = 30


class Header(Widget):
    """The header. When narrow, it drops the labels, then the product's name, and then takes more lines."""

    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__()
        self._drawn: list[Text] = []

    def on_mount(self) -> None:
        for fact in ("user", "version", "situation"):
            self.watch(self.shell, fact, self._redraw, init=False)
        self.set_interval(_AGE_SECONDS, self._redraw)

    def _redraw(self) -> None:
        if (lines := self._lines(self.size.width)) != self._drawn:
            self.refresh(layout=len(lines) != len(self._drawn))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_line(self, y: int) -> Strip:
        self._drawn = lines = self._lines(self.size.width)
        return strip_of(lines[y] if y < len(lines) else Text(), self)

    def _lines(self, width: int) -> list[Text]:
        read_only = self.shell.session.gate.read_only
        mode = Text(" read-only ", f"reverse {GOOD}") if read_only else Text(" read-write ", f"reverse {WARN}")
        brand, gap = Text(" shiftwright ", f"reverse {STRONG} {ACCENT}"), Text("  ")
        labelled = gap.join(Text.assemble((label, QUIET), value) for label, value in self._facts())
        bare = Text.assemble((" · ", QUIET)).join(value for _, value in self._facts())
        forms = [Text.assemble(brand, " ", labelled), Text.assemble(brand, " ", bare), Text.assemble(" ", bare)]
        available = max(8, width - mode.cell_len - 1)
        fitting = next((form for form in forms if form.cell_len <= available), forms[-1])
        first, *rest = fitting.wrap(self.app.console, available, overflow="fold")
        first.truncate(available + 1, pad=True)
        lines = [first + mode, *(Text(" ") + line for line in rest)]
        if self.shell.banner:
            lines += one_line(f" {self.shell.banner}", WARN).wrap(self.app.console, max(8, width))
        if self.shell.situation:
            lines += verdict_strip(self.shell.situation, width, self.shell.size.height if self.shell.is_wall else 0)
        return lines

    def _version(self) -> str | None:
        seen = self.shell.situation and self.shell.situation.seen
        if not (seen and seen.version):
            return self.shell.version
        return (
            f"{seen.version} {LEADS_TO} {seen.target}"
            if seen.target not in (None, seen.version)
            else f"OpenShift {seen.version}"
        )

    def _facts(self) -> list[tuple[str, Text]]:
        shell, session, version = self.shell, self.shell.session, self._version()
        if target := session.target:
            # `oc login` names a user's entry USER/CLUSTER.
            user = shell.user or target.user.removesuffix(f"/{target.cluster}") or "anonymous"
            return [
                ("cluster ", one_line(target.cluster, STRONG)),
                ("user ", one_line(user)),
                ("", one_line(version or "version unknown")),
            ]
        release = [("", one_line(version))] if version else []
        if shell.saved:
            taken = Text(f"{shell.saved.snapshot.now:%Y-%m-%d %H:%M %Z}")
            return [("saved ", one_line(shell.saved.path.absolute().name, STRONG)), ("as of ", taken), *release]
        if inventory := session.options.inventory:
            return [("inventory ", one_line(inventory.name, STRONG)), ("", Text("no API server")), *release]
        return [("", Text("no cluster", STRONG))]
