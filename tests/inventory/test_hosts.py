"""What an inventory says about a host."""

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.diagnosis.hosts import hosts_of


@pytest.mark.parametrize(
    ("value", "needed"),
    [(None, True), *((one, True) for one in ("true", "True", "yes", "on", "1")), ("False", False), ("no", False)],
)
def test_dnsmasq_is_needed_unless_it_is_turned_off(tmp_path, value, needed):
    setting = f"openshift_use_dnsmasq={value}" if value else ""
    text = f"[OSEv3:children]\nnodes\n[OSEv3:vars]\nopenshift_release=v3.6\n{setting}\n[nodes]\nn1\n"
    (tmp_path / "hosts").write_text(text, "utf-8")
    assert [host.needs_dnsmasq for host in hosts_of(load_inventory(tmp_path / "hosts"))] == [needed]
