"""The app without a terminal, driven by keys and read as text."""

import asyncio
import time
from contextlib import asynccontextmanager

from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands.dispatch import crash
from shiftwright.tui.app import Shiftwright
from tests.lab.tmux import unwrapped


class Operator:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        await self.pilot.press(*text)

    async def sees(self, *texts, without=(), seconds=120):
        """The screen, once it shows all of the texts, however they are wrapped."""
        deadline = time.monotonic() + seconds
        while True:
            screen = self.screen
            both = screen + unwrapped(screen)
            assert "shiftwright itself failed" not in both and not self.app.crash, self.app.crash or screen
            if all(text in both for text in texts) and not any(text in both for text in without):
                return screen
            assert time.monotonic() < deadline, f"no {texts} without {without} on:\n{screen}"
            await asyncio.sleep(0.1)

    async def starts(self, workflow_id):
        """From the home screen, by the palette."""
        await self.sees("Workflows", without=["Loading…"])
        await self.press("colon")
        await self.sees("part of a name")
        await self.press(*workflow_id, "enter")

    async def takes_the_defaults(self):
        while "[Checks]" not in (screen := await self.sees("› Plan", without=["Reading the choices", "Checking…"])):
            await self.press("enter")
            while self.screen == screen:
                await asyncio.sleep(0.05)
            assert "Not valid" not in self.screen, self.screen
        return screen

    async def applies(self):
        """From the checks."""
        await self.sees("[Checks]", "is ready")
        await self.press("enter")
        await self.sees("[Plan]")
        await self.press("enter")
        await self.sees("Apply this to")
        await self.press("y")
        await self.sees("[Run]")


@asynccontextmanager
async def operating(size=(80, 23), first=None, **options):
    async with (
        Session(Options(**options)) as session,
        Shiftwright(session, None, crash, first).run_test(size=size) as pilot,
    ):
        yield Operator(pilot)
