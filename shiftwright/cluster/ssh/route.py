"""How to reach one host: the inventory's settings first, then those of ssh_config, as under Ansible."""

import getopt
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from shiftwright.cluster.gate import Gate
from shiftwright.cluster.ssh.config import HOP, Config
from shiftwright.cluster.ssh.failures import BadSettings
from shiftwright.inventory.model import Login

_DEFAULT_KEYS = tuple(f"~/.ssh/id_{kind}" for kind in ("ed25519", "ecdsa", "rsa", "dsa"))
_USER_KNOWN_HOSTS = ("~/.ssh/known_hosts", "~/.ssh/known_hosts2")
_SYSTEM_KNOWN_HOSTS = ("/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")
_SSH_OPTIONS = "1246ab:c:e:fgi:kl:m:no:p:qstvxAB:CD:E:F:GI:J:KL:MNO:P:Q:R:S:TVw:W:XYy"
_KEYWORD_OF = {"-i": "identityfile", "-l": "user", "-p": "port", "-J": "proxyjump", "-c": "ciphers", "-m": "macs"}
_MOST_HOPS = 8
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Destination:
    """What is known of a host before ssh_config is read."""

    name: str
    login: Login
    node_address: str | None = None  # for a host known only as a Node, whose name may not resolve here
    usual_user: str | None = None  # if nothing names another


@dataclass(frozen=True)
class Route:
    name: str
    hostname: str
    port: int
    user: str
    key_files: tuple[Path, ...]
    certificate_files: tuple[Path, ...]
    identities_only: bool
    agent: str | None
    methods: tuple[str, ...]
    may_ask: bool
    known_hosts: tuple[Path, ...]
    remember_in: Path | None  # where an accepted host key is written
    host_key_alias: str | None
    strict: bool  # an unknown key is refused without asking
    algorithms: tuple[tuple[str, str], ...]
    family: str
    bind_address: str | None
    seconds: int
    jump: "Route | None" = None
    proxy_command: str | None = field(default=None, repr=False)
    other_hostname: str | None = None  # used instead when only it is in known_hosts
    password: str | None = field(default=None, repr=False)

    @property
    def address(self) -> str:
        return f"{self.user}@{self.hostname} port {self.port}" + (f" through {self.jump.name}" if self.jump else "")


def route_to(destination: Destination, ssh_config: Path | None, gate: Gate) -> Route:
    """Work out the route. This blocks, since ssh_config can run commands and look names up."""
    return _route(destination, ssh_config, gate, 0)


def _route(destination: Destination, ssh_config: Path | None, gate: Gate, hops: int) -> Route:
    login, name = destination.login, destination.name
    if unusable := [what for what in login.unknown if what in ("address", "port", "user")]:
        summary = f"The inventory gives the {unusable[0]} of {name} in a form that only Ansible can work out"
        raise BadSettings(name, summary, "Give it as a plain value, or leave it to ssh_config.")
    config = Config([login.address, *filter(None, [destination.node_address])], gate)
    for keyword, value in (("port", login.port), ("user", login.user), ("identityfile", login.key_file)):
        if value:
            config.set(keyword, str(value))
    ssh_config = _take_arguments(config, login, name) or ssh_config
    config.read(ssh_config)
    if destination.usual_user:
        config.set("user", destination.usual_user)
    by_address = destination.node_address and config.hostname == login.address.lower()
    if not 0 < config.number("port", 22) < 65536:
        raise BadSettings(name, f"{config.word('port')} is not a port", "Correct it in ssh_config or the inventory.")
    users_files = _paths(config, "userknownhostsfile", _USER_KNOWN_HOSTS)
    proxy_command = config.word("proxycommand", "none")
    return Route(
        name=name,
        hostname=str(destination.node_address) if by_address else config.hostname,
        other_hostname=login.address if by_address else None,
        port=config.number("port", 22),
        user=config.user,
        password=login.password,
        key_files=_paths(config, "identityfile", _DEFAULT_KEYS),
        certificate_files=_paths(config, "certificatefile", ()),
        identities_only=config.is_on("identitiesonly", False),
        agent=_agent(config),
        methods=_methods(config),
        may_ask=not config.is_on("batchmode", False),
        known_hosts=users_files + _paths(config, "globalknownhostsfile", _SYSTEM_KNOWN_HOSTS),
        remember_in=next(iter(users_files), None),
        host_key_alias=config.word("hostkeyalias").lower() or None,
        strict=config.is_on("stricthostkeychecking", False),
        algorithms=tuple((key, config.word(key)) for key in ("kexalgorithms", "ciphers", "macs") if config.word(key)),
        family=config.word("addressfamily", "any").lower(),
        bind_address=config.word("bindaddress") or None,
        seconds=_seconds(config.word("connecttimeout")) or _CONNECT_SECONDS,
        jump=_jump(config.expand(config.word("proxyjump", "none")), name, ssh_config, gate, hops),
        proxy_command=None if proxy_command.lower() == "none" else config.command(proxy_command),
    )


def _take_arguments(config: Config, login: Login, name: str) -> Path | None:
    """Apply the inventory's words for ssh, and return the file of their -F."""
    try:
        given, _ = getopt.gnu_getopt(list(login.ssh_args), _SSH_OPTIONS)
    except getopt.GetoptError as error:
        summary = f"The inventory's SSH arguments for {name} are not ones that ssh takes: {error}"
        raise BadSettings(name, summary, "Correct ansible_ssh_common_args or ansible_ssh_extra_args.") from None
    for option, value in given:
        if option == "-o":
            config.set_line(value)
        elif option in _KEYWORD_OF:
            config.set(_KEYWORD_OF[option], value)
    return next((config.path(value) for option, value in reversed(given) if option == "-F"), None)


def _jump(hops_text: str, name: str, ssh_config: Path | None, gate: Gate, hops: int) -> Route | None:
    if hops_text.lower() == "none":
        return None
    earlier, _, last = hops_text.rpartition(",")
    if hops >= _MOST_HOPS or not (hop := HOP.fullmatch(last)):
        why = "is a loop" if hops >= _MOST_HOPS else "is not [USER@]HOST[:PORT]"
        raise BadSettings(name, f"ProxyJump {hops_text} {why}", "Correct it. A jump host needs `ProxyJump none`.")
    host, port = hop["v6"] or hop["host"], int(hop["port"] or 0)
    login = Login(host, port, hop["user"], ssh_args=("-J", earlier) if earlier else ())
    return _route(Destination(host, login), ssh_config, gate, hops + 1)


def _paths(config: Config, keyword: str, defaults: tuple[str, ...]) -> tuple[Path, ...]:
    return tuple(config.path(word) for word in config.words(keyword) or defaults if word.lower() != "none")


def _agent(config: Config) -> str | None:
    named = config.word("identityagent", "SSH_AUTH_SOCK")
    if re.fullmatch(r"SSH_AUTH_SOCK|\$\w+", named):
        return os.environ.get(named.removeprefix("$")) or None
    return None if named.lower() == "none" else str(config.path(named))


def _methods(config: Config) -> tuple[str, ...]:
    allowed = {
        "publickey": config.word("pubkeyauthentication", "yes").lower() not in ("no", "false"),
        "password": config.is_on("passwordauthentication", True),
        "keyboard-interactive": config.is_on("kbdinteractiveauthentication", True),
    }
    preferred = config.word("preferredauthentications", ",".join(allowed)).split(",")
    return tuple(method for method in allowed if allowed[method] and method in preferred)


def _seconds(time: str) -> int:
    """A time as in sshd_config(5): `90`, `1m30s`."""
    units = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
    return sum(int(number) * units[unit] for number, unit in re.findall("([0-9]{1,6})([smhdw]?)", time.lower()))
