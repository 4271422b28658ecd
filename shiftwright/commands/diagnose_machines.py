"""`shiftwright diagnose machines`"""

from argparse import Namespace

from shiftwright.cluster.options import Options
from shiftwright.commands.examine import examine
from shiftwright.commands.outcome import Outcome
from shiftwright.diagnosis.machines.survey import machine_findings


async def main(call: Namespace, options: Options) -> Outcome:
    return Outcome(await examine(call, options, machine_findings))
