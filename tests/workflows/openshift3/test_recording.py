"""The selector of a move, written into the inventory."""

import asyncio

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.demo.practice import practising
from shiftwright.model.address import Address
from shiftwright.workflows.shared.moves.inventory_selector import InventorySelector
from tests.lab.command import ids, in_process
from tests.workflows.moves.objects import node

NAME = "openshift_hosted_router_selector"
RECORD = InventorySelector(NAME, "region=infra,tier=")
INI = "[OSEv3:children]\nmasters\n[masters]\nm1\n"
YAML = "OSEv3:\n  children:\n    masters:\n      hosts:\n        m1:\n"


@pytest.fixture
def planned(tmp_path):
    """For these files: the warnings, and each edit as its file's name, new text and diff."""

    def rule(cluster):
        cluster.record(Address("nodes"), [node("m1")])
        edits = [
            (do.path.name, do.edited(b"").decode(), do.preview(do.read(cluster)).diff)
            for do in (step.do for step in RECORD.steps(cluster))
        ]
        return list(RECORD.findings(cluster)), edits

    async def evaluate():
        async with Session(Options(inventory=tmp_path / "hosts", read_only=True)) as session:
            return await Reader(session).evaluate(rule)

    def plan(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        return asyncio.run(evaluate())

    return plan


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (INI, f"{INI}\n[OSEv3:vars]\n{NAME}='region=infra,tier='\n"),
        (f"{INI}[OSEv3:vars]\n#{NAME}=a=b\nx=1", f"{INI}[OSEv3:vars]\n#{NAME}=a=b\nx=1\n{NAME}='region=infra,tier='"),
        (f"{INI}[masters:vars]\n{NAME} = a=b\n", f"{INI}[masters:vars]\n{NAME} = 'region=infra,tier='\n"),
        (f'{INI[:-1]} {NAME}="a=b" x=1 # first\n', f"{INI[:-1]} {NAME}='region=infra,tier=' x=1 # first\n"),
        (YAML, f'{YAML}  vars:\n    {NAME}: "region=infra,tier="\n'),
        (f"{YAML}  vars:\n    {NAME}: a=b # why\n", f'{YAML}  vars:\n    {NAME}: "region=infra,tier=" # why\n'),
    ],
    ids=["no vars", "commented out", "in a group", "on the host", "yaml", "set in yaml"],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_one_line_changes_and_only_once(planned, before, after, end):
    warnings, [(_, text, _)] = planned({"hosts": before.replace("\n", end)})
    assert (warnings, text) == ([], after.replace("\n", end))
    assert planned({"hosts": text}) == ([], [])


def test_the_assignment_that_wins_is_the_one_to_change_and_its_neighbours_stay_secret(planned):
    variables = (
        f"ansible_become_pass: swordfish\n{NAME}: 'a=b'\nopenshift_hosted_registry_storage_s3_secretkey: swordfish2\n"
    )
    _, [(file, text, diff)] = planned({"hosts": f"{INI}[OSEv3:vars]\n{NAME}=c=d\n", "group_vars/OSEv3.yml": variables})
    assert (file, text) == ("OSEv3.yml", variables.replace("'a=b'", '"region=infra,tier="'))
    assert "region=infra" in diff and "swordfish" not in diff


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"hosts": INI.replace("m1", "elsewhere")}, "not those of the connected cluster"),
        ({"hosts": f"{INI}[OSEv3:vars]\nopenshift_hosted_routers=[]\n"}, "openshift_hosted_routers is set"),
        ({"hosts": INI, "group_vars/OSEv3.yml": f"{NAME}: >-\n  a=b\n"}, "one line"),
        ({"hosts": INI, "group_vars/OSEv3.yml": f"{NAME}: &place a=b\nother: *place\n"}, "one line"),
        ({"hosts": "[masters]\nm1\n"}, "has no group OSEv3"),
    ],
)
def test_what_cannot_be_edited_safely_is_left_to_the_operator(planned, files, why):
    [warning], edits = planned(files)
    assert (warning.severity, edits) == ("warning", [])
    assert why in warning.evidence[0] and f"{NAME}='region=infra,tier='" in warning.fix


def test_a_move_records_its_selector_and_undo_gives_back_every_byte(tmp_path, capsys):
    with practising(tmp_path / "practice", 3, 0.02) as practice:
        before, cluster = practice.inventory.read_bytes(), ("--kubeconfig", practice.kubeconfig)
        hosts = ("-i", practice.inventory, "-F", practice.ssh_config)
        assert "inventory-not-updated" in ids(in_process(capsys, "run", "move-registry", "--plan", *cluster)[1])

        code, moved = in_process(capsys, "run", "move-registry", "--yes", *cluster, *hosts)
        assert (code, "inventory-not-updated" in ids(moved)) == (0, False), moved["findings"]
        inventory = load_inventory(practice.inventory)
        assert inventory.value(inventory.members("masters")[0], "openshift_hosted_registry_selector") == "region=infra"

        code, undone = in_process(capsys, "undo", moved["run"], "--yes", *cluster, *hosts)
        assert (code, practice.inventory.read_bytes()) == (0, before), undone["findings"]
