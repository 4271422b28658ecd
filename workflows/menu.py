"""The groups in which the home screen offers workflows and runbooks, and the few words that name each there."""

from typing import Any

from shiftwright.engine.workflow import Workflow

_GROUPS = {
    "Repair": {
        "diagnose-daemonset": "Diagnose a DaemonSet",
        "repair-units": "Repair units",
        "restart-services": "Restart services",
        "raise-loglevel": "Log level",
    },
    "Nodes": {
        "add-node": "Add",
        "remove-node": "Remove",
        "replace-node": "Replace",
        "node-maintenance": "Drain and reboot",
        "node-not-ready": "Revive",
        "kubelet-certificates": "Renew certs",
        "resize-machineset": "Resize a MachineSet",
        "retire-machineset": "Retire a MachineSet",
        "reboot-pool": "Reboot a pool",
        "add-master": "Add a master",
    },
    "Infra": {
        "infra-machineset": "MachineSets",
        "move-registry": "Registry",
        "move-router": "Router",
        "move-monitoring": "Monitoring",
        "move-logging": "Logging",
        "infra-nodes": "All of it",
    },
    "Cluster": {
        "backup-control-plane": "Back up the control plane",
        "edit-master-config": "Master config",
        "export-projects": "Export projects",
        "rotate-pull-secret": "Pull secret",
    },
}
OTHERS = "More"  # a team's runbooks, and whatever else is not listed


def grouped(workflows: list[Workflow[Any]]) -> list[tuple[str, str, Workflow[Any]]]:
    """The group, the short name and the workflow, for each that is in the menu, in the order of the menu."""
    left = {workflow.id: workflow for workflow in workflows if workflow.in_menu}
    listed = [(group, name, left.pop(id)) for group, its in _GROUPS.items() for id, name in its.items() if id in left]
    return [*listed, *((OTHERS, workflow.title, workflow) for workflow in left.values())]
