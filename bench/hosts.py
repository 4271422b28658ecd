"""The unit pane on 200 hosts, and on 200 with ten more that hang. The hosts are SSH servers in a second process."""

import asyncio
import multiprocessing
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from bench.terminal import Program
from tests.lab.played_hosts import HA_MASTER, NODE, PlayedHost, PlayedHosts

HOSTS, HANGING = 200, 10
IDLE_SECONDS = 90  # every host is polled at least once in this time


def measure():
    with _monitor(hanging=0) as program:
        shown = program.until(rf"{HOSTS} hosts · live(?! · \d)", 120)
        starting = program.cpu_seconds
        program.watch(5)
        written = program.bytes_written
        figures = {
            f"{HOSTS} hosts all shown (s)": shown,
            "CPU time until then (s)": starting,
            "CPU when idle (% of a core)": program.cpu_percent(IDLE_SECONDS),
            "To the terminal when idle (kB a minute)": (program.bytes_written - written) * 0.06 / IDLE_SECONDS,
            "Peak memory (MB)": program.peak_mb,
        }
    with _monitor(hanging=HANGING) as program:
        rest = rf"live · ({HANGING} connecting|{HANGING // 2} stale, {HANGING // 2} connecting)"
        return figures | {f"{HOSTS} hosts all shown while {HANGING} more hang (s)": program.until(rest, 120)}


@contextmanager
def _monitor(hanging):
    with tempfile.TemporaryDirectory() as folder:
        ready = multiprocessing.Event()
        servers = multiprocessing.Process(target=lambda: asyncio.run(_serve(Path(folder), hanging, ready)))
        servers.start()
        try:
            ready.wait(120)
            options = ["-i", f"{folder}/inventory", "-F", f"{folder}/ssh_config"]
            command = [sys.executable, "-m", "shiftwright", "monitor", "--pane", "units", *options]
            with Program(command, {"HOME": folder, "KUBECONFIG": "", "SSH_AUTH_SOCK": ""}) as program:
                yield program
        finally:
            servers.kill()
            servers.join()


async def _serve(folder, hanging, ready):
    """The hanging hosts come first, where they could hold up the most."""
    ways = ("at the greeting", "at commands")
    hosts = [PlayedHost(f"hung{number}.example.com", hangs=ways[number % 2]) for number in range(hanging)]
    hosts += [PlayedHost(f"host{number}.example.com", HA_MASTER if number < 3 else NODE) for number in range(HOSTS)]
    async with PlayedHosts(folder, hosts):
        ready.set()
        await asyncio.Event().wait()


if __name__ == "__main__":
    for what, figure in measure().items():
        print(f"{what}: {figure:.1f}")
