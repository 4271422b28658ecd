"""Logging in: handshakes, with the operator's answers in between, where no server is kept waiting."""

import asyncio
import random
from contextlib import suppress
from dataclasses import replace

from asyncssh import SSHClientConnection

from shiftwright.cluster.answers import Answers, NeedsAnswer
from shiftwright.cluster.gate import Gate
from shiftwright.cluster.ssh.failures import HOST_KEY_CHANGED, HOST_LOGIN_REFUSED, HostFailure
from shiftwright.cluster.ssh.handshake import Denied, Dropped, Handshake, Untrusted
from shiftwright.cluster.ssh.host_keys import HostKeys, rejected
from shiftwright.cluster.ssh.keyring import Keyring, Offer
from shiftwright.cluster.ssh.passwords import Account, Passwords, WrongPassword
from shiftwright.cluster.ssh.route import Route

_PAUSES_AFTER_DROP = (0.3, 0.8, 2)
_PROXIED_AT_ONCE = 8  # below the usual MaxStartups of whatever the ProxyCommands log in to
_LONGEST_TURN = 2


class Logins:
    """What all connections of a process share: trusted host keys, open keys, and passwords."""

    def __init__(self, gate: Gate, answers: Answers) -> None:
        self.answers = answers
        self.passwords = Passwords(answers)
        self._host_keys = HostKeys(gate, answers)
        self._keyring = Keyring(answers)
        self._proxied = asyncio.Semaphore(_PROXIED_AT_ONCE)

    async def connect(self, route: Route, tunnel: SSHClientConnection | None) -> SSHClientConnection:
        route = await self._host_keys.under_known_name(route)
        try:
            with suppress(Untrusted):
                return await self._authenticate(route, tunnel, first=True)
            return await self._authenticate(route, tunnel, first=False)
        except Untrusted:
            raise rejected(route, "it differs from one connection to the next") from None

    async def _authenticate(self, route: Route, tunnel: SSHClientConnection | None, first: bool) -> SSHClientConnection:
        async with self._keyring.offer(route) as offer:
            try:
                return await self._try(route, tunnel, offer)
            except Untrusted as untrusted:
                if first:
                    await self._host_keys.settle(route, untrusted.key)
                raise
            except Denied as denied:
                return await self._with_secrets(route, tunnel, offer, denied)

    async def _with_secrets(
        self, route: Route, tunnel: SSHClientConnection | None, offer: Offer, denied: Denied
    ) -> SSHClientConnection:
        account = Account("ssh", route.user, route.name, route.password)
        has_password = denied.wants_password and self.passwords.at_hand(account)
        locked: NeedsAnswer | None = None
        for path in offer.locked if route.may_ask and not has_password else ():
            try:
                await self._keyring.unlock(path)
                async with self._keyring.offer(route) as unlocked:
                    return await self._try(route, tunnel, unlocked)
            except NeedsAnswer as unanswered:
                locked = locked or unanswered
            except Denied as again:
                denied = again

        async def with_password(password: str) -> SSHClientConnection:
            try:
                async with self._keyring.offer(route) as keys:  # a server can want both
                    return await self._try(route, tunnel, keys, password)
            except Denied:
                raise WrongPassword from None

        if has_password or (denied.wants_password and route.may_ask):
            try:
                return await self.passwords.use(account, with_password)
            except NeedsAnswer as unanswered:
                raise locked or unanswered from None
        summary = f"{route.name} refused the login as {route.user}"
        fix = "Check the user and the key, in the inventory (ansible_user, ansible_ssh_private_key_file) or ssh_config."
        evidence = [f"Tried {route.address}", *(offer.notes or ["No key was found"]), denied.reason]
        raise locked or HostFailure(HOST_LOGIN_REFUSED, route.name, summary, fix, evidence)

    async def _try(
        self, route: Route, tunnel: SSHClientConnection | None, offer: Offer, password: str | None = None
    ) -> SSHClientConnection:
        trust, pauses = await self._host_keys.trust(route), list(_PAUSES_AFTER_DROP)
        while True:
            if route.proxy_command:
                await self._wait_for_turn()
            try:
                return await Handshake(route, self.answers, password).connect(trust, offer.pairs, tunnel)
            except Dropped:
                if not pauses:
                    raise
                await asyncio.sleep(pauses.pop(0) * random.uniform(0.5, 1.5))
            except HostFailure as failure:
                if failure.finding.id != HOST_KEY_CHANGED or not trust.authorities:
                    raise
                trust = replace(trust, authorities=())  # like ssh, go on from a bad certificate to the plain key

    async def _wait_for_turn(self) -> None:
        """Limit how many ProxyCommands start at once.

        A turn ends by the clock, so that dead hosts cannot keep all of them.
        """
        await self._proxied.acquire()
        asyncio.get_running_loop().call_later(_LONGEST_TURN, self._proxied.release)
