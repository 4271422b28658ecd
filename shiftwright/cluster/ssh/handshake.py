"""One try at connecting and logging in, with what is at hand."""

import asyncio
import os
import socket
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import asyncssh
from asyncssh import SSHClientConnection, SSHKey, SSHKeyPair, encryption, kex, mac, public_key

from shiftwright.cluster.answers import Answers, NeedsAnswer, Question
from shiftwright.cluster.ssh.failures import BadSettings, HostUnreachable
from shiftwright.cluster.ssh.host_keys import Trust, rejected
from shiftwright.cluster.ssh.proxy_command import ProxyCommand
from shiftwright.cluster.ssh.route import Route

# A silent host is given up after 4 x (2 + 1) seconds.
_KEEPALIVE = {"keepalive_interval": 4, "keepalive_count_max": 2}
# Keepalives are most of what an idle fleet costs, and asyncssh's own first choice, ChaCha20, doubles that.
_CHEAP_CIPHERS = ("ciphers", "^aes256-gcm@openssh.com")
_FAMILIES = {"inet": socket.AF_INET, "inet6": socket.AF_INET6}
_ALGORITHMS = {
    "kexalgorithms": ("kex_algs", kex.get_default_kex_algs, kex.get_kex_algs),
    "ciphers": ("encryption_algs", encryption.get_default_encryption_algs, encryption.get_encryption_algs),
    "macs": ("mac_algs", mac.get_default_mac_algs, mac.get_mac_algs),
}


class Untrusted(Exception):
    def __init__(self, key: SSHKey) -> None:
        self.key = key


class Denied(Exception):
    def __init__(self, *, wants_password: bool, reason: str) -> None:
        self.wants_password = wants_password
        self.reason = reason


class Dropped(HostUnreachable):
    """Closed before any secret was sent, which is what sshd does to connections beyond MaxStartups."""


class Handshake(asyncssh.SSHClient):
    def __init__(self, route: Route, answers: Answers, password: str | None) -> None:
        self._route = route
        self._answers = answers
        self._password = password
        self._deadline = asyncio.timeout(route.seconds)
        self._proxy: ProxyCommand | None = None
        self._untrusted: SSHKey | None = None
        self._unanswered: NeedsAnswer | None = None
        self._wants_password = self._sent_secret = self._sent_password = False

    async def connect(
        self, trust: Trust, keys: Sequence[SSHKeyPair], tunnel: SSHClientConnection | None
    ) -> SSHClientConnection:
        route = self._route
        try:
            options = _options(route, trust) | {"client_keys": list(keys) or None}
            if route.proxy_command:
                self._proxy = ProxyCommand(route.proxy_command)
                options["sock"] = self._proxy.socket
            async with self._deadline:
                return await asyncssh.connect(
                    route.hostname, route.port, tunnel=tunnel, client_factory=lambda: self, **options
                )
        except BaseException as error:
            self.connection_lost(None)
            if not isinstance(error, asyncssh.Error | OSError | ValueError):
                raise
            raise self._failure(error, self._proxy.stderr_tail if self._proxy else []) from None

    def connection_lost(self, exc: Exception | None) -> None:
        if self._proxy:
            self._proxy.end()

    def validate_host_public_key(self, host: str, addr: str, port: int, key: SSHKey) -> bool:
        self._untrusted = key
        return False

    def password_auth_requested(self) -> str | None:
        """The password, once: a server that offers two methods would count two failures."""
        self._wants_password = True
        password, self._password = self._password, None
        if password is not None:
            self._sent_secret = self._sent_password = True
        return password

    def kbdint_auth_requested(self) -> str | None:
        return None if self._wants_password or self._sent_secret else ""

    async def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        replies = []
        for prompt, shown in prompts:
            is_password = "password" in prompt.lower() and "one-time" not in prompt.lower()
            reply = self.password_auth_requested() if is_password else await self._ask(prompt.strip(), shown)
            if reply is None:
                return None
            replies.append(reply)
        return replies

    async def _ask(self, prompt: str, shown: bool) -> str | None:
        """A code that is good once. The clock stops while the operator types."""
        if not self._route.may_ask:
            return None
        question = Question(f"ssh-code:{self._route.name}:{prompt}", f"{self._route.name}: {prompt}", secret=not shown)
        self._deadline.reschedule(None)
        try:
            reply = await self._answers.get(question)
        except NeedsAnswer as unanswered:
            self._unanswered = unanswered
            return None
        self._answers.forget(question.key)
        self._deadline.reschedule(asyncio.get_running_loop().time() + self._route.seconds)
        self._sent_secret = True
        return reply

    def _failure(self, error: Exception, complaints: list[str]) -> Exception:
        route = self._route
        reason = error.reason if isinstance(error, asyncssh.Error) else str(error)
        if self._untrusted:
            return Untrusted(self._untrusted)
        if self._unanswered:
            return self._unanswered
        if isinstance(error, asyncssh.HostKeyNotVerifiable):
            return rejected(route, reason)
        if isinstance(error, asyncssh.PermissionDenied) or "authentication failures" in reason:
            return Denied(wants_password=self._wants_password, reason=reason)
        if self._sent_password and isinstance(error, asyncssh.DisconnectError):
            return Denied(wants_password=True, reason=reason)
        if isinstance(error, socket.gaierror):
            reason = f"the name {route.hostname} does not resolve"
        elif isinstance(error, OSError) and error.errno:
            reason = os.strerror(error.errno)
        elif isinstance(error, TimeoutError):
            reason = f"no answer within {route.seconds} seconds"
        dropped = isinstance(error, asyncssh.ConnectionLost | ConnectionResetError | BrokenPipeError)
        kind = Dropped if dropped and not self._sent_secret else HostUnreachable
        evidence = [f"Tried {route.address}", *(f"ProxyCommand: {line}" for line in complaints)]
        return kind(route.name, f"Cannot reach {route.name} over SSH: {reason}", evidence=evidence)


def _options(route: Route, trust: Trust) -> dict[str, Any]:
    # Known types first; then all others, so that a key of a new type is seen rather than the handshake failing.
    host_key_algorithms = [
        *(public_key.get_default_certificate_algs() if trust.authorities else ()),
        *(algorithm for key in trust.keys for algorithm in key.sig_algorithms),
        *(b"ssh-ed25519", b"ecdsa-sha2-nistp256"),  # as ssh does, so that both show the same fingerprint
        *public_key.get_default_public_key_algs(),
    ]
    available = public_key.get_public_key_algs() + public_key.get_certificate_algs()
    return {
        "config": None,
        "username": route.user,
        "known_hosts": (list(trust.keys), list(trust.authorities), list(trust.revoked)),
        "host_key_alias": route.host_key_alias,
        "server_host_key_algs": [name.decode() for name in dict.fromkeys(host_key_algorithms) if name in available],
        "x509_trusted_certs": None,
        "agent_path": None,
        "gss_host": None,
        "preferred_auth": route.methods or ["none"],
        "family": _FAMILIES.get(route.family, socket.AF_UNSPEC),
        "local_addr": (route.bind_address, 0) if route.bind_address else None,
        "login_timeout": 0,
        "utf8_decode_errors": "replace",
        **_KEEPALIVE,
        **{
            _ALGORITHMS[keyword][0]: _algorithms(route, keyword, wanted)
            for keyword, wanted in (_CHEAP_CIPHERS, *route.algorithms)
        },
    }


def _algorithms(route: Route, keyword: str, wanted: str) -> list[str]:
    """A list as ssh_config gives it, without the names that asyncssh does not have."""
    usual, known = ([name.decode() for name in listed()] for listed in _ALGORITHMS[keyword][1:])
    named = [name for pattern in wanted.lstrip("+-^").split(",") for name in known if fnmatchcase(name, pattern)]
    chosen = {"+": usual + named, "^": named + usual, "-": [name for name in usual if name not in named]}
    if not (algorithms := list(dict.fromkeys(chosen.get(wanted[0], named)))):
        summary = f"shiftwright has none of the {keyword} that the SSH settings of {route.name} allow: {wanted}"
        raise BadSettings(route.name, summary, f"Allow one of: {', '.join(usual[:6])}")
    return algorithms
