import asyncio
import threading
from contextlib import AsyncExitStack, suppress

import pytest

from shiftwright.model.finding import Problem
from tests.endurance.admin import Admin
from tests.endurance.damage import damaged, no_hang, stretched
from tests.endurance.trial import Trial
from tests.lab.relay import Relay


class RecordingRelay(Relay):
    def __init__(self, plane):
        super().__init__(plane)
        self.delivered = []

    async def forward(self, request):
        response = await super().forward(request)
        if response.status not in (401, 403):
            self.delivered.append(request)
        return response


class Bridge:
    """The relay and the administrator in a thread of their own, which leaves the main one to the command line."""

    def __init__(self, plane):
        self.plane, self.relay, self.admin = plane, RecordingRelay(plane), Admin(plane)
        self.loop = asyncio.new_event_loop()

    def wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    def send(self, *arguments, **options):
        return self.wait(self.admin.send(*arguments, **options))


@pytest.fixture
def bridge(api):
    made, opened = Bridge(api), AsyncExitStack()
    thread = threading.Thread(target=made.loop.run_forever)
    thread.start()
    try:
        made.wait(opened.enter_async_context(made.relay))
        made.wait(opened.enter_async_context(made.admin))
        yield made
    finally:
        made.wait(opened.aclose())
        made.loop.call_soon_threadsafe(made.loop.stop)
        thread.join()
        made.loop.close()


@pytest.fixture
def new_trial(bridge, capsys, monkeypatch, tmp_path_factory):
    def make(state=None):
        monkeypatch.setenv("XDG_STATE_HOME", str(state or tmp_path_factory.mktemp("state")))
        return Trial(bridge, capsys)

    return make


@pytest.fixture(params=[1, pytest.param(10, marks=pytest.mark.long)], ids=["briefly", "at length"])
def effort(request):
    return request.param


@pytest.fixture
def fuzz(effort):
    def through(parse, sample, times=200, stretches=2):
        parse(sample)
        for harm, seeds in ((damaged, times * effort), (stretched, int(stretches * effort))):
            for seed in range(seeds):
                with no_hang((harm.__name__, seed, data := harm(sample, seed))), suppress(Problem):
                    parse(data)

    return through
