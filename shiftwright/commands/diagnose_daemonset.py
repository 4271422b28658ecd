"""`shiftwright diagnose daemonset`"""

from argparse import Namespace
from typing import Any

from shiftwright.cluster.options import Options
from shiftwright.commands.examine import examine
from shiftwright.commands.outcome import Outcome
from shiftwright.diagnosis.daemonset import explain
from shiftwright.diagnosis.daemonset.workload import split_name

EMPTY: dict[str, Any] = {"desired": 0, "nodes": {}, "causes": []}


async def main(call: Namespace, options: Options) -> Outcome:
    namespace, name = split_name(call.daemonset)
    report = await examine(call, options, lambda cluster: explain(cluster, namespace, name))
    heading = f"DaemonSet {namespace}/{name}: {report.tally}"
    return Outcome(report.findings, report.as_json(), heading, "\n".join(report.verdict_lines()))
