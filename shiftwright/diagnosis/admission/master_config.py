"""OpenShift 3 keeps its default node selector in a file on the masters, and in no API object."""

import yaml

from shiftwright.diagnosis.hosts import fleet, inventory_fits_cluster
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.files import ReadFile

MASTER_CONFIG = "/etc/origin/master/master-config.yaml"


def default_in_master_config(cluster: Snapshot) -> tuple[str, str]:
    """Where the default was read, and its value."""
    reasons = [finding.summary for finding in inventory_fits_cluster(cluster)] if cluster.live else ["This is a dump"]
    masters = [] if reasons else [host.name for host in fleet(cluster) if host.ssh and "master" in host.roles]
    for master in masters:
        probe = ReadFile(master, MASTER_CONFIG)
        file = cluster.attempt(cluster.read, probe)
        if isinstance(file, Unread):
            if probe in cluster.wanted:  # not tried yet, so leave the other masters alone
                raise file
            reasons.append(file.finding.summary)
        elif file and isinstance(project := dig(_parsed(file.content), "projectConfig"), dict):
            return f"projectConfig.defaultNodeSelector in {probe}", str(project.get("defaultNodeSelector") or "")
        else:
            reasons.append(f"{probe} is missing, or is not a master's configuration")
    summary = "The cluster's default node selector is in master-config.yaml, which could not be read"
    fix = f"Name the inventory with -i, or on a master: grep defaultNodeSelector {MASTER_CONFIG}"
    raise Unread(Finding(NOT_COLLECTED, Severity.UNKNOWN, "master-config.yaml", summary, tuple(reasons), fix))


def _parsed(content: bytes) -> object:
    try:
        return yaml.safe_load(content)
    except (yaml.YAMLError, ValueError):
        return None
