"""The end of a log, as it grows."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from rich.text import Text
from textual import getters

from shiftwright.diagnosis.finding import Finding
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.findings import told
from shiftwright.screens.widgets.plain import GOOD, STRONG, WARN, one_line, plain
from shiftwright.screens.widgets.prose import Paragraph, Prose

KEPT_LINES = 1000
_LONGEST_LINE = 2000
_LINES_AT_ONCE = 200  # of a flood, only the newest are ever drawn


class Tail(Prose):
    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(title="log", follows=True, id="log", classes="frame")
        self._about = ""
        self._arrived: deque[str] = deque()
        self._skipped = 0
        self._in_key = False

    def follow(self, about: str, lines: Callable[[], AsyncGenerator[str, None]]) -> None:
        self._about, self._skipped, self._in_key = about, 0, False
        self._arrived.clear()
        self.show(())
        self._retitle("following", GOOD)
        self.shell.work(self, lambda: self._read(lines()), group="log", failed=self._failed)

    async def _read(self, lines: AsyncGenerator[str, None]) -> None:
        async with aclosing(lines):
            async for line in lines:
                self._take(line)
        self._retitle("ended", WARN)

    def _take(self, line: str) -> None:
        if not self._arrived:
            asyncio.get_running_loop().call_later(0.1, self._draw)
        # A private key spans lines, so redacting each line alone would let its body through.
        hidden, self._in_key = self._in_key, (self._in_key or "PRIVATE KEY-----" in line) and "-----END" not in line
        if not hidden:
            self._arrived.append(line[:_LONGEST_LINE])
        if len(self._arrived) > _LINES_AT_ONCE:
            self._arrived.popleft()
            self._skipped += 1

    def _draw(self) -> None:
        gap = [Paragraph(Text(f"({self._skipped} lines came too fast to show)", WARN))] if self._skipped else []
        lines = [Paragraph(plain(line)) for line in self._arrived]
        self._arrived.clear()
        self._skipped = 0
        if self.is_attached:
            self.extend(gap + lines, keep=KEPT_LINES)

    def _failed(self, finding: Finding) -> None:
        self._draw()
        self.extend(list(told(finding)), keep=KEPT_LINES)
        self._retitle("stale", WARN)

    def _retitle(self, state: str, tone: str) -> None:
        self.border_title = Text(" · ").join([one_line(self._about, STRONG), Text(state, tone)])
