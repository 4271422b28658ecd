"""Random plans on a real API server, while a second actor writes and the runner is killed and resumed.

The test holds that nothing unreviewed is destroyed, that "done" is true, and that undo touches only the run's own
writes. With no second actor, every run must end done and undo cleanly, with no needless question.

No client can promise anything about a change that comes after its last read, so "done" is judged on the objects as they
were just before the run's last journal line. A field is known by its value: if a runner dies between its intent and its
record, and someone else then writes the very same value, that write counts as the run's.

SHIFTWRIGHT_SEEDS=500 runs that many seeds, and `-k seed-17-` one of them. A seed that fails prints its story.
"""

import os

import pytest

from tests.engine.model.trial import Trial
from tests.lab.control_plane import ControlPlane

SEEDS = range(int(os.environ.get("SHIFTWRIGHT_SEEDS", "24")))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = {"api_flags": {"audit-log-maxsize": 10_000}, "etcd_flags": {"unsafe-no-fsync": "true"}}
    with ControlPlane(tmp_path_factory.mktemp("model"), controllers=False, **flags) as started:
        role = "--clusterrole=system:node-bootstrapper"
        started.kubectl("create", "clusterrolebinding", "kubelets-ask", role, "--group=system:nodes")
        yield started


@pytest.mark.parametrize("seed", SEEDS, ids="seed-{}-".format)
async def test_a_run_and_its_undo_keep_their_promises(server, seed, monkeypatch):
    trial = Trial(server, seed)
    try:
        await trial.play(monkeypatch)
    finally:
        print(*trial.story, sep="\n")
