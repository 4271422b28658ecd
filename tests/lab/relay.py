"""A proxy on loopback in front of the real API server, which misbehaves on request. It runs in the test's loop."""

import asyncio
import ssl

import aiohttp
from aiohttp import web
from yarl import URL


def status(code, message="", headers=None):
    """An API server's refusal."""
    body = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message}
    return web.json_response(body, status=code, headers=headers)


class Relay:
    """Use it with `async with`. Set `fault` to a coroutine function that answers a request, or returns None."""

    def __init__(self, plane, certificate=None):
        self.plane = plane
        self.certificate = certificate or plane.ca.issue_cert("127.0.0.1")
        self.fault = None
        self.requests = []
        self.speaking = asyncio.Event()  # clear it, and every connection stays open but silent
        self.speaking.set()
        self._transports = set()

    async def __aenter__(self):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.certificate.configure_cert(tls)
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.plane.ca.configure_trust(trust)
        self._client = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=trust, limit=0))
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start()
        self.server = f"https://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        self.cut()
        await self._runner.cleanup()
        await self._client.close()

    def cut(self):
        """Break every open connection."""
        while self._transports:
            self._transports.pop().abort()

    async def forward(self, request):
        """The real server's response."""
        headers = [(k, v) for k, v in request.headers.items() if k.startswith(("Auth", "Content-Type", "Impersonate"))]
        url = URL(self.plane.server + request.raw_path, encoded=True)
        return await self._client.request(request.method, url, headers=headers, data=await request.read() or None)

    async def _handle(self, request):
        self.requests.append(request)
        self._transports.add(request.transport)
        await self.speaking.wait()
        if self.fault and (answer := await self.fault(request)) is not None:
            return answer
        async with await self.forward(request) as real:
            answer = web.StreamResponse(status=real.status, headers={"Content-Type": real.content_type})
            await answer.prepare(request)
            async for chunk in real.content.iter_any():
                await self.speaking.wait()
                await answer.write(chunk)
            await self.speaking.wait()
            return answer
