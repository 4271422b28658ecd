"""The login for one pinned cluster, kept up to date with the kubeconfig."""

import asyncio
import base64
import ssl
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from shiftwright.cluster.api.failures import LoginExpired
from shiftwright.cluster.api.login.exec_plugin import Grant, run_plugin
from shiftwright.cluster.api.login.kubeconfig import Target, login_now
from shiftwright.cluster.api.login.kubeconfig_file import User
from shiftwright.cluster.api.login.oidc import oidc_grant
from shiftwright.cluster.api.login.tls import authority_of, client_pair_of, read_file_or_data, tls_context
from shiftwright.cluster.gate import Gate
from shiftwright.model.finding import BadInput, Problem

_BETWEEN_ATTEMPTS = 2.0  # requests that fail together share one run of the plugin


@dataclass(frozen=True, repr=False)
class RequestAuth:
    """What a request carries to prove who sends it."""

    headers: tuple[tuple[str, str], ...]
    client_pair: bytes
    tls: ssl.SSLContext | None = field(compare=False)
    expires: float = field(default=float("inf"), compare=False)


class Credentials:
    """The current login.

    Only the user's side is ever read again: the server, its authority and its proxy stay as at the start.
    """

    def __init__(self, target: Target, gate: Gate) -> None:
        self.target = target
        self._gate = gate
        self._login: RequestAuth | None = None
        self._seen: object = None
        self._failure: tuple[float, Problem] | None = None
        self._renewed: tuple[float, RequestAuth | None] = (float("-inf"), None)
        self._turn = asyncio.Lock()

    async def current(self) -> RequestAuth:
        async with self._turn:
            if self._login is None or self._seen != self._stamps() or time.time() >= self._login.expires:
                return await self._load(refused=False)
            return self._login

    async def instead_of(self, refused: RequestAuth) -> RequestAuth | None:
        """Another login than the one that the server has just refused, if there is one."""
        async with self._turn:
            when, result = self._renewed
            just_made = result is refused and time.monotonic() - when < _BETWEEN_ATTEMPTS
            if self._login is refused and not (just_made and self._seen == self._stamps()):
                self._renewed = time.monotonic(), await self._load(refused=True)
            return None if self._login == refused else self._login

    async def _load(self, *, refused: bool) -> RequestAuth:
        stamps = self._stamps()
        if self._failure and stamps == self._seen and time.monotonic() - self._failure[0] < _BETWEEN_ATTEMPTS:
            raise self._failure[1]
        before, fresh = self.target, login_now(self.target, refused=refused)
        self.target = replace(
            before, context=fresh.context, user=fresh.user, namespace=fresh.namespace, user_entry=fresh.user_entry
        )
        self._seen = stamps if self.target == before else None
        usable = self._login if self._login and not refused and time.time() < self._login.expires else None
        if usable and self.target.user_entry == before.user_entry and _asks_elsewhere(before.user_entry):
            return usable
        try:
            self._login, self._failure = await self._log_in(self.target.user_entry), None
        except Problem as problem:
            if usable and isinstance(problem, BadInput):  # as between the writing of a certificate and of its key
                return usable
            self._login, self._failure = None, (time.monotonic(), problem)
            raise
        return self._login

    async def _log_in(self, user: User) -> RequestAuth:
        headers = _impersonation(user)
        if not self.target.server.startswith("https://"):  # kubectl sends no credentials in the clear
            return RequestAuth(_checked(headers), b"", None)
        pair, grant = client_pair_of(user), await self._grant(user)
        if grant.client_key_data:
            pair = f"{grant.client_certificate_data}\n{grant.client_key_data}".encode()
        if grant.token:
            headers.append(("Authorization", f"Bearer {grant.token}"))
        elif user.username or user.password:
            basic = base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
            headers.append(("Authorization", f"Basic {basic}"))
        if self._login and self._login.client_pair == pair:
            tls = self._login.tls  # the same context keeps the open connections
        else:
            tls = tls_context(self._authority, pair, verify=not self.target.cluster_entry.insecure_skip_tls_verify)
        expires = grant.expiration_timestamp.timestamp() if grant.expiration_timestamp else float("inf")
        return RequestAuth(_checked(headers), pair, tls, expires)

    async def _grant(self, user: User) -> Grant:
        if _asks_elsewhere(user) and user.plugin:
            return await run_plugin(user.plugin, self.target.cluster_entry, self._gate)
        if _asks_elsewhere(user) and user.auth_provider:
            if user.auth_provider.name == "oidc":
                return await oidc_grant(user.auth_provider.config, self.target, self._gate)
            summary = f"No login: like kubectl, shiftwright has no auth-provider {user.auth_provider.name}"
            raise LoginExpired(self.target.server, summary, "Get a kubeconfig that uses an exec plugin.")
        if user.token_file and (not user.token or Path(user.token_file).is_file()):
            if (
                token := read_file_or_data("tokenFile", user.token_file).decode("utf-8", "replace").strip()
                or user.token
            ):
                return Grant(token)
            raise BadInput(user.token_file, f"The token file {user.token_file} is empty", "Log in again.")
        return Grant(user.token)

    @cached_property
    def _authority(self) -> bytes:
        return authority_of(self.target.cluster_entry)

    def _stamps(self) -> object:
        user = self.target.user_entry
        named = map(Path, filter(None, (user.token_file, user.client_certificate, user.client_key)))
        return [_stamp(path) for path in (*self.target.files, *named)]


def _asks_elsewhere(user: User) -> bool:
    """Whether a plugin or a provider gives the login. One that is written down comes first."""
    if user.token or user.token_file or user.username:
        return False
    return bool(user.auth_provider or (user.plugin and not user.has_certificate))


def _impersonation(user: User) -> list[tuple[str, str]]:
    headers = [("Impersonate-User", user.as_user), ("Impersonate-Uid", user.as_uid)]
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return [(name, value) for name, value in headers if value]


def _checked(headers: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    for name, value in headers:
        if not value.isprintable():
            summary = f"The login's {name} value holds a line break or another control character"
            raise BadInput("kubeconfig", summary, "Correct the kubeconfig, or log in again.")
    return tuple(headers)


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
