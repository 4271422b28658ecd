"""reboot-pool on the practice cluster's masters."""

from shiftwright.demo.practice import practising
from shiftwright.engine.changes.reboot import Reboot
from tests.demo.conftest import QUICK_BEAT
from tests.demo.kubectl import Kubectl, holds
from tests.demo.trainee import Trainee
from tests.lab.command import ids


def test_each_master_is_rebooted_only_while_the_others_hold_the_quorum(tmp_path, capsys, monkeypatch):
    with practising(tmp_path / "practice", 4, QUICK_BEAT) as practice:
        trainee, kubectl = Trainee(practice, capsys), Kubectl(practice.kubeconfig)
        assert ids(trainee.asks("run", "reboot-pool", "--set=pool=master", "--yes")[1], "error") == {"pool-stalled"}
        kubectl("uncordon", "prac-x7k2p-master-0")
        reboot, guards_at = Reboot.apply, {}

        async def watched(change, run, before):
            guards_at[change.reboot] = sorted(map(str, kubectl.ready_on("openshift-etcd", "-l", "app=guard")))
            await reboot(change, run, before)

        def boots():
            nodes = kubectl.get("nodes")
            assert all(holds(node, "Ready") and not node["spec"].get("unschedulable") for node in nodes)
            return {node["metadata"]["name"]: node["status"]["nodeInfo"]["bootID"] for node in nodes}

        monkeypatch.setattr(Reboot, "apply", watched)
        before = boots()
        trainee.runs("reboot-pool", "pool=master")
        masters = [f"prac-x7k2p-master-{number}" for number in range(3)]
        assert sorted(name for name, boot in boots().items() if boot != before[name]) == masters
        assert guards_at == {name: [other for other in masters if other != name] for name in masters}
        assert kubectl.ready_on("openshift-etcd", "-l", "app=guard").count(None) == 0
