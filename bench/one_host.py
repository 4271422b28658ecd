"""How soon the unit pane tells of a killed unit and of a frozen host. The host is the emulated guest."""

import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

from bench.terminal import Program
from tests.lab.guest import NODE, Guest

TRIALS = 5
_UP = r"(?s)1 host · live.*atomic-openshift-node +active"


def main():
    kept = os.environ.get("SHIFTWRIGHT_GUEST")
    with (
        tempfile.TemporaryDirectory() as folder,
        nullcontext(Guest.running_in(kept)) if kept else Guest(folder) as guest,
    ):
        guest.reset()
        guest.start(*NODE)
        options = ["-i", guest.inventory(), "-F", guest.ssh_config]
        command = [sys.executable, "-m", "shiftwright", "monitor", "--pane", "units", *options]
        with Program(command, {"HOME": folder, "KUBECONFIG": "", "SSH_AUTH_SOCK": ""}) as program:
            killed = [_killed(guest, program) for _ in range(TRIALS)]
            frozen, thawed = zip(*(_frozen(guest, program) for _ in range(TRIALS)), strict=True)
    print(f"Median (least–most) of {TRIALS} trials, at a load of {os.getloadavg()[0]:.1f}.")
    for what, seconds in (("Killed unit shown", killed), ("Frozen host unreachable", frozen), ("Live again", thawed)):
        print(f"{what}: {statistics.median(seconds):.1f} s ({min(seconds):.1f}–{max(seconds):.1f})")


def _killed(guest, program):
    """The time counts from before the command that kills is sent."""
    program.until(_UP, 120)
    pid = guest.run("systemctl show --value -p MainPID atomic-openshift-node").strip()
    program.watch(5)
    with ThreadPoolExecutor() as aside:
        began = program.now
        aside.submit(guest.run, f"kill -9 {int(pid)}")
        return program.until(r"atomic-openshift-node +(died|crash loop)", 60) - began


def _frozen(guest, program):
    program.until("1 host · live", 120)
    program.watch(5)
    began = program.now
    guest.freeze()
    try:
        lost = program.until("unreachable", 60)
    finally:
        guest.thaw()
    return lost - began, program.until("1 host · live", 120) - lost


if __name__ == "__main__":
    main()
