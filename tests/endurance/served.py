"""Stand-ins for Thanos behind its Route and for a kubelet: HTTPS on a port of loopback that outlasts a restart."""

import asyncio
import ssl
from collections import deque

import trustme
from aiohttp import web

from tests.lab.control_plane import free_port

INGRESS_CA = trustme.CA()


class Served:
    """Use it with `async with`. A subclass has `answer`, in place of which `fault` answers while it is set."""

    def __init__(self):
        self.port, self.fault = free_port(), None

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def start(self, signer=INGRESS_CA):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        signer.issue_cert("127.0.0.1").configure_cert(tls)
        server = web.Server(lambda request: (self.fault or self.answer)(request), handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, ssl_context=tls).start()

    async def stop(self):
        await self._runner.cleanup()


class Thanos(Served):
    firing = ()  # the labels of each alert

    async def answer(self, request):
        alerts = [{"labels": labels, "state": "firing"} for labels in self.firing]
        return web.json_response({"status": "success", "data": {"alerts": alerts}})


class Kubelet(Served):
    """Every container has the same log, and every previous run the same last line."""

    def __init__(self):
        super().__init__()
        self.last_words, self._lines, self._followers = "", deque(maxlen=1000), set()

    def log(self, line):
        self._lines.append(line)
        for unsent in self._followers:
            unsent.put_nowait(line)

    async def answer(self, request):
        if request.query.get("previous") == "true":
            return web.Response(text=f"{self.last_words}\n")
        end = "".join(f"{line}\n" for line in list(self._lines)[-int(request.query["tailLines"]) :])
        if request.query.get("follow") != "true":
            return web.Response(text=end)
        self._followers.add(unsent := asyncio.Queue())
        try:
            await (response := web.StreamResponse()).prepare(request)
            await response.write(end.encode())
            while True:
                await response.write(f"{await unsent.get()}\n".encode())
        finally:
            self._followers.remove(unsent)
