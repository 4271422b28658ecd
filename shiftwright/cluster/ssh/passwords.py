"""Trying passwords.

A mistyped password, sent to fifty hosts at once, locks the account everywhere.

So a password goes to one host first, and one that was refused is never sent again.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from shiftwright.cluster.answers import Answers, NeedsAnswer, Question
from shiftwright.cluster.ssh.failures import HOST_LOGIN_REFUSED, SUDO_REFUSED, HostFailure, Unanswered

T = TypeVar("T")


class WrongPassword(Exception):
    pass


@dataclass(frozen=True)
class Account:
    """Where a password is wanted. `given` is the inventory's."""

    purpose: Literal["ssh", "sudo"]
    user: str
    host: str
    given: str | None = field(default=None, repr=False)


@dataclass
class _Record:
    """How one password of one user has fared."""

    proven: bool = False
    refused_by: set[str] = field(default_factory=set)
    first_try: asyncio.Lock = field(default_factory=asyncio.Lock)

    def is_out(self, host: str) -> bool:
        return host in self.refused_by or (bool(self.refused_by) and not self.proven)


class Passwords:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._records: defaultdict[tuple[str, str, str], _Record] = defaultdict(_Record)

    def at_hand(self, account: Account) -> bool:
        """Whether there is a password to try without asking."""
        return self._usable(account) is not None

    async def use(self, account: Account, attempt: Callable[[str], Awaitable[T]]) -> T:
        """Call `attempt`, which may raise WrongPassword, until a password works or there is no new one."""
        while True:
            password = self._usable(account) or await self._ask(account)
            record = self._record(account, password)
            async with nullcontext() if record.proven else record.first_try:
                if not record.proven and not record.is_out(account.host):
                    try:
                        result = await attempt(password)
                    except WrongPassword:
                        self.refuse(account, password)
                        continue
                    record.proven = True
                    return result
            if not record.is_out(account.host):
                try:
                    return await attempt(password)
                except WrongPassword:
                    self.refuse(account, password)

    def refuse(self, account: Account, password: str) -> None:
        self._record(account, password).refused_by.add(account.host)

    def failure(self, account: Account) -> HostFailure:
        """Why there is no password to go on with."""
        refusers = self._refusers(account)
        what = "sudo" if account.purpose == "sudo" else "SSH"
        summary = f"{what} on {account.host} needs the password of {account.user}"
        fix = "Run shiftwright on a terminal, where it can ask, or log in with a key that the host accepts."
        if account.purpose == "sudo":
            fix = "Run shiftwright on a terminal, where it can ask, or set ansible_become_password in the inventory."
        if refusers:
            summary = f"{what} refused the password of {account.user}, so it is not tried on {account.host} again"
        id = SUDO_REFUSED if account.purpose == "sudo" else HOST_LOGIN_REFUSED
        return HostFailure(id, account.host, summary, fix, [f"Refused by {host}" for host in refusers])

    def _record(self, account: Account, password: str) -> _Record:
        return self._records[account.purpose, account.user, password]

    def _refusers(self, account: Account) -> list[str]:
        own = (record for key, record in self._records.items() if key[:2] == (account.purpose, account.user))
        return sorted({host for record in own if record.is_out(account.host) for host in record.refused_by})

    def _usable(self, account: Account) -> str | None:
        shared, own = _keys(account)
        candidates = (self._answers.known.get(own), account.given, self._answers.known.get(shared))
        return next((one for one in candidates if one and not self._record(account, one).is_out(account.host)), None)

    async def _ask(self, account: Account) -> str:
        shared, own = _keys(account)
        # Where the usual password works on other hosts, this host gets a question of its own.
        usual = self._answers.known.get(shared)
        key = own if usual and self._record(account, usual).proven else shared
        if key in self._answers.known:
            self._answers.forget(key)
        prompt = f"{'sudo' if account.purpose == 'sudo' else 'SSH'} password for {account.user} on {account.host}"
        if refusers := self._refusers(account):
            prompt += f" (the last one was refused by {refusers[0]})"
        question = Question(key, prompt, secret=True)
        try:
            password = await self._answers.get(question)
        except NeedsAnswer:
            raise Unanswered(question, self.failure(account).finding) from None
        if not password or self._record(account, password).is_out(account.host):
            raise self.failure(account)
        return password


def _keys(account: Account) -> tuple[str, str]:
    shared = f"{account.purpose}-password:{account.user}"
    return shared, f"{shared}@{account.host}"
