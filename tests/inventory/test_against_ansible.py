import json
import os
import subprocess
from pathlib import Path
from random import Random

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory, read_document
from shiftwright.cluster.gate import Gate
from shiftwright.model.finding import BadInput, Severity
from tests.inventory.generated import write_inventory
from tests.lab.ansible import RELEASES, ansible

REJECTIONS = {"inventory-syntax", "bad-host-line", "undefined-child-group"}


def resolved(listing, group):
    body = listing.get(group, {})
    below = (host for child in body.get("children", ()) for host in resolved(listing, child))
    return list(dict.fromkeys([*body.get("hosts", ()), *below]))


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    "seeds", [range(50), pytest.param(range(50, 400), marks=pytest.mark.long)], ids=["few", "many"]
)
def test_generated_inventories_are_read_as_ansible_reads_them(tmp_path, release, seeds):
    paths = [write_inventory(Random(seed), tmp_path / str(seed)) for seed in seeds]
    command = [ansible("python", release), Path(__file__).with_name("referee.py"), *paths]
    done = subprocess.run(command, input=b"", capture_output=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    assert done.returncode == 0, done.stderr
    accepted = 0
    for path in paths:
        inventory, printed = load_inventory(path), Path(f"{path}.listing").read_text("utf-8")
        errors = [f for f in inventory.findings if f.id in REJECTIONS and f.severity is Severity.ERROR]
        assert bool(errors) != bool(printed), (path, errors)
        if path.is_file():
            assert bytes(read_document(path)) == path.read_bytes()
        if not printed:
            continue
        accepted += 1
        listing = json.loads(printed)
        order = sorted if release == "2.9" else list  # 2.9 sorts what it lists
        assert listing.keys() - {"_meta", "all", "ungrouped"} <= inventory.groups.keys(), path
        for group, hosts in inventory.groups.items():
            assert order(hosts) == order(resolved(listing, group)), (path, group)
        assert set(inventory.hosts) == set(resolved(listing, "all")), path
        for host in inventory.hosts:
            ours = json.dumps(inventory.variables(host), sort_keys=True)
            assert ours == json.dumps(listing["_meta"]["hostvars"].get(host, {}), sort_keys=True), (path, host)
    assert len(paths) / 2 < accepted < len(paths)


@pytest.fixture
def script(tmp_path):
    listing = {
        "OSEv3": {"children": ["masters"], "vars": {"ansible_user": "ops"}},
        "masters": {"hosts": ["m2", "m1"]},
        "_meta": {"hostvars": {"m1": {"ansible_port": 2222}}},
    }
    path = tmp_path / "cloud.sh"
    path.write_text(f"#!/bin/sh\n: > {tmp_path}/ran\necho '{json.dumps(listing)}'\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(ansible("ansible-inventory")).parent))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def test_a_dynamic_inventory_is_read_through_ansible(script, on_path):
    inventory = load_inventory(script, Gate(read_only=False))
    assert inventory.groups == {"OSEv3": ("m2", "m1"), "masters": ("m2", "m1")}
    assert (inventory.login("m1").user, inventory.login("m1").port) == ("ops", 2222)


def test_a_failing_script_is_not_an_empty_inventory(script, on_path):
    script.write_text("#!/bin/sh\necho token hunter2 refused >&2\nexit 1\n")
    with pytest.raises(BadInput, match="ansible-inventory failed") as bad:
        load_inventory(script, Gate(read_only=False))
    assert "hunter2" not in repr(bad.value.finding)


def test_read_only_runs_no_script(script, on_path):
    with pytest.raises(BadInput, match="read-only"):
        load_inventory(script, Gate(read_only=True))
    assert not script.with_name("ran").exists()


def test_a_dynamic_inventory_needs_ansible(script, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="ansible-inventory is not there"):
        load_inventory(script, Gate(read_only=False))
