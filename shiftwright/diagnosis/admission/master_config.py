"""OpenShift 3 keeps its default node selector in a file on the masters, and in no API object."""

from shiftwright.diagnosis.hosts import all_hosts, inventory_fits_cluster
from shiftwright.diagnosis.units.configuration import MASTER_CONFIG, master_config
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot, Unread

_NULL = ("~", "null", "Null", "NULL")


def default_in_master_config(cluster: Snapshot) -> tuple[str, str]:
    """Read the default from the first master that answers. Returns where it was read, and its value."""
    reasons = (
        [finding.summary for finding in inventory_fits_cluster(cluster)]
        if cluster.live
        else ["Saved objects do not hold it"]
    )
    masters = [] if reasons else [host.name for host in all_hosts(cluster) if host.ssh and "master" in host.roles]
    for master in masters:
        config, where = cluster.attempt(master_config, cluster, master), f"{MASTER_CONFIG} on {master}"
        if isinstance(config, Unread):
            if config.pending:  # not tried yet, so leave the other masters alone
                raise config
            reasons.append(config.finding.summary)
        elif isinstance(project := dig(config.data, "projectConfig"), dict):
            selector = str(project.get("defaultNodeSelector") or "")
            return f"projectConfig.defaultNodeSelector in {where}", "" if selector in _NULL else selector
        else:
            reasons.append(f"{where} is missing, or is not a master's configuration")
    summary = "The cluster's default node selector is in master-config.yaml, which could not be read"
    fix = f"Name the inventory with -i, or on a master: grep defaultNodeSelector {MASTER_CONFIG}"
    raise Unread(Finding(NOT_COLLECTED, Severity.UNKNOWN, "master-config.yaml", summary, tuple(reasons), fix))
