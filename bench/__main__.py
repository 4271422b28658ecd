"""Measure shiftwright, and print the tables of docs/performance.md. Progress goes to standard error."""

import argparse
import compileall
import os
import platform
import signal
import subprocess
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

import psutil

from bench import commands, full_monitor, hosts, pod_pane
from bench.cluster import FILLS, filled
from bench.figures import Figure, Table
from tests.lab.parts import LAB

ROOT = Path(__file__).resolve().parents[1]
CLUSTER_PARTS = ("pods", "monitor", "diagnose", "link")
PARTS = (*CLUSTER_PARTS, "hosts", "help")
_UNIT_GOALS = {"all shown": 15, "CPU when idle": 5, "terminal when idle": 12}


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--pods", type=int, action="append", help="a size of cluster; default: 2000 and 20000")
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--fill", choices=FILLS, action="append", help="default: both")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    parser.add_argument("--must-gather", type=Path, metavar="ARCHIVE", help="also diagnose this one")
    parser.add_argument("--no-k9s", action="store_true", help="measure the pod pane alone")
    call = parser.parse_args()
    sizes, parts = sorted(set(call.pods or (2000, 20000))), set(call.part or PARTS)
    if call.runs < 1 or sizes[0] < 2:
        parser.error("it takes at least one run and two pods")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped
    with tempfile.TemporaryDirectory(prefix="shiftwright-bench-") as folder:
        _as_installed(Path(folder))
        print(_conditions(), end="\n\n", flush=True)
        failed = False
        for table in _tables(Path(folder), call, sizes, parts):
            print(table, end="\n\n", flush=True)
            failed |= table.failures > 0
    sys.exit(failed)


def _tables(folder, call, sizes, parts):
    if "help" in parts:
        yield _repeated(call.runs, Table("Start"), commands.start_up)
    if call.must_gather:
        yield _repeated(call.runs, Table("A must-gather", "`tar -t`"), commands.must_gather, call.must_gather)
    if "hosts" in parts:
        yield _repeated(call.runs, Table("Unit pane"), _unit_pane)
    for fill in call.fill or FILLS if parts.intersection(CLUSTER_PARTS) else ():
        diagnosed = {}
        for pods in sizes:
            with filled(folder / f"{fill}-{pods}", pods, fill) as cluster:
                # The uniform cluster serves to compare with earlier releases, for which one run is enough.
                runs, chosen = (call.runs, parts) if fill == "varied" else (1, parts - {"link"})
                chosen = chosen - {"link"} if pods != sizes[0] else chosen
                chosen = chosen - {"monitor"} if pods != sizes[-1] else chosen
                title = f"{pods:,} {fill} pods"
                if "diagnose" in parts:
                    table = diagnosed[pods] = Table(f"Commands, {title}", "`oc get pods -A`")
                    _repeated(runs, table, commands.measure, cluster)
                    if pods != sizes[0]:
                        table.take(partial(commands.growth, diagnosed[sizes[0]], table, pods / sizes[0]))
                    yield table
                yield from _on_cluster(cluster, title, chosen, runs, with_peer=not call.no_k9s)


def _on_cluster(cluster, title, parts, runs, with_peer):
    if "pods" in parts:
        pod_pane.prepare(cluster)
        table = Table(f"Pod pane, {title}", "k9s" if with_peer else None)
        yield _repeated(runs, table, partial(pod_pane.measure, with_peer=with_peer), cluster)
    if "link" in parts:
        table = _repeated(runs, Table(f"Slow link, {title}", "Peer"), pod_pane.over_a_slow_link, cluster)
        yield _repeated(1, table, commands.over_a_slow_link, cluster)
    if "monitor" in parts:
        yield _repeated(1, Table(f"Every pane, {title}"), full_monitor.measure, cluster)


def _repeated(runs, table, measure, *arguments):
    for _ in range(runs):
        table.take(partial(measure, *arguments))
    return table


def _unit_pane():
    for label, value in hosts.measure().items():
        yield Figure(label, value, next((goal for words, goal in _UNIT_GOALS.items() if words in label), None))


def _as_installed(folder):
    """With bytecode, as pip leaves it, and with none of the developer's own settings or runs."""
    for package in ("shiftwright", "tui", "screens", "workflows"):
        compileall.compile_dir(ROOT / package, quiet=1)
    for variable in ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        os.environ[variable] = str(folder)
    for variable in ("KUBECONFIG", "NO_COLOR", "SSH_AUTH_SOCK"):
        os.environ.pop(variable, None)


def _conditions():
    programs = [
        " ".join(record.stem.rsplit("-", 2)[:2])
        for name in ("kubernetes-server", "etcd", "k9s", "openshift-cli")
        for chosen in ("current", "oc", "peers")
        for record in LAB.glob(f"{chosen}/conda-meta/{name}-[0-9]*.json")
    ]
    commit = subprocess.run(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, capture_output=True, encoding="utf-8")
    return (
        f"Median (least–most) at commit {commit.stdout.strip() or 'unknown'}, on "
        f"{len(os.sched_getaffinity(0))} {platform.machine()} cores with {psutil.virtual_memory().total >> 30} GB and "
        f"a load of {os.getloadavg()[0]:.1f} at the start.\n"
        f"Python {platform.python_version()}, Textual {version('textual')}, {', '.join(programs)}."
    )


if __name__ == "__main__":
    main()
