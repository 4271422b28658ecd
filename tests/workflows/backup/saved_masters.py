"""An OpenShift 4 control plane in memory, with the files that its operators put on the masters.

The scripts and etcd.env are shaped after cluster-etcd-operator's bindata, the other paths after the MCO's templates.
"""

import re
from datetime import UTC, datetime
from pathlib import Path

from shiftwright.cluster.ssh.lookups import HowToReach, SshCommand
from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.engine.bastion.private_folder import FolderSpace, FolderSpaceAt
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.probes.disk_usage import Extent, MeasurePaths
from shiftwright.probes.files import HostFile, ReadFile
from shiftwright.workflows.backup_control_plane import WORKFLOW
from tests import builders

BIN = "/usr/local/bin"
ETCD_ENV = "/etc/kubernetes/static-pod-resources/etcd-certs/configmaps/etcd-scripts/etcd.env"
MASTERS = ("master-0", "master-1", "master-2")
OPERATORS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
DOWN = Finding("unreachable", Severity.ERROR, "api", "The API server is unreachable")


def node(name, role):
    return builders.node(name, labels={f"node-role.kubernetes.io/{role}": ""})


def operator(name, progressing="False", message=""):
    return builders.operator(name, builders.condition("Progressing", progressing, message))


class SavedMasters(Snapshot):
    """`objects` and `files` may be changed. With `api_down`, give an `inventory`."""

    def __init__(self, minor, masters=MASTERS, *, mode="HighlyAvailable", arbiter=None):
        super().__init__(datetime(2026, 3, 1, tzinfo=UTC))
        self.api_down, self.inventory, self.forbidden = False, None, ()
        self.free_on_masters = self.free_on_bastion = 2**34
        self.kind = Platform(Flavour.OPENSHIFT4, openshift=f"4.{minor}.3")
        arbiters = [arbiter] if arbiter else []
        infrastructure = {"metadata": {"name": "cluster"}, "status": {"controlPlaneTopology": mode}}
        self.objects = {
            "nodes": [*(node(name, "master") for name in masters), *(node(name, "arbiter") for name in arbiters)],
            "infrastructures.config.openshift.io": [infrastructure],
            "clusteroperators.config.openshift.io": [operator(name) for name in OPERATORS],
        }
        names = (f'export NODE_{name.replace("-", "_")}_ETCD_NAME="{name}"\n' for name in (*masters, *arbiters))
        self.files = {
            f"{BIN}/cluster-backup.sh": 'if [ "$1" == "--force" ]; then shift; fi\n' if minor >= 6 else "",
            f"{BIN}/cluster-restore.sh": "mv_static_pods etcd-pod.yaml\n",
            ETCD_ENV: "".join(names),
            "/var/tmp": "",
        }
        self.files |= {"/etc/mco/proxy.env": ""} if minor >= 7 else {}
        self.files |= {f"{BIN}/disable-etcd.sh": ""} if minor >= 18 else {}

    def read(self, source):
        match source:
            case Address() | WhichPlatform() | ServedAs() if self.api_down:
                self.record_failure(source, DOWN)
            case Address() if source.resource in self.forbidden:
                self.record_failure(source, Finding("forbidden", Severity.ERROR, "api", "Forbidden"))
            case Address():
                self.record(Address(source.resource), self.objects.get(source.resource, []))
            case WhichPlatform():
                return self.kind
            case ServedAs():
                return "v1" if source.resource in self.objects else None
            case TheInventory():
                return self.inventory
            case SshToNodes():
                return True
            case MeasurePaths():
                return {path: Extent(4096, self.free_on_masters) for path in source.paths if path in self.files}
            case ReadFile():
                return HostFile(source.path, self.files[source.path].encode()) if source.path in self.files else None
            case HowToReach():
                return SshCommand(("ssh", source.host), is_root=False, has_api=True)
            case FolderSpaceAt():
                return FolderSpace(is_empty=True, free=self.free_on_bastion, obstacle=None)
        return super().read(source)

    def findings(self, **inputs):
        given = WORKFLOW.inputs(to=Path("/backups"), **inputs)
        found = [finding for check in WORKFLOW.checks for finding in findings_of(check, given, self)]
        return [finding for finding in found if finding.severity is not Severity.INFO]

    def changes(self, **inputs):
        return [step.do for step in WORKFLOW.plan(WORKFLOW.inputs(to=Path("/backups"), **inputs), self)]

    def guide(self, **inputs):
        return self.changes(**inputs)[-1].guide

    def blocks(self):
        """The blocks of RESTORE.md: where each runs, and its commands."""
        return re.findall(r"^On (.*?)(?:, as root)?:\n\n```sh\n((?s:.*?))\n```", self.guide(), re.MULTILINE)
