"""Asking the operator, when a command runs in a terminal."""

import asyncio
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager

from shiftwright.cluster.answers import Answers, Question
from shiftwright.commands.outcome import say
from shiftwright.model.secret_values import hide_values
from shiftwright.text import printable


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def terminal_answers(known: dict[str, str] | None = None) -> Answers:
    return Answers(known, prompt if has_terminal() else None)


async def prompt(question: Question) -> str | None:
    """Ask on the terminal. None at the end of input. An empty line takes the first choice, which is the safe one."""
    choices = f" [{'/'.join(question.choices)}, default {question.choices[0]}]" if question.choices else ""
    while True:
        print(printable(hide_values(question.prompt) + choices), end=" ", file=sys.stderr, flush=True)
        with _echo(not question.secret):
            line = await _line()
        if line is None or not question.choices:
            return line
        typed = line.strip().lower()
        fitting = [choice for choice in question.choices if choice.lower().startswith(typed)]
        if not typed or len(fitting) == 1:
            return fitting[0]
        say(f"Answer {' or '.join(question.choices)}.", sys.stderr)


async def _line() -> str | None:
    # Not in a thread: a thread that waits for input cannot be interrupted.
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, readable.set)
    try:
        await readable.wait()
        line = sys.stdin.buffer.readline()
    except OSError:
        return None
    finally:
        loop.remove_reader(sys.stdin)
    return line.decode(sys.stdin.encoding, "replace").removesuffix("\n") if line else None


@contextmanager
def _echo(on: bool) -> Iterator[None]:
    before = termios.tcgetattr(sys.stdin)
    if not on:
        local_modes = before[3] & ~termios.ECHO | termios.ECHONL
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, [*before[:3], local_modes, *before[4:]])
    try:
        yield
    finally:
        if not on:
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
