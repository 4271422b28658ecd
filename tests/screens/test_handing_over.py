"""The plan's page saves, exports and verifies."""

import asyncio

from shiftwright.demo.practice import practising
from shiftwright.engine.approval.plan_file import read_plan
from shiftwright.screens.shell import OpenWorkflow
from tests.demo.kubectl import Kubectl
from tests.lab.pilot import operating

NODE = "gpu-1.practice.example"


async def test_what_flux_owns_is_exported_and_verified_after_the_sync(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with practising(tmp_path / "practice", 4, 0.05) as practice:
        kubectl = Kubectl(practice.kubeconfig)
        marks = {"labels": {"kustomize.toolkit.fluxcd.io/name": "nodes"}}
        kubectl.merge("node", NODE, patch={"metadata": marks, "spec": {"unschedulable": True}})
        async with operating(kubeconfig=practice.kubeconfig, read_only=True) as operator:
            operator.app.post_message(OpenWorkflow("uncordon-node", {"node": NODE}))
            await operator.sees("[Checks]", "is ready")
            await operator.press("enter")
            await operator.sees("Flux (nodes) may put this change back")
            for key, noun in (("p", "plan"), ("e", "export")):
                await operator.press(key)
                await operator.sees(f"Save the {noun}")
                await operator.press("enter")
                await operator.sees(f"The {noun} is saved")
                await operator.press("enter")
            assert read_plan(next(tmp_path.glob("uncordon-node-*.json"))).inputs == {"node": NODE}
            await operator.sees("[Plan]")
            await operator.press("v")
            await operator.sees("Waiting: 0 of 1", "spec.unschedulable is true")
            await asyncio.to_thread(kubectl, "apply", "-k", next(tmp_path.glob("uncordon-node-*/")))
            await operator.sees("The change is done and verified")
