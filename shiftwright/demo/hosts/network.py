"""What a host knows of its own network, and of the hosts around it."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from shiftwright.demo.hosts.host import Host
from shiftwright.demo.hosts.reply import Reply

NO_SUCH_NAME, CONNECTION_REFUSED = 6, 7


def readiness(host: Host) -> Reply:
    facts = {"name": host.name, "full": host.name, "memory": 16266528, "address": host.address, "device": "eth0"}
    return Reply("".join(f"{key} {value}\n" for key, value in facts.items()) + "manager active\nend\n")


def resolve(hosts: Iterable[Host], name: str) -> Reply:
    host = _named(hosts, name)
    return Reply(f"{host.address} {host.name}\n" if host else "")


def health(asker: Host, hosts: Iterable[Host], url: str) -> Reply:
    """As curl prints it when told to add the status code."""
    address = urlsplit(url)
    host = asker if address.hostname in ("localhost", "127.0.0.1") else _named(hosts, address.hostname)
    if host is None:
        return Reply("\n000", f"curl: (6) Could not resolve host: {address.hostname}\n", NO_SUCH_NAME)
    if not any(address.netloc.endswith(f":{unit.port}") and unit.state == "active" for unit in host.units.values()):
        return Reply("\n000", f"curl: (7) Failed connect to {address.netloc}; Connection refused\n", CONNECTION_REFUSED)
    return Reply('{"health": "true"}\n200' if address.path == "/health" else "ok\n200")


def _named(hosts: Iterable[Host], name: str | None) -> Host | None:
    return next((host for host in hosts if name in (host.name, host.address)), None)
