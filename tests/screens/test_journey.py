"""Every built-in workflow through the one wizard, on the practice cluster, by keyboard alone."""

from shiftwright.demo.practice import practising
from shiftwright.engine.history import read_history
from shiftwright.workflows.catalogue import built_in
from tests.lab.pilot import operating

JOURNEY = ["infra-machineset", "move-registry", "move-router", "move-monitoring", "move-logging"]


async def test_from_infra_nodes_to_moved_logging(tmp_path):
    with practising(tmp_path / "practice", seconds_per_beat=0.05) as practice:
        async with operating(kubeconfig=practice.kubeconfig) as operator:
            await operator.starts(built_in(JOURNEY[0]).title)
            for workflow in map(built_in, JOURNEY):
                await operator.sees(workflow.title, "[Inputs]")
                await operator.takes_the_defaults(workflow)
                await operator.applies()
                await operator.sees("Done and verified", "· live")
                await operator.press("n")
    assert [(state.approved.workflow, state.status) for state in reversed(read_history().runs)] == [
        (workflow, "done") for workflow in JOURNEY
    ]


async def test_a_run_is_stopped_offered_at_the_next_start_and_resumed(tmp_path):
    add_node = built_in("add-node")
    with practising(tmp_path / "practice") as practice:
        async with operating(kubeconfig=practice.kubeconfig) as operator:
            await operator.starts(add_node.title)
            await operator.sees("> machineset", "worker-b")
            await operator.type("worker-b")
            await operator.takes_the_defaults(add_node)
            await operator.applies()
            await operator.sees("waiting:", "Machines · live", "does not stop run")
            await operator.press("s")
            await operator.sees("Stop this run?")
            await operator.press("y")
            await operator.sees("Paused", "r resume", "u undo")
        async with operating(kubeconfig=practice.kubeconfig) as operator:
            await operator.sees(f"Unfinished run: {add_node.title} (paused)")
            await operator.press("h")
            await operator.sees("1 run", "paused", "r resume")
            await operator.press("r")
            await operator.sees("Resume on cluster practice?")
            await operator.press("y")
            await operator.sees("Done and verified")
            await operator.press("b", "b")
            await operator.sees("Workflows", without=["Unfinished run"])
