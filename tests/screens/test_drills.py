"""Each drill, by keyboard alone at 80x24: its cause is on the first screen, and a verified fix is a few keys away."""

import pytest

from shiftwright.demo.incidents import incidents
from shiftwright.demo.practice import practising
from tests.lab.pilot import operating

MOST_KEYS = 12
CAUSES = {
    "route-503": "selects app=store-front",
    "renamed-port": "has the targetPort web",
    "router-pending": "is not tolerated",
    "bad-image": "has no such tag",
    "crash-loop": "PAYMENT_GATEWAY_URL is not set",
    "out-of-memory": "at its limit of 128Mi",
    "dead-webhook": "image-policy/verifier does not exist",
    "daemonset-at-zero": "default node selector",
    "stuck-upgrade": "minAvailable is 3",
    "paused-pool": "master is paused",
    "cordoned-master": "cordoned, so authentication",
    "node-down": "Unknown flag --max-pods",
}


@pytest.mark.slow
@pytest.mark.parametrize("incident", incidents())
async def test_from_the_first_screen_to_a_verified_fix(tmp_path, incident):
    with practising(tmp_path / "practice", seconds_per_beat=0.02, incident=incident) as drill:
        hosts = {"inventory": drill.inventory, "ssh_config": drill.ssh_config}
        async with operating((80, 24), kubeconfig=drill.kubeconfig, **hosts) as operator:
            keys = []

            async def press(key, *texts, without=()):
                keys.append(key)
                await operator.press(key)
                return await operator.sees(*texts, without=without)

            await operator.sees("1 ERROR", CAUSES[incident], "Enter fix")
            screen = await press("enter", "› Plan", without=["Checking…", "Reading the choices"])
            if "[Inputs]" in screen:
                screen = await press("enter", "[Checks]", without=["Checking…"])
            while "w waive" in screen:
                await press("w", "Yes, waive it")
                screen = await press("y", "[Checks]", without=["Checking…", "Yes, waive it"])
            await press("enter", "[Plan]")
            await press("enter", "Apply this to")
            await press("y", "Done and verified")
            assert len(keys) <= MOST_KEYS
