"""Becoming root on one host. What sudo wants there is found out once per connection."""

import asyncio
from dataclasses import replace

from asyncssh import SSHClientConnection

from shiftwright.cluster.ssh import shell
from shiftwright.cluster.ssh.connection import HostConnection
from shiftwright.cluster.ssh.failures import SUDO_REFUSED, HostFailure
from shiftwright.cluster.ssh.passwords import Account, Passwords
from shiftwright.cluster.ssh.shell import ExecMode, NotStarted
from shiftwright.inventory.model import Login
from shiftwright.model.finding import Problem

_TRIAL_SECONDS = 30


class Sudo:
    def __init__(self, link: HostConnection, login: Login, passwords: Passwords) -> None:
        self._link, self._login, self._passwords = link, login, passwords
        self._turn = asyncio.Lock()
        self._found_on: SSHClientConnection | None = None
        self._found: ExecMode | HostFailure = ExecMode()
        self._wants_password = False

    async def mode(self) -> ExecMode:
        """The way to root, for which the operator may be asked."""
        await self._find_out()
        async with self._turn:
            if self._wants_password and isinstance(self._found, ExecMode):
                try:
                    self._found = await self._passwords.use(self._account, self._try_password)
                except NotStarted as refusal:
                    self._found = self._refused(*refusal.output)
                self._wants_password = False
        if isinstance(self._found, HostFailure):
            raise self._found.with_traceback(None)
        return self._found

    async def mode_without_asking(self) -> ExecMode | None:
        await self._find_out()
        if self._wants_password and not self._passwords.at_hand(self._account):
            return None
        try:
            return await self.mode()
        except Problem as problem:
            if problem.finding.id != SUDO_REFUSED:
                raise
            return None

    def password_refused(self, mode: ExecMode) -> HostFailure:
        """Take note that a password which used to work no longer does."""
        self._passwords.refuse(self._account, mode.password or "")
        self._wants_password = True
        return self._passwords.failure(self._account)

    @property
    def _account(self) -> Account:
        return Account("sudo", self._link.route.user, self._link.name, self._login.become_password)

    async def _find_out(self) -> None:
        connection = await self._link.connection()
        if self._found_on is not connection:
            async with self._turn:
                if self._found_on is not connection:
                    self._found, self._wants_password = await self._what_sudo_wants()
                    self._found_on = connection

    async def _what_sudo_wants(self) -> tuple[ExecMode | HostFailure, bool]:
        if self._link.route.user == "root":
            return ExecMode(), False
        if self._login.become is False:
            return self._refused("the inventory sets ansible_become=false"), False
        if self._login.become_method not in (None, "sudo", "ansible.builtin.sudo"):
            return self._refused(f"the inventory asks for {self._login.become_method}, and only sudo is known"), False
        mode = ExecMode(sudo=True)
        while True:
            try:
                await shell.run(self._link, mode, ["true"], b"", _TRIAL_SECONDS)
            except NotStarted as refusal:
                said = refusal.output
                if not mode.tty and any("must have a tty" in line for line in said):
                    mode = replace(mode, tty=True)
                    continue
                if any("password is required" in line or "authentication is required" in line for line in said):
                    return mode, True
                return self._refused(*said), False
            return mode, False

    async def _try_password(self, password: str) -> ExecMode:
        assert isinstance(self._found, ExecMode)
        mode = replace(self._found, password=password)
        await shell.run(self._link, mode, ["true"], b"", _TRIAL_SECONDS)
        return mode

    def _refused(self, *said: str) -> HostFailure:
        host, user = self._link.name, self._link.route.user
        summary = f"{user} cannot become root on {host}" + (f": {said[0]}" if said else "")
        fix = "Log in as root, or as a user whom sudo lets run any command, as Ansible needs too."
        return HostFailure(SUDO_REFUSED, host, summary, fix, said[1:])
