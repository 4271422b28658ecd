"""Sessions that reach the guest or played hosts, with an operator who has answers ready."""

import asyncio
import time
from contextlib import contextmanager

import pytest

from shiftwright.cluster.answers import Answers
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.model.finding import Problem


class Typist:
    """Gives the answers in turn, and then declines."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, question):
        self.asked.append(question.prompt)
        return self.answers.pop(0) if self.answers else None


def session(ssh_config, inventory=None, typist=None, **options):
    return Session(Options(ssh_config=ssh_config, inventory=inventory, **options), Answers(prompt=typist))


def as_user(guest, user, typist=None, **options):
    return session(guest.ssh_config, guest.inventory(user=user), typist, **options)


async def whoami(opened, host, root=False):
    return (await opened.hosts.run(host, ["id", "-un"], root=root)).text.strip()


@contextmanager
def failing(id):
    with pytest.raises(Problem) as raised:
        yield raised
    assert raised.value.finding.id == id, raised.value.finding


async def until(observe, seconds=120):
    deadline = time.monotonic() + seconds
    while not (seen := observe()):
        assert time.monotonic() < deadline, "the expected state never came"
        await asyncio.sleep(0.05)
    return seen
