"""SSH servers on loopback, for when many hosts or odd ones are needed. They start no process.

They answer as systemd 219 does. played/show-219.txt was written after that release's source, not recorded from it.
"""

import asyncio
import json
import shlex
from contextlib import suppress
from pathlib import Path

import asyncssh

NODE = ("docker", "openvswitch", "dnsmasq", "atomic-openshift-node")
HA_MASTER = ("etcd", "atomic-openshift-master-api", "atomic-openshift-master-controllers", *NODE)

_SHOW = Path(__file__).with_name("played").joinpath("show-219.txt").read_text("utf-8")


def show_219(unit, **changed):
    """What `systemctl show` prints for a running unit, with some properties changed or added."""
    kept = [line for line in _SHOW.replace("UNIT", unit).splitlines() if line.partition("=")[0] not in changed]
    return "".join(f"{line}\n" for line in (*kept, *(f"{key}={value}" for key, value in changed.items())))


class PlayedHost:
    """`hangs` is None, "at the greeting" or "at commands". With a `password`, no key is accepted."""

    def __init__(self, name, units=NODE, *, password=None, hangs=None, **server_options):
        self.name, self.password, self.hangs, self.server_options = name, password, hangs, server_options
        self.units = {f"{unit}.service": show_219(f"{unit}.service") for unit in units}
        self.replies = {}  # by the name of a probe's script
        self.commands, self.passwords, self.logins = [], [], 0
        self.port, self.connections, self._followers = 0, [], set()
        self.awake = asyncio.Event()  # while it is cleared, commands wait
        self.awake.set()

    def change(self, unit, **properties):
        self.units[unit] = show_219(unit, **properties)
        for follower in self._followers:
            follower.stdout.write(_entry(unit))

    def drop_connections(self):
        self._followers.clear()
        for connection in self.connections:
            connection.abort()

    async def serve(self, process):
        words = shlex.split(process.command)
        argv = words[6:] if words[5] == "shiftwright-follow" else words[7:]
        self.commands.append(argv)
        with suppress(OSError, asyncssh.Error):
            if self.hangs:
                return await process.wait_closed()
            await self.awake.wait()
            process.stdout.write("shiftwright-begin\n")
            if "--follow" in argv:
                process.stdout.write(_entry("sshd.service"))
                self._followers.add(process)
                await process.wait_closed()
                return self._followers.discard(process)
            process.stdout.write(self._reply(argv))
            process.exit(0)
        return None

    def _reply(self, argv):
        if "list-unit-files" in argv:
            return "".join(f"{unit:<50} enabled \n" for unit in (*self.units, "systemd-journald.service"))
        if "show" in argv:
            return "\n".join(self.units[unit] for unit in argv[argv.index("--") + 1 :])
        return self.replies.get(argv[3], "") if argv[0] == "sh" else ""


class _Doorman(asyncssh.SSHServer):
    def __init__(self, host):
        self._host = host

    def connection_made(self, conn):
        self._host.connections.append(conn)

    def password_auth_supported(self):
        return self._host.password is not None

    def validate_password(self, username, password):
        self._host.passwords.append(password)
        return password == self._host.password

    def auth_completed(self):
        self._host.logins += 1


class PlayedHosts:
    """Use it with `async with`. Hosts that run etcd are the inventory's masters."""

    def __init__(self, folder, hosts):
        self.hosts = list(hosts)
        self.ssh_config, self.inventory = folder / "ssh_config", folder / "inventory"
        self.known_hosts, self.key = folder / "known_hosts", folder / "key"
        self.host_key, self._user_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
        self._servers = {}

    async def __aenter__(self):
        self._user_key.write_private_key(self.key)
        for host in self.hosts:
            await self.start_sshd(host)
        public = self.host_key.export_public_key().decode()
        self.known_hosts.write_text("".join(f"[127.0.0.1]:{host.port} {public}" for host in self.hosts), "utf-8")
        self.ssh_config.write_text(
            "".join(f"Host {host.name}\n  Port {host.port}\n" for host in self.hosts)
            + f'Host *\n  HostName 127.0.0.1\n  User root\n  IdentityFile "{self.key}"\n'
            + f'  UserKnownHostsFile "{self.known_hosts}"\n',
            "utf-8",
        )
        masters = "".join(f"{host.name}\n" for host in self.hosts if "etcd.service" in host.units)
        nodes = "".join(f"{host.name}\n" for host in self.hosts)
        groups = f"[OSEv3:children]\nmasters\netcd\nnodes\n[masters]\n{masters}[etcd]\n{masters}[nodes]\n{nodes}"
        self.inventory.write_text(groups, "utf-8")
        return self

    async def __aexit__(self, *_):
        for server in self._servers.values():
            server.close()

    async def start_sshd(self, host):
        self._servers[host] = await self._listen(host)
        host.port = self._servers[host].sockets[0].getsockname()[1]

    def stop_sshd(self, host):
        """With its sessions."""
        self._servers.pop(host).close()
        host.drop_connections()

    async def _listen(self, host):
        if host.hangs == "at the greeting":
            return await asyncio.get_running_loop().create_server(asyncio.Protocol, "127.0.0.1", 0)
        keys = asyncssh.import_authorized_keys(self._user_key.export_public_key().decode())
        options = {"server_host_keys": [self.host_key], "authorized_client_keys": None if host.password else keys}
        return await asyncssh.listen(
            "127.0.0.1",
            host.port,
            config=None,
            gss_host=None,
            server_factory=lambda: _Doorman(host),
            process_factory=host.serve,
            **options | host.server_options,
        )


def _entry(unit):
    return json.dumps({"__REALTIME_TIMESTAMP": "1520327644000000", "_PID": "1", "UNIT": unit, "MESSAGE": "news"}) + "\n"
