"""Edits to inventories, with ansible-inventory as the referee."""

import json
import subprocess
from difflib import ndiff
from pathlib import Path

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.inventory.document import Document
from shiftwright.inventory.editing import with_host, without_edit
from shiftwright.model.finding import Problem
from tests.lab.ansible import ansible

CASES = Path("tests/inventory/cases")
HOST, LABELS = "added.example.com", {"region": "primary", "ssd": "true"}
SOUND = ["01-origin36-single.ini", "02-ocp311-ha-lb.ini", "03-ocp39-add-node-crlf.ini", "04-okd311-yaml.yml"]
SMALL = "[OSEv3:children]\nnodes\n[nodes]\nzulu\nalpha\n"


def parsed(text, name="hosts"):
    return Document.parse(name, text.encode())


def added(case):
    original = Document.parse(case, (CASES / case).read_bytes())
    staged = with_host(original, "new_nodes", HOST, {"openshift_node_labels": LABELS})
    return original, staged, with_host(staged, "nodes", HOST, {})


@pytest.mark.parametrize("case", SOUND)
def test_lines_are_only_added_and_the_host_comes_last(tmp_path, case):
    original, staged, settled = added(case)
    assert not [
        line for line in ndiff(*(bytes(d).decode().splitlines() for d in (original, settled))) if line.startswith("- ")
    ]
    assert len({line[-2:] == "\r\n" for line in settled.lines[:-1]}) == 1
    (tmp_path / case).write_bytes(bytes(settled))
    before, after = load_inventory(CASES / case), load_inventory(tmp_path / case)
    assert after.members("nodes") == (*before.members("nodes"), HOST)
    assert after.members("new_nodes") == before.members("new_nodes")
    assert without_edit(original, staged, without_edit(staged, settled, settled)) == original


@pytest.mark.slow
@pytest.mark.parametrize("release", ["2.9", "current"])
@pytest.mark.parametrize("case", SOUND[2:])
def test_ansible_reads_the_labels_as_text(tmp_path, case, release):
    (tmp_path / case).write_bytes(bytes(added(case)[2]))
    command = [ansible("ansible-inventory", release), "-i", tmp_path / case, "--list"]
    listing = json.loads(subprocess.run(command, capture_output=True, check=True, stdin=subprocess.DEVNULL).stdout)
    assert listing["_meta"]["hostvars"][HOST]["openshift_node_labels"] == LABELS


def test_a_staged_line_moves_whole_and_a_missing_last_line_end_stays_missing():
    moved = with_host(parsed(f"{SMALL}[new_nodes]\nb:22 x='1 2'  # mine"), "nodes", "b", {})
    assert bytes(moved).decode() == f"{SMALL}b:22 x='1 2'  # mine\n[new_nodes]"


def test_an_edit_is_not_taken_back_from_under_a_later_one():
    staged = with_host(parsed(SMALL), "new_nodes", "b", {})
    assert without_edit(parsed(SMALL), staged, parsed(bytes(staged).decode() + "c\n")) is None
    assert without_edit(parsed(SMALL), staged, parsed("# note\n" + bytes(staged).decode())) == parsed(
        f"# note\n{SMALL}"
    )


def test_yaml_on_one_line_is_refused():
    with pytest.raises(Problem, match="cannot be edited safely"):
        with_host(parsed("OSEv3: {children: {nodes: {hosts: {a: }}}}\n", "hosts.yml"), "new_nodes", "b", {})
