"""In expected.json, groups and variables are ansible-core 2.19's output; the problems are model-labelled."""

import json
import re
from pathlib import Path

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from tests.lab.command import ids, shiftwright, shiftwright_json

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "trailing-blanks": lambda text: text.replace("\n", "  \n").encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "latin-1-comment": lambda text: b"# Z\xfcrich \x85 caf\xe9\n" + text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be-unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
}


@pytest.mark.parametrize("case", EXPECTED)
def test_groups_variables_and_problems(case):
    inventory, expected = load_inventory(CASES / case), EXPECTED[case]
    assert sorted({finding.id for finding in inventory.findings}) == expected["problems"]
    assert all(finding.fix and re.search(r":\d+$", finding.subject) for finding in inventory.findings)
    if expected["error"]:
        assert inventory.findings[0].severity == "error"
        assert inventory.groups["masters"]
    else:
        assert {name: list(hosts) for name, hosts in inventory.groups.items()} == expected["groups"]
    for host, variables in expected["hostvars"].items():
        assert {name: inventory.variables(host)[name] for name in variables} == variables


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("case", ["02-ocp311-ha-lb.ini", "04-okd311-yaml.yml"])
def test_however_it_is_saved_the_groups_are_the_same(load, case, form):
    inventory = load(SAVED_AS[form]((CASES / case).read_text("utf-8")), name=case)
    assert inventory.groups == load_inventory(CASES / case).groups
    stumbles = {"bom": "utf8-bom"} if case.endswith(".ini") else {"latin-1-comment": "inventory-encoding"}
    expected = "inventory-encoding" if form.startswith("utf-") else stumbles.get(form)
    assert [finding.id for finding in inventory.findings] == ([expected] if expected else [])


def test_a_folder_reads_like_its_one_file():
    folder = CASES / "05-okd310-groupvars"
    assert load_inventory(folder).settings == load_inventory(folder / "hosts").settings


def test_the_command_needs_neither_a_kubeconfig_nor_ansible():
    case = "02-ocp311-ha-lb.ini"
    answer = shiftwright_json("diagnose", "inventory", "-i", CASES / case, env={"PATH": ""})
    assert answer == (0, {"groups": EXPECTED[case]["groups"], "findings": []})


def test_the_text_names_each_line():
    done = shiftwright("diagnose", "inventory", "-i", CASES / "07-commented-headers.ini")
    assert done.returncode == 1
    assert re.findall(r"\[([a-z-]+)\] \S+ini:(\d+)", done.stdout) == [
        ("undefined-child-group", "6"),
        ("undefined-child-group", "7"),
        ("commented-group-header", "27"),
        ("commented-group-header", "30"),
        ("duplicate-host", "31"),
    ]


@pytest.mark.parametrize("given", [(), ("-i", "/no/such/inventory")])
def test_with_nothing_to_read_it_exits_2(given):
    code, answer = shiftwright_json("diagnose", "inventory", *given)
    assert (code, ids(answer), answer["groups"]) == (2, {"bad-input"}, {})
