"""Every built-in workflow through the one wizard, on the practice cluster, by keyboard alone."""

import pytest

from shiftwright.demo.practice import practising
from shiftwright.workflows.catalogue import built_in
from tests.lab.command import SHIFTWRIGHT
from tests.lab.pilot import operating
from tests.lab.tmux import Terminal

JOURNEY = ["infra-machineset", "move-registry", "move-router", "move-monitoring", "move-logging"]


@pytest.mark.slow
def test_from_infra_nodes_to_moved_logging():
    with Terminal([*SHIFTWRIGHT, "demo"]) as terminal:
        terminal.walk(("", "MachineSets"), (":", "part of a name"))
        terminal.type("infra-m")
        terminal.press("Enter")
        for workflow in map(built_in, JOURNEY):
            terminal.wait_for(workflow.title, "[Inputs]")
            terminal.walk(
                ("", "type to filter"),
                ("Enter", "is ready"),
                ("Enter", "[Plan]"),
                ("Enter", "Apply this to cluster practice?"),
            )
            terminal.press("y")
            terminal.wait_for("Done and verified", "· live", seconds=400)
            terminal.press("n" if workflow.next else "b")
        terminal.wait_for("Workflows")
        assert terminal.walk(("h", "5 runs", built_in(JOURNEY[0]).title)).count(" done ") == len(JOURNEY)


async def stops(operator):
    await operator.press("s")
    await operator.sees("Stop this run?")
    await operator.press("y")
    await operator.sees("Paused", "r resume", "u undo")


@pytest.mark.slow
async def test_a_run_is_stopped_offered_at_the_next_start_and_resumed(tmp_path):
    add_node = built_in("add-node")
    with practising(tmp_path / "practice", seconds_per_beat=600) as practice:  # no machine comes up meanwhile
        async with operating(kubeconfig=practice.kubeconfig) as operator:
            await operator.starts(add_node.id)
            await operator.sees("> machineset", "worker-b")
            await operator.type("worker-b")
            await operator.takes_the_defaults()
            await operator.applies()
            await operator.sees("waiting:", "· live", "does not stop the run")
            await stops(operator)
        async with operating(kubeconfig=practice.kubeconfig) as operator:
            await operator.sees(f"Unfinished run: {add_node.title} (paused)")
            await operator.press("h")
            await operator.sees("1 run", "paused", "r resume")
            await operator.press("r")
            await operator.sees("Resume on cluster practice?")
            await operator.press("y")
            await operator.sees("Running", "has waited", "waiting:", "s stop the run")
            await stops(operator)
