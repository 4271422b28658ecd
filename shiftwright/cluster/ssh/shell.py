"""Commands on a host. Each is a fixed script that gets the words of the command as arguments, never as text.

The script first prints a line of its own. Whatever comes before that is the login's or sudo's, and a command
without that line never started.
"""

import asyncio
import base64
import re
import shlex
import time
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field

from shiftwright.cluster.ssh.connection import Channel, HostConnection
from shiftwright.cluster.ssh.failures import HOST_COMMAND_REFUSED, HOST_TIMEOUT, HostFailure, last_lines
from shiftwright.cluster.ssh.passwords import WrongPassword
from shiftwright.model.ids import HOST_UNREADABLE
from shiftwright.probes.probe import Output

_BEGUN = re.compile(rb"shiftwright-begin\r*\n")
_PROMPT = "[shiftwright] password:"
_SECONDS_TO_BEGIN = 60
_GRACE_SECONDS = 20
_NO_COLOUR = "export SYSTEMD_COLORS=0; "  # a login script may force it, even into JSON

# Closing a channel ends nothing on the host, and sshd before 7.9 passes no signals. Hence `timeout` there,
# and for a feed, a process that ends it at the end of input.
_RUN = 'echo shiftwright-begin; exec timeout -k 5 "$@"'
_FOLLOW = 'echo shiftwright-begin; exec 3<&0; { cat <&3; kill $$; } >/dev/null 2>&1 & exec "$@" </dev/null'
# A terminal rewrites bytes, has no end of input, and merges the two outputs. So input comes as a counted number
# of base64 lines, and output goes back as base64: standard output, a dot, then standard error with the status.
_RUN_ON_TERMINAL = (
    "echo shiftwright-begin; lines=$1; shift; exec 3>&1; "
    'rest=$({ { head -n "$lines" | base64 -d | timeout -k 5 "$@"; printf " %s" $? >&2; } | base64 >&3; } 2>&1); '
    'echo .; printf %s "$rest" | base64'
)


@dataclass(frozen=True)
class ExecMode:
    """How a command is started. The default is as the user who logged in."""

    sudo: bool = False
    tty: bool = False
    password: str | None = field(default=None, repr=False)

    def command(self, script: str, *words: str) -> str:
        sudo = ("sudo", "-n", "--") if self.password is None else ("sudo", "-S", "-p", _PROMPT, "--")
        return shlex.join(("env", "LC_ALL=C", *(sudo if self.sudo else ()), "sh", "-c", _NO_COLOUR + script, *words))


class NotStarted(HostFailure):
    """Something stood between the login and the command: sudo, a forced command, an expired account."""

    def __init__(self, host: str, said: Sequence[str]) -> None:
        summary = f"{host} accepted the login but did not start the command" + (f": {said[-1]}" if said else "")
        super().__init__(HOST_COMMAND_REFUSED, host, summary, "Log in with ssh to see what it wants.", said)
        self.output = said


async def run(link: HostConnection, mode: ExecMode, argv: Sequence[str], stdin: bytes, seconds: int) -> Output:
    if mode.tty:
        stdin = base64.encodebytes(stdin)
        command = mode.command(_RUN_ON_TERMINAL, "shiftwright-run-tty", str(stdin.count(b"\n")), str(seconds), *argv)
    else:
        command = mode.command(_RUN, "shiftwright-run", str(seconds), *argv)
    async with link.channel(command, tty=mode.tty) as channel:
        started = time.monotonic()
        await _begin(link, mode, channel)
        channel.send(stdin, last=not mode.tty)
        try:
            await asyncio.wait_for(channel.until(), seconds + _GRACE_SECONDS)
        except TimeoutError:
            raise _timed_out(link, argv, seconds, "and may still be running") from None
    if channel.overflowed:
        raise HostFailure(HOST_UNREADABLE, link.name, f"{argv[0]} on {link.name} printed too much to read", None)
    if channel.status is None:
        raise link.lost()
    status, stdout, stderr = _unpack(link, channel) if mode.tty else (channel.status, channel.stdout, channel.stderr)
    if status in (124, 137) and time.monotonic() - started >= seconds:
        raise _timed_out(link, argv, seconds, "and was stopped")
    return Output(status, bytes(stdout), bytes(stderr), as_root=mode.sudo or link.route.user == "root")


async def follow(link: HostConnection, mode: ExecMode, argv: Sequence[str]) -> AsyncGenerator[bytes, None]:
    """Lines until the caller stops. It never ends quietly."""
    async with link.channel(mode.command(_FOLLOW, "shiftwright-follow", *argv), tty=mode.tty, lasting=True) as channel:
        await _begin(link, mode, channel)
        while True:
            await channel.until(lambda: b"\n" in channel.stdout)
            *lines, unfinished = bytes(channel.stdout).split(b"\n")
            if not lines:
                break
            channel.stdout[:] = unfinished
            for line in lines:
                yield line.rstrip(b"\r")
    if channel.status is None and not channel.overflowed:
        raise link.lost()
    summary = f"{argv[0]} on {link.name} stopped, with status {channel.status}"
    raise HostFailure(HOST_UNREADABLE, link.name, summary, None, last_lines(bytes(channel.stderr)))


async def _begin(link: HostConnection, mode: ExecMode, channel: Channel) -> None:
    def prompts() -> int:
        return (channel.stdout + channel.stderr).count(_PROMPT.encode())

    try:
        async with asyncio.timeout(_SECONDS_TO_BEGIN):
            await channel.until(lambda: _BEGUN.search(channel.stdout) or prompts())
            # Only once sudo asks: if it does not, the password would become the command's input.
            if mode.password is not None and not channel.ended and not _BEGUN.search(channel.stdout):
                channel.send(mode.password.encode("utf-8", "surrogateescape") + b"\n")
                await channel.until(lambda: _BEGUN.search(channel.stdout) or prompts() > 1)
    except TimeoutError:
        summary = f"{link.name} did not start a command within {_SECONDS_TO_BEGIN} seconds"
        raise HostFailure(HOST_TIMEOUT, link.name, summary, "Check its load, disk and name service.") from None
    if begun := _BEGUN.search(channel.stdout):
        del channel.stdout[: begun.end()]
        channel.stderr[:] = channel.stderr.rpartition(_PROMPT.encode())[2]
        return
    said = bytes(channel.stdout + channel.stderr)
    if mode.password is not None and (prompts() > 1 or b"incorrect password attempt" in said):
        raise WrongPassword
    if channel.status is None:
        raise link.lost()
    if mode.password:
        said = said.replace(mode.password.encode("utf-8", "surrogateescape"), b"")
    raise NotStarted(link.name, last_lines(said.replace(_PROMPT.encode(), b"")))


def _unpack(link: HostConnection, channel: Channel) -> tuple[int, bytes, bytes]:
    try:
        stdout, rest = (base64.b64decode(b"".join(part.split()), validate=True) for part in channel.stdout.split(b"."))
        stderr, _, status = rest.rpartition(b" ")
        return int(status), stdout, stderr
    except ValueError:
        summary = f"Something else wrote to the terminal that sudo on {link.name} requires, and garbled a result"
        raise HostFailure(HOST_UNREADABLE, link.name, summary, "Try again.") from None


def _timed_out(link: HostConnection, argv: Sequence[str], seconds: int, fate: str) -> HostFailure:
    program = next((word for word in argv if word != "env" and "=" not in word), argv[0])
    summary = f"{program} on {link.name} did not finish within {seconds} seconds, {fate}"
    return HostFailure(HOST_TIMEOUT, link.name, summary, "See on the host what it was waiting for.")
