"""Host keys are always checked, whatever StrictHostKeyChecking says. An unknown one is put to the operator."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from shlex import quote

import asyncssh
from asyncssh import SSHKey

from shiftwright.cluster.answers import Answers, NeedsAnswer, Question
from shiftwright.cluster.gate import Gate, LocalRequest, Refused
from shiftwright.cluster.ssh.config import read_ssh_file
from shiftwright.cluster.ssh.failures import HOST_KEY_CHANGED, HOST_KEY_UNKNOWN, HostFailure, Unanswered
from shiftwright.cluster.ssh.route import Route


@dataclass(frozen=True)
class Trust:
    """What known_hosts says about one host."""

    keys: tuple[SSHKey, ...] = ()
    authorities: tuple[SSHKey, ...] = ()
    revoked: tuple[SSHKey, ...] = ()
    recorded: tuple[tuple[Path | None, SSHKey], ...] = ()  # under its own name and port: any other key is a change


class HostKeys:
    def __init__(self, gate: Gate, answers: Answers) -> None:
        self._gate = gate
        self._answers = answers
        self._accepted: defaultdict[str, list[SSHKey]] = defaultdict(list)
        self._waiting: set[str] = set()  # the keys of the unanswered questions

    async def under_known_name(self, route: Route) -> Route:
        """The route by the Node's name, if that is what the operator's ssh has been using."""
        if route.other_hostname and not (await self.trust(route)).keys:
            named = replace(route, hostname=route.other_hostname)
            if (await self.trust(named)).keys:
                return named
        return route

    async def trust(self, route: Route) -> Trust:
        trust, accepted = await asyncio.to_thread(_look_up, route), self._accepted[_entry_name(route)]
        if trust.recorded:
            return trust
        return replace(trust, keys=(*trust.keys, *accepted), recorded=tuple((None, key) for key in accepted))

    async def settle(self, route: Route, offered: SSHKey) -> None:
        """Return once the offered key is trusted, or raise why it is not."""
        trust, name = await self.trust(route), _entry_name(route)
        if offered in trust.keys:
            return
        if trust.recorded:
            raise _changed(route, offered, trust)
        unknown = _unknown(route, offered)
        if route.strict:
            raise unknown
        prompt = f"{route.name} ({name}) shows the unknown host key {_describe(offered)}. Trust it?"
        question = Question(f"host-key:{name}:{offered.get_fingerprint()}", prompt, ("no", "yes"))
        self._waiting.add(question.key)
        try:
            answer = await self._answers.get(question)
        except NeedsAnswer:
            # Whoever leaves one of these unanswered does not want fifty more.
            for key in self._waiting - self._answers.known.keys() if self._answers.prompt else ():
                self._answers.decline(key)
            raise Unanswered(question, unknown.finding) from None
        finally:
            self._waiting.discard(question.key)
        if answer != "yes":
            if self._answers.prompt:
                self._answers.decline(question.key)
            raise unknown
        if offered not in self._accepted[name]:
            self._accepted[name].append(offered)
            self._remember(route, offered)

    def _remember(self, route: Route, key: SSHKey) -> None:
        """Add the key to known_hosts.

        Where it cannot be written, as under read-only, the key is trusted until the process ends.
        """
        name = _entry_name(route)
        if route.remember_in is None or not name.isascii() or not name.isprintable() or set(name) & set(" ,*?!|#@"):
            return
        with suppress(Refused, OSError):
            self._gate.permit(LocalRequest("change", f"adding a host key to {route.remember_in}"))
            route.remember_in.parent.mkdir(mode=0o700, exist_ok=True)
            ended = not route.remember_in.is_file() or route.remember_in.read_bytes()[-1:] in (b"", b"\n")
            with route.remember_in.open("ab") as file:
                file.write((b"" if ended else b"\n") + name.encode() + b" " + key.export_public_key().strip() + b"\n")


def rejected(route: Route, why: str) -> HostFailure:
    summary = f"The host key of {route.name} is refused: {why}"
    fix = "Find out why the host uses it. Give it a new key or certificate, and record that in known_hosts."
    return HostFailure(HOST_KEY_CHANGED, route.name, summary, fix)


def _unknown(route: Route, offered: SSHKey) -> HostFailure:
    summary = f"The host key of {route.name} is not known: {_describe(offered)}"
    evidence = [f"No entry for {_entry_name(route)} in {', '.join(map(str, route.known_hosts)) or 'any file'}"]
    fix = (
        "On the host's console, compare it with: for key in /etc/ssh/ssh_host_*.pub; do ssh-keygen -lf $key; done. "
        "Then accept it, in shiftwright on a terminal or by logging in once with ssh."
    )
    return HostFailure(HOST_KEY_UNKNOWN, route.name, summary, fix, evidence)


def _changed(route: Route, offered: SSHKey, trust: Trust) -> HostFailure:
    summary = f"The host key of {route.name} has changed to {_describe(offered)}, so nothing was sent to it"
    evidence = [f"{path or 'Accepted earlier'}: {_describe(key)}" for path, key in trust.recorded]
    path = trust.recorded[0][0]
    forget = f"run: ssh-keygen -R {quote(_entry_name(route))} -f {quote(str(path))}" if path else "start again."
    fix = f"Another machine may be answering in its place. Only if the host was reinstalled, {forget}"
    return HostFailure(HOST_KEY_CHANGED, route.name, summary, fix, evidence)


def _describe(key: SSHKey) -> str:
    return f"{key.get_algorithm()} {key.get_fingerprint()}"


def _entry_name(route: Route) -> str:
    return route.host_key_alias or (route.hostname if route.port == 22 else f"[{route.hostname}]:{route.port}")


def _look_up(route: Route) -> Trust:
    """What the known_hosts files say of a host.

    As in OpenSSH, an entry without the port vouches for a key, but does not make another key a changed one.
    """
    keys: list[SSHKey] = []
    authorities: list[SSHKey] = []
    revoked: list[SSHKey] = []
    recorded: list[tuple[Path, SSHKey]] = []
    for name in dict.fromkeys([_entry_name(route), route.host_key_alias or route.hostname]):
        already_known = bool(recorded)
        for path in route.known_hosts:
            its_keys, its_authorities, its_revoked, *_ = _known_hosts(path).match(name, "", None)
            keys += [] if already_known else its_keys
            authorities += its_authorities
            revoked += its_revoked
            recorded += [(path, key) for key in its_keys if name == _entry_name(route)]
    return Trust(tuple(keys), tuple(authorities), tuple(revoked), tuple(recorded))


def _known_hosts(path: Path) -> asyncssh.SSHKnownHosts:
    try:
        return _parse(read_ssh_file(path).decode("utf-8", "replace"))
    except (OSError, ValueError):
        return asyncssh.SSHKnownHosts()


@lru_cache(maxsize=8)
def _parse(text: str) -> asyncssh.SSHKnownHosts:
    known = asyncssh.SSHKnownHosts()
    for line in text.splitlines():
        with suppress(ValueError):  # ssh skips a line that it cannot read
            known.load(line)
    return known
