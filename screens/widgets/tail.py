"""The end of a log, as it grows."""

import asyncio
import itertools
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from rich.text import Text
from textual import getters

from shiftwright.cluster.api.failures import THROTTLED
from shiftwright.diagnosis.log_lines import reports_error
from shiftwright.model.address import Source
from shiftwright.model.finding import Finding, Problem
from shiftwright.model.ids import API_UNREACHABLE, LOGIN_EXPIRED, NOT_COLLECTED
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, STRONG, UNSURE, WARN, one_line, plain
from shiftwright.screens.widgets.prose import Paragraph
from shiftwright.screens.widgets.searchable import Searchable
from shiftwright.text import count

KEPT_LINES = 1000
_LONGEST_LINE = 2000
# Of a flood, only the newest are ever drawn. The lines with which a source starts are no flood.
_LINES_AT_ONCE = 250
_TRANSIENT = (API_UNREACHABLE, THROTTLED, LOGIN_EXPIRED)


class Tail(Searchable):
    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(title="log", follows=True, id="log", classes="frame")
        self.remark = ""  # for the title
        self._about, self._state = "log", ("loading", "")
        self._arrived: deque[str] = deque()
        self._taken = self._skipped = 0
        self._in_key = False
        self._has_failed = False

    def on_resize(self) -> None:
        self._retitle(*self._state)

    def follow(self, about: str, lines: Callable[[], AsyncGenerator[str, None]]) -> None:
        self._about = about
        self._begin()
        self.shell.work(self, lambda: self._keep_reading(lines), group="log", failed=self.fail)

    def show_saved(self, about: str, log: Source[list[str]]) -> None:
        async def read() -> None:
            try:
                lines = await self.shell.reader.fetch(log)
            except Problem as problem:
                if problem.finding.id != NOT_COLLECTED:
                    raise
                self.say(about, "This log is not among the saved objects.", "unknown", UNSURE)
                return
            self._begin()
            for line in lines:
                self._take(line)
            self._end(f"saved, last {count(len(lines), 'line')}")

        self.say(about, "Reading…", "loading")
        self.shell.work(self, read, group="log", failed=self.fail)

    def say(self, about: str, text: str, state: str = "none", tone: str = QUIET) -> None:
        """Show a sentence in place of a log."""
        self.workers.cancel_group(self, "log")
        self._about = about
        self._begin()
        self.show([Paragraph(plain(text))])
        self._retitle(state, tone)

    def mark_deleted(self) -> None:
        self._retitle("the pod is deleted", WARN)

    def mark_stale(self) -> None:
        """Stop following, and say stale. Only the caller can know: a log that is cut off looks like a quiet one."""
        self.workers.cancel_group(self, "log")
        self._retitle("stale", WARN)

    def _begin(self) -> None:
        self._taken, self._skipped, self._in_key, self._has_failed = 0, 0, False, False
        self._at_end, self._left = True, 0
        self._arrived.clear()
        self.show(())
        self._retitle("following", GOOD)

    async def _keep_reading(self, lines: Callable[[], AsyncGenerator[str, None]]) -> None:
        for failures in itertools.count(1):
            try:
                await self._read(lines())
                return
            except Problem as problem:
                if problem.finding.id not in _TRANSIENT:
                    raise
                from shiftwright.cluster.live.reflector import pause_after

                self.fail(problem.finding)
                await asyncio.sleep(pause_after(failures))

    async def _read(self, lines: AsyncGenerator[str, None]) -> None:
        async with aclosing(lines):
            async for line in lines:
                if self._has_failed:  # the source is back, and starts again with its last lines
                    self._begin()
                self._take(line)
        self._end("ended")

    def _end(self, state: str) -> None:
        self._draw()
        if not self._paragraphs:
            self.show([Paragraph(Text("The log is empty.", QUIET))])
        self._retitle(state, WARN)

    def _take(self, line: str) -> None:
        if not self._arrived:
            asyncio.get_running_loop().call_later(0.1, self._draw)
        # A private key spans lines, so redacting each line alone would let its body through.
        hidden, self._in_key = self._in_key, (self._in_key or "PRIVATE KEY-----" in line) and "-----END" not in line
        if not hidden:
            self._arrived.append(line[:_LONGEST_LINE])
        self._taken += 1
        while self._taken > KEPT_LINES and len(self._arrived) > _LINES_AT_ONCE:
            self._arrived.popleft()
            self._skipped += 1

    def _draw(self) -> None:
        skipped = f"({count(self._skipped, 'line')} came too fast to show)"
        gap = [Paragraph(Text(skipped, WARN))] if self._skipped else []
        lines = [Paragraph(plain(line, BAD if reports_error(line) else "")) for line in self._arrived]
        self._arrived.clear()
        self._skipped = 0
        if self.is_attached:
            self.extend(gap + lines, keep=KEPT_LINES)

    def fail(self, finding: Finding) -> None:
        self._draw()
        if not self._has_failed:
            self.extend(list(render_finding(finding)), keep=KEPT_LINES)
        self._has_failed = True
        self._retitle("stale", WARN)

    def _retitle(self, state: str, tone: str) -> None:
        self._state = state, tone
        about = one_line(self._about, STRONG)
        if self.size.width:  # the state is never what is cut off
            about.truncate(max(20, self.size.width - len(state) - 5), overflow="ellipsis")
        title = Text.assemble(about, " · ", (state, tone))
        has_room = self.remark and title.cell_len + len(self.remark) + 5 <= self.size.width
        self.border_title = Text.assemble(title, " · ", (self.remark, QUIET)) if has_room else title
