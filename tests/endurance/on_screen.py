"""A monitor in tmux, in a process that can say what it holds."""

import asyncio
import json
import os
import re
import signal
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

from tests.lab.tmux import Terminal

SIZE = 160, 48


class OnScreen:
    """A subclass says what its panes' titles tell, in `states_on`. No screen may match its pattern `never`."""

    never = None

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self._folder, self._meter = folder, folder / "meter.json"
        self.terminal = self.pid = None

    @asynccontextmanager
    async def started(self, *arguments, **env):
        command = [sys.executable, "-m", "tests.endurance.metered", self._meter, "monitor", *arguments]
        env |= {name: str(self._folder) for name in ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME")}
        with Terminal(command, size=SIZE, env=env | {"PYTHONPATH": str(Path(__file__).parents[2])}) as self.terminal:
            await self.until_panes_say("live")
            self.pid = json.loads(self._meter.read_text("utf-8"))["pid"]
            yield self

    def signal(self, number):
        os.kill(self.pid, number)

    async def text(self):
        screen = await asyncio.to_thread(self.terminal.text)
        assert not (self.never and (false := self.never.search(screen))), f"{false[0]!r} is false on:\n{screen}"
        return screen

    async def holdings(self):
        self._meter.unlink()
        self.signal(signal.SIGUSR1)
        await self.until(lambda _: self._meter.exists(), "an answer from the meter")
        return json.loads(self._meter.read_text("utf-8"))

    async def until(self, holds, what, seconds=120):
        """The seconds that it took for the screen to satisfy `holds`."""
        began = time.monotonic()
        while not holds(screen := await self.text()):
            assert time.monotonic() - began < seconds and "exit status" not in screen, f"no {what} on:\n{screen}"
            await asyncio.sleep(0.25)
        return time.monotonic() - began

    async def until_it_has(self, *patterns):
        return await self.until(lambda screen: all(re.search(one, screen) for one in patterns), patterns)

    async def until_panes_say(self, word):
        return await self.until(lambda screen: self.states_on(screen) == {word}, word)
