"""What the scale-up playbooks of 3.11 do to the node groups of the nodes that are there already.

They write the inventory's labels and edits into every group's ConfigMap. Each node's sync pod then restarts its
kubelet if its file has changed. Those of 3.10 leave the ConfigMaps alone.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from shiftwright.inventory.model import Inventory
from shiftwright.inventory.variable_checks import DEFAULT_NODE_GROUPS
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import dig, name_of
from shiftwright.model.redaction import redact
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count

NODE_GROUP_REWRITTEN = declare(
    "node-group-rewritten",
    "A 3.11 scale-up writes the inventory's labels and edits into every node group, and changed nodes restart their "
    "kubelet. The finding shows the difference, or says that it could not be worked out.",
)

REWRITTEN_IN = (3, 11)
_NAMESPACE = "openshift-node"


def rewrites(cluster: Snapshot, inventory: Inventory, master: str) -> Iterator[Finding]:
    given, there = (
        inventory.value(master, "openshift_node_groups"),
        cluster.attempt(cluster.all, Address("configmaps", _NAMESPACE)),
    )
    groups = DEFAULT_NODE_GROUPS if given is None else given
    if isinstance(there, Unread):
        yield _unknown(there.finding.summary)
    elif not isinstance(groups, list) or master in inventory.partly_read or not all(map(_is_plain, groups)):
        yield _unknown("openshift_node_groups is encrypted, has Jinja, or has an edit with an action")
    else:
        texts = {name_of(one): dig(one, "data", "node-config.yaml", default="") for one in there}
        changes = {one["name"]: [*_changes(one, texts[one["name"]])] for one in groups if one["name"] in texts}
        for name, lines in changes.items():
            if lines:
                summary = f"The playbook changes the node group {name}, so each of its nodes restarts its kubelet"
                fix = "If the ConfigMap is right, put its values into openshift_node_groups first."
                about = Ref("ConfigMap", name, _NAMESPACE)
                yield Finding(NODE_GROUP_REWRITTEN, Severity.WARNING, name, summary, tuple(lines), fix, about=about)
        if not any(changes.values()):
            summary = f"The inventory's labels and edits are in the ConfigMaps of {count(len(changes), 'node group')}"
            yield Finding(NODE_GROUP_REWRITTEN, Severity.INFO, "node groups", summary)


def _unknown(why: str) -> Finding:
    summary = "The playbook rewrites every node group from the inventory, and what that changes is not known"
    fix = f"Nodes whose file changes restart their kubelet. Compare by hand: oc get configmaps -n {_NAMESPACE} -o yaml"
    return Finding(NODE_GROUP_REWRITTEN, Severity.WARNING, "node groups", summary, (why,), fix)


def _is_plain(group: Any) -> bool:
    if not isinstance(group, dict) or "{{" in str(group) or not isinstance(group.get("name"), str):
        return False
    labels, edits = group.get("labels"), group.get("edits") or []
    is_put = isinstance(edits, list) and all(isinstance(one, dict) and one.keys() == {"key", "value"} for one in edits)
    return isinstance(labels, list) and is_put


def _changes(group: dict[str, Any], text: str) -> Iterator[str]:
    config = _parsed(text)
    edits = {str(edit["key"]): edit["value"] for edit in group.get("edits") or ()}
    for key, value in (edits | {"kubeletArguments.node-labels": [",".join(map(str, group["labels"]))]}).items():
        old, new = config, _parsed(value) if isinstance(value, str) and value else value
        for index, name in re.findall(r"\[(\d+)\]|([^.\[]+)", key):
            is_there = isinstance(old, list) and index and int(index) < len(old)
            old = old[int(index)] if is_there else old.get(name) if isinstance(old, dict) else None
        if old != new:
            was, becomes = (redact({key: one})[key] for one in (old, new))
            yield f"{key}: {'unset' if old is None else was} → {becomes}"


def _parsed(text: str) -> Any:
    with suppress(yaml.YAMLError, RecursionError, ValueError):
        return yaml.safe_load(text)
    return text
