"""Measure shiftwright, and print the tables of docs/performance.md. Progress goes to standard error."""

import argparse
import compileall
import os
import platform
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import psutil

from bench import commands, full_monitor, pod_pane
from bench.cluster import filled
from bench.figures import Figure, Table
from tests.lab.parts import LAB

ROOT = Path(__file__).resolve().parents[1]
CLUSTER_PARTS = ("pods", "monitor", "diagnose")
PARTS = (*CLUSTER_PARTS, "hosts", "help")


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--pods", type=int, action="append", help="a size of cluster; default: 2000 and 20000")
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    parser.add_argument("--no-k9s", action="store_true", help="measure the pod pane alone")
    call = parser.parse_args()
    sizes, parts = sorted(set(call.pods or (2000, 20000))), set(call.part or PARTS)
    if call.runs < 1 or sizes[0] < 2:
        parser.error("it takes at least one run and two pods")
    with tempfile.TemporaryDirectory(prefix="shiftwright-bench-") as folder:
        _as_installed(Path(folder))
        print(_conditions(call.runs), end="\n\n", flush=True)
        for table in _tables(Path(folder), sizes, parts, call.runs, with_peer=not call.no_k9s):
            print(table, end="\n\n", flush=True)


def _tables(folder, sizes, parts, runs, with_peer):
    def repeated(table, measure, *arguments, **options):
        for _ in range(runs):
            table.add(measure(*arguments, **options))
        return table

    diagnosed = []
    for pods in sizes if parts.intersection(CLUSTER_PARTS) else ():
        with filled(folder / str(pods), pods) as cluster:
            if "pods" in parts:
                pod_pane.prepare(cluster)
                table = Table(f"Pod pane, {pods:,} pods", "k9s" if with_peer else None)
                yield repeated(table, pod_pane.measure, cluster, with_peer=with_peer)
            if "monitor" in parts and pods == sizes[-1]:
                yield repeated(Table(f"Full monitor, {pods:,} pods"), full_monitor.measure, cluster)
            if "diagnose" in parts:
                diagnosed.append(repeated(Table(f"{pods:,} pods", "`oc get pods -A`"), commands.measure, cluster))
                if len(diagnosed) > 1:
                    diagnosed[-1].add(commands.growth(diagnosed[0], diagnosed[-1], pods / sizes[0]))
                yield diagnosed[-1]
    if "hosts" in parts:
        from bench import hosts

        yield repeated(Table("Unit pane"), lambda: [Figure(*measured) for measured in hosts.measure().items()])
    if "help" in parts:
        yield repeated(Table("Start"), commands.start_up)


def _as_installed(folder):
    """With bytecode, as pip leaves it, and with none of the developer's own settings or runs."""
    for package in ("shiftwright", "tui", "screens", "workflows"):
        compileall.compile_dir(ROOT / package, quiet=1)
    for variable in ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        os.environ[variable] = str(folder)
    for variable in ("KUBECONFIG", "NO_COLOR", "SSH_AUTH_SOCK"):
        os.environ.pop(variable, None)


def _conditions(runs):
    programs = [
        " ".join(record.stem.rsplit("-", 2)[:2])
        for name in ("kubernetes-server", "etcd", "k9s", "openshift-cli")
        for chosen in ("current", "peers")
        for record in LAB.glob(f"{chosen}/conda-meta/{name}-[0-9]*.json")
    ]
    commit = subprocess.run(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, capture_output=True, encoding="utf-8")
    return (
        f"Median (least–most) of {runs} run{'s' * (runs > 1)} at commit {commit.stdout.strip() or 'unknown'}, on "
        f"{len(os.sched_getaffinity(0))} {platform.machine()} cores with {psutil.virtual_memory().total >> 30} GB and "
        f"a load of {os.getloadavg()[0]:.1f} at the start.\n"
        f"Python {platform.python_version()}, Textual {version('textual')}, {', '.join(programs)}."
    )


if __name__ == "__main__":
    main()
