"""remove-node for a host with no Machine, over SSH and with an inventory."""

from shiftwright.demo.practice import practising
from tests.demo.conftest import QUICK_BEAT
from tests.demo.trainee import Trainee
from tests.lab.command import ids, in_process


def test_a_host_of_openshift_3_leaves_and_undo_brings_it_back(tmp_path, capsys):
    with practising(tmp_path / "practice", 3, QUICK_BEAT) as practice:
        trainee, inventory = Trainee(practice, capsys), practice.inventory.read_text()

        def blockers(host):
            return ids(trainee.asks("run", "remove-node", f"--set=node={host}.practice.example", "--plan")[1], "error")

        assert blockers("master1") == {"deletes-control-plane"}
        assert "router-load-balancer" in blockers("node1")
        removal = ("run", "remove-node", "--set=node=infra1.practice.example", "--plan")
        no_inventory = in_process(capsys, "--kubeconfig", practice.kubeconfig, "-F", practice.ssh_config, *removal)[1]
        assert "stays-in-inventory" in ids(no_inventory, "error")
        done = trainee.runs("remove-node", "node=infra1.practice.example")
        assert any("systemctl disable --now" in step["command"] for step in done["steps"] if step["command"])
        assert (blockers("infra1"), "infra1" in practice.inventory.read_text()) == ({"not-found"}, False)
        trainee.undoes(done)
        assert (blockers("infra1"), practice.inventory.read_text()) == (set(), inventory)
