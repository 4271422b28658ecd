"""Reaching the API server through a SOCKS proxy, such as `ssh -D` makes."""

from typing import Any, Self

from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from yarl import URL


class SocksConnector(ProxyConnector):
    """A connector through a SOCKS proxy that fails with the errors of an ordinary connection."""

    @classmethod
    def through(cls, proxy: URL) -> Self:
        # As in Go, it is the proxy that resolves the server's name.
        return cls(
            proxy.host or "", proxy.port or 1080, username=proxy.user, password=proxy.password, rdns=True, limit=0
        )

    async def connect(self, *arguments: Any, **options: Any) -> Any:
        try:
            return await super().connect(*arguments, **options)
        except (ProxyConnectionError, ProxyError, ProxyTimeoutError, EOFError) as error:
            raise ConnectionError(f"the SOCKS proxy failed ({error})") from None
