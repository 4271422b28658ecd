"""With the API down, the hosts' half still works. The hosts are those of the practice cluster."""

import re

import pytest

from shiftwright.demo.practice import practising
from tests.lab.command import ids, in_process
from tests.lab.control_plane import free_port
from tests.lab.pilot import operating


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    with practising(tmp_path_factory.mktemp("practice"), 3) as started:
        yield started


@pytest.fixture
def dead(practice, tmp_path):
    path = tmp_path / "kubeconfig"
    path.write_text(re.sub(r"127\.0\.0\.1:\d+", f"127.0.0.1:{free_port()}", practice.kubeconfig.read_text()))
    return path


def test_with_the_api_down(practice, dead, capsys):
    code, answer = in_process(
        capsys, "diagnose", "--kubeconfig", dead, "-i", practice.inventory, "-F", practice.ssh_config
    )
    assert (code, [one["id"] for one in answer["findings"]]) == (
        1,
        ["unit-bad-flag", "api-unreachable", "unit-disabled"],
    )


def test_with_no_kubeconfig(practice, capsys):
    code, answer = in_process(capsys, "diagnose", "-i", practice.inventory, "-F", practice.ssh_config)
    assert (code, ids(answer)) == (1, {"unit-bad-flag", "unit-disabled"})


def test_with_the_api_down_and_no_hosts_nothing_is_known(dead, capsys):
    code, answer = in_process(capsys, "diagnose", "--kubeconfig", dead)
    assert (code, [one["id"] for one in answer["findings"]]) == (3, ["api-unreachable"])


@pytest.mark.parametrize(
    "subject", [[], ["hosts"], ["machines"], ["inventory"], ["daemonset", "kube-service-catalog/apiserver"]]
)
def test_one_snapshot_serves_every_subject(practice, capsys, tmp_path, subject):
    options = ["--kubeconfig", practice.kubeconfig, "-i", practice.inventory, "-F", practice.ssh_config]
    in_process(capsys, "diagnose", *options, "--save", tmp_path / "saved.json")
    saved = in_process(capsys, "diagnose", *subject, "--from", tmp_path / "saved.json")
    assert saved == in_process(capsys, "diagnose", *subject, *options)


async def test_the_pane_with_the_api_down(practice, dead):
    async with operating(kubeconfig=dead, inventory=practice.inventory, ssh_config=practice.ssh_config) as operator:
        await operator.sees("Unknown flag --master", "API stale")
