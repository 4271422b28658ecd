"""`diagnose --from` on real clusters' archives, and on what the real registry and ingress operators did."""

import pytest

from tests.builders import alarms
from tests.lab.command import in_process
from tests.lab.real_data import real_cluster, recording

BROKEN = {
    "registry/10-undo-stuck-on-default-spread": [("topology-spread", "error")],
    "registry/13-rwo-rolling-refused": [("operator-retrying", "warning")],
    "registry/15-storage-refused-only-progressing": [("operator-retrying", "error")],
    "router/10-undo-stuck-on-default-selector": [("taint", "error")],
}


@pytest.mark.parametrize("folder", ["registry", "router"])
def test_only_the_broken_recordings_raise_an_alarm(folder, capsys):
    raised = {
        f"{folder}/{path.stem}": found
        for path in sorted(recording(folder).glob("*.yaml"))
        if (found := alarms(in_process(capsys, "diagnose", "--from", path)[1]["findings"]))
    }
    assert raised == {name: found for name, found in BROKEN.items() if name.startswith(folder)}


@pytest.mark.parametrize("name", ["healthy-4.8-aws", "healthy-4.9-metal", "healthy-4.18-gcp"])
def test_a_healthy_must_gather_raises_no_alarm(name, capsys):
    code, answer = in_process(capsys, "diagnose", "--from", real_cluster(name))
    assert (code, alarms(answer["findings"])) == (0, [])
