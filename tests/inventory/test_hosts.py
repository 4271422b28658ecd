"""What an inventory says about a host."""

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.diagnosis.hosts import hosts_of


@pytest.mark.parametrize(
    ("release", "value", "needed"),
    [
        *(("3.6", one, True) for one in (None, "true", "True", "yes", "on", "1")),
        *(("3.6", one, False) for one in ("False", "no")),
        *((one, "False", True) for one in ("3.7", "3.11")),
        ("3.5", None, False),
    ],
)
def test_dnsmasq_is_needed_from_3_6_and_only_there_can_it_be_turned_off(tmp_path, release, value, needed):
    setting = f"openshift_use_dnsmasq={value}" if value else ""
    text = f"[OSEv3:children]\nnodes\n[OSEv3:vars]\nopenshift_release=v{release}\n{setting}\n[nodes]\nn1\n"
    (tmp_path / "hosts").write_text(text, "utf-8")
    assert [host.needs_dnsmasq for host in hosts_of(load_inventory(tmp_path / "hosts"))] == [needed]
