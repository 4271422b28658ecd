"""An SSH server for each host, on a loopback port of its own, and the client's files that lead to them."""

import asyncio
import shlex
import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

import asyncssh

from shiftwright.demo.controllers.world import World
from shiftwright.demo.credentials import LOOPBACK, write_private
from shiftwright.demo.hosts.commands import Call, answer
from shiftwright.demo.hosts.fleet import MASTER, Fleet
from shiftwright.demo.hosts.reply import Reply, unplayed
from shiftwright.demo.objects import labels_of, name_of

KEY_ALIAS = "practice-host"


class Hosts:
    def __init__(self, world: World, ssh_config: Path, seconds_to_start: float) -> None:
        self._world, self._ssh_config, self._seconds_to_start = world, ssh_config, seconds_to_start
        self._fleet = Fleet(world)
        self._host_key, self._user_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
        self._key_file, self._known_hosts = ssh_config.with_name("ssh_key"), ssh_config.with_name("known_hosts")
        self._listeners: dict[str, asyncssh.SSHAcceptor] = {}
        self._nowhere = socket.socket()  # bound and not listening: where every other name is refused

    async def start(self) -> None:
        self._nowhere.bind((LOOPBACK, 0))
        write_private(self._key_file, self._user_key.export_private_key())
        write_private(self._known_hosts, f"{KEY_ALIAS} ".encode() + self._host_key.export_public_key())
        await self._match_nodes()

    async def follow_nodes(self) -> None:
        store = self._world.store
        while True:
            version = store.version
            await self._match_nodes()
            await store.changed_since(version)

    def close(self) -> None:
        self._nowhere.close()
        for listener in self._listeners.values():
            listener.close()

    def inventory(self) -> str:
        nodes = self._world.store.all("nodes")
        masters = [node for node in nodes if MASTER in labels_of(node)]
        text: str = self._world.scenario.hosts["inventory"]
        for placeholder, members in {"MASTER_NAMES": masters, "NODE_NAMES": nodes}.items():
            text = text.replace(placeholder, "\n".join(map(name_of, members)))
        return text

    async def _match_nodes(self) -> None:
        self._fleet.match_nodes()
        names = self._fleet.hosts.keys()
        if names == self._listeners.keys():
            return
        for name in self._listeners.keys() - names:
            self._listeners.pop(name).close()
        for name in sorted(names - self._listeners.keys()):
            self._listeners[name] = await asyncssh.listen(
                LOOPBACK,
                0,
                config=None,
                server_host_keys=[self._host_key],
                authorized_client_keys=asyncssh.import_authorized_keys(self._user_key.export_public_key().decode()),
                process_factory=partial(self._serve, name),
                encoding=None,
                allow_pty=False,
                agent_forwarding=False,
                gss_host=None,
            )
        draft = self._ssh_config.with_suffix(".new")
        write_private(draft, self._client_settings().encode())
        draft.replace(self._ssh_config)

    async def _serve(self, name: str, process: asyncssh.SSHServerProcess[bytes]) -> None:
        def write(text: str) -> None:
            process.stdout.write(text.encode("utf-8", "surrogateescape"))

        if not (host := self._fleet.hosts.get(name)):  # a connection can outlast its host
            process.channel.get_connection().abort()
            return
        call = Call(host, self._fleet, process.stdin.read, write, self._seconds_to_start)
        answering = asyncio.create_task(_reply_to(call, process.command))
        closing = asyncio.create_task(process.wait_closed())
        await asyncio.wait([answering, closing], return_when=asyncio.FIRST_COMPLETED)
        closing.cancel()
        if not answering.cancel():
            with suppress(OSError, asyncssh.Error):
                reply = answering.result()
                write(reply.stdout)
                process.stderr.write(reply.stderr.encode())
                process.exit(reply.status)

    def _client_settings(self) -> str:
        ports = "".join(f"Host {name}\n  Port {listener.get_port()}\n" for name, listener in self._listeners.items())
        shared = {
            "HostName": LOOPBACK,
            "Port": self._nowhere.getsockname()[1],
            "User": self._world.scenario.hosts["user"],
            "IdentityFile": f'"{self._key_file}"',
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "HostKeyAlias": KEY_ALIAS,
            "UserKnownHostsFile": f'"{self._known_hosts}"',
            "StrictHostKeyChecking": "yes",
        }
        return f"{ports}Host *\n" + "".join(f"  {keyword} {value}\n" for keyword, value in shared.items())


async def _reply_to(call: Call, command: str | None) -> Reply:
    try:
        argv = shlex.split(command or "a-login-shell")
    except ValueError:
        return unplayed([command or ""])
    return await answer(call, argv)
