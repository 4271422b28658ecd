"""The variables that the playbooks of 3.10 and 3.11 refuse, by their sanity checks and their prerequisites."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shiftwright.inventory.findings import at, by_place, error
from shiftwright.inventory.ids import REMOVED_VARIABLE
from shiftwright.inventory.model import Inventory, Opaque
from shiftwright.inventory.names import CLUSTER, INSTALLER_GROUPS
from shiftwright.model.finding import Finding
from shiftwright.text import some


class _Removed(NamedTuple):
    pattern: str
    minors: tuple[int, ...]
    instead: str


_ONE_IMAGE = "Name the whole image, with its tag, in the variable that ends in _image."
_STORAGE = "storage_(kind|host|labels|volume_size)"
_REMOVED = (
    _Removed("openshift_hostname", (10, 11), "A node is named by its host name."),
    _Removed("openshift_set_node_ip", (10, 11), "Set nodeIP in the edits of a group in openshift_node_groups."),
    _Removed("openshift_node_labels", (11,), "Put the labels in a group of openshift_node_groups."),
    _Removed(
        "openshift_node_kubelet_args", (11,), "Put the arguments in the edits of a group in openshift_node_groups."
    ),
    _Removed("oreg_auth_credentials_replace", (11,), "The credentials are always replaced."),
    _Removed("oreg_url_(master|node)", (11,), "oreg_url serves both."),
    _Removed("openshift_cockpit_deployer_(prefix|basename|version)", (10, 11), _ONE_IMAGE),
    _Removed(
        "openshift_(metrics|descheduler|grafana_proxy|prometheus(_(proxy|alertbuffer|node_exporter))?"
        "|logging_(curator|fluentd|mux|(elasticsearch|kibana)(_proxy)?))_image_(prefix|version)"
        "|openshift_(logging|prometheus_altermanager)_image_prefix|openshift_prometheus_alertmanager_image_version"
        "|openshift_(docker_gc|storage_glusterfs(_registry)?(_block|_s3|_heketi)?)_version"
        "|openshift_web_console_(prefix|version|image_name)|openshift_logging_image_verion",  # their spelling
        (10,),
        _ONE_IMAGE,
    ),
    _Removed(
        f"logging_ops_hostname|openshift_hosted_logging(ops)?_{_STORAGE}"
        "|openshift_hosted_logging_(deploy|deployer_(prefix|version)|(ops_)?hostname|master_public_url"
        "|enable_ops_cluster|image_pull_secret|storage_access_modes|journal_(source|read_from_head)"
        "|fluentd_nodeselector_label|(kibana|curator)_(ops_)?nodeselector"
        "|elasticsearch_(pvc_prefix|(ops_)?(cluster_size|instance_ram|nodeselector)))",
        (11,),
        "Logging now takes the variables that start with openshift_logging_.",
    ),
    _Removed(
        f"openshift_hosted_metrics_({_STORAGE}|storage_(access_modes|nfs_directory|volume_name)"
        "|deploy|deployer_(prefix|version)|public_url)",
        (11,),
        "Metrics now take the variables that start with openshift_metrics_.",
    ),
)
_OVERRIDE = "openshift_kubelet_name_override"


def removed(inventory: Inventory) -> Iterator[Finding]:
    minor, hosts = (inventory.release or (3, 0))[1], inventory.members(CLUSTER, *INSTALLER_GROUPS)
    for name in dict.fromkeys(name for host in hosts for name in inventory.settings[host]):
        if one := next((one for one in _REMOVED if minor in one.minors and re.fullmatch(one.pattern, name)), None):
            summary = f"The playbooks of 3.{minor} refuse {name}"
            yield from _where_set(inventory, hosts, name, summary, f"Remove it. {one.instead}")
    if minor >= 10:
        clouds = (
            (host, inventory.value(host, "openshift_cloudprovider_kind")) for host in inventory.members("new_nodes")
        )
        new = tuple(host for host, cloud in clouds if cloud != "azure" and not isinstance(cloud, Opaque))
        summary = f"The playbooks of 3.{minor} refuse {_OVERRIDE} on a new host"
        fix = "Take it off the new host, and give that the right host name. It is only for nodes from before 3.10."
        yield from _where_set(inventory, new, _OVERRIDE, summary, fix)


def _where_set(inventory: Inventory, hosts: tuple[str, ...], name: str, summary: str, fix: str) -> Iterator[Finding]:
    setters = ((inventory.settings[host][name].place, host) for host in hosts if name in inventory.settings[host])
    for place, affected in by_place(setters).items():
        yield error(REMOVED_VARIABLE, place, summary, fix, at(place, f"{name} is set for {some(affected)}"))
