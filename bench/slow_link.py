"""A TCP proxy on loopback that delays and paces what it passes on, as a distant link would."""

import asyncio
import threading
import time
from contextlib import contextmanager, suppress

SLOW = 0.08, 20  # seconds of round trip, and Mbit/s
_CHUNK = 2**14


class _Direction:
    """One way of the link, which all connections share."""

    def __init__(self, delay, bytes_per_second):
        self._delay, self._rate, self._free_at = delay, bytes_per_second, 0

    async def carry(self, reader, writer):
        """A connection reads on only when its last chunk has left, so that several take turns."""
        loop = asyncio.get_running_loop()
        with suppress(ConnectionError):
            while chunk := await reader.read(_CHUNK):
                self._free_at = max(self._free_at, time.monotonic()) + len(chunk) / self._rate
                loop.call_at(self._free_at + self._delay, lambda sent=chunk: writer.is_closing() or writer.write(sent))
                await asyncio.sleep(self._free_at - time.monotonic() - _CHUNK / self._rate)
        await asyncio.sleep(self._free_at + self._delay + 0.001 - time.monotonic())
        writer.close()


@contextmanager
def slow_link(plane, round_trip, megabits):
    """Yield the environment in which a client reaches the API server through the link."""
    up, down = (_Direction(round_trip / 2, megabits * 1e6 / 8) for _ in range(2))

    async def connect(reader, writer):
        await asyncio.sleep(round_trip)  # TCP's handshake
        answers, requests = await asyncio.open_connection("127.0.0.1", plane.port)
        await asyncio.gather(up.carry(reader, requests), down.carry(answers, writer))

    async def serve():
        async with server:
            await asyncio.to_thread(over.wait)

    over = threading.Event()
    with asyncio.Runner() as runner:
        server = runner.run(asyncio.start_server(connect, "127.0.0.1", 0))
        address = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        kubeconfig = plane.folder / "slow.kubeconfig"
        kubeconfig.write_text(plane.kubeconfig().read_text("utf-8").replace(plane.server, address), "utf-8")
        runner.get_loop().set_exception_handler(lambda *_: None)  # connections are cancelled at the end
        thread = threading.Thread(target=runner.get_loop().run_until_complete, args=[serve()])
        thread.start()
        try:
            yield {"KUBECONFIG": str(kubeconfig)}
        finally:
            over.set()
            thread.join()
