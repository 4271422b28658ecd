"""The administrator's own requests, straight to the real servers. They take milliseconds, where kubectl takes long."""

import ssl
from base64 import b64encode

import aiohttp


class Admin:
    """Use it with `async with`."""

    def __init__(self, plane):
        self.plane = plane

    async def __aenter__(self):
        trust = ssl.create_default_context(cafile=self.plane.folder / "ca.crt")
        self._client = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=trust))
        return self

    async def __aexit__(self, *_):
        await self._client.close()

    async def send(self, method, path, body=None, *, tolerating=()):
        """The answer, or None for a status that is tolerated."""
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": "Bearer admin-token", "Content-Type": f"application/{kind}"}
        async with self._client.request(method, self.plane.server + path, json=body, headers=headers) as response:
            if response.status in tolerating:
                return None
            assert response.ok, f"{method} {path}: {await response.text()}"
            return await response.json()

    async def items(self, path):
        return (await self.send("GET", path))["items"]

    async def compact(self):
        """Have etcd forget all of its history."""
        etcd = f"http://127.0.0.1:{self.plane.etcd_port}/v3/kv"
        mark = {"key": b64encode(b"compacted").decode()}
        async with self._client.post(f"{etcd}/put", json=mark, raise_for_status=True) as put:
            revision = (await put.json())["header"]["revision"]
        async with self._client.post(f"{etcd}/compaction", json={"revision": revision}, raise_for_status=True):
            pass
