"""Which proxy leads to a server, by the rules of Go's net/http."""

import os
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from shiftwright.model.finding import BadInput


def proxy_for(server: URL, proxy_url: str) -> URL | None:
    """The proxy to use, if any.

    The kubeconfig's proxy-url always applies; the environment's proxy never does to loopback.
    """
    if proxy_url:
        return _parsed(proxy_url, "The kubeconfig's proxy-url")
    variable = f"{server.scheme.upper()}_PROXY"
    host = (server.host or "").lower()
    address = _address(host)
    if not _setting(variable) or host == "localhost" or (address and address.is_loopback):
        return None
    if any(_exempts(entry.strip().lower(), host, server.port) for entry in _setting("NO_PROXY").split(",")):
        return None
    return _parsed(_setting(variable), variable)


def _setting(variable: str) -> str:
    return os.environ.get(variable) or os.environ.get(variable.lower(), "")


def _parsed(text: str, origin: str) -> URL:
    try:
        proxy = URL(text if "://" in text else f"http://{text}")
        if proxy.host and proxy.scheme in ("http", "https", "socks5", "socks5h"):
            return proxy
    except ValueError:
        pass
    raise BadInput("proxy", f"{origin} is not a proxy's address", "Write it like http://HOST:PORT.")


def _exempts(entry: str, host: str, port: int | None) -> bool:
    address = _address(host)
    if entry == "*":
        return True
    if "/" in entry:
        try:
            return address is not None and address in ip_network(entry, strict=False)
        except ValueError:
            return False
    name, colon, only_port = entry.rpartition(":")
    if not colon or _address(entry):
        name, only_port = entry, ""
    if not name or only_port not in ("", str(port)):
        return False
    if address:
        return address == _address(name.strip("[]"))
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return host == name or host.endswith(f".{name}")


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
