"""OpenShift 3's etcd and Docker's storage pool: both stop working when they are full."""

from collections.abc import Iterator, Sequence

from shiftwright.diagnosis import links
from shiftwright.diagnosis.etcd.status import CORRUPT, LOW_SPACE, NO_SPACE
from shiftwright.diagnosis.units.fault import unit_finding
from shiftwright.diagnosis.units.health import etcd_settings, etcd_urls
from shiftwright.diagnosis.units.roles import is_pod
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.stores import AskEtcd, EtcdState, ThinPools
from shiftwright.probes.systemd import Unit
from shiftwright.text import count, size, some

ETCD_MEMBERS = declare(
    "etcd-members",
    "etcd's members and size on OpenShift 3. A warning if one never started, or their number is not the inventory's.",
)
STORAGE_POOL_FULL = declare(
    "storage-pool-full", "Docker's devicemapper pool is 80% used. From 90% it starts no container, which is an error."
)

_DEFAULT_QUOTA = 2 * 2**30
_FREE_SPACE = (
    "Take a backup. Then compact, and defragment one member at a time with `etcdctl defrag`: "
    "a member serves nothing while that runs."
)


def etcd_store(cluster: Snapshot, host: str, unit: Unit, expected: Sequence[str]) -> Iterator[Finding]:
    """What one running member says. `expected` are the hosts that should be members."""
    settings = etcd_settings(cluster, host, unit)
    url = (settings.variable("ETCD_ADVERTISE_CLIENT_URLS") or "".join(etcd_urls(cluster, host, unit)[:1])).split(",")[0]
    authority = settings.variable("ETCD_TRUSTED_CA_FILE") or settings.variable("ETCD_CA_FILE")
    files = (authority, *(settings.variable(f"ETCD_PEER_{kind}_FILE") for kind in ("CERT", "KEY")))
    inside = "pod" if is_pod(unit.name) else "container" if unit.name == "etcd_container.service" else ""
    tls = tuple(filter(None, files)) if all(files) and url.startswith("https:") else ()
    state = cluster.read(AskEtcd(host, url or "http://localhost:2379", tls, inside))
    given = settings.option("--quota-backend-bytes") or settings.variable("ETCD_QUOTA_BACKEND_BYTES") or ""
    quota = (int(given) if given.isdecimal() and len(given) < 20 else 0) or _DEFAULT_QUOTA
    used = f"etcd's database on {host} has {size(state.size)} of its quota of {size(quota)}"
    yield from _alarms(state)
    if state.size >= 0.75 * quota:
        severity = Severity.ERROR if state.size >= 0.95 * quota else Severity.WARNING
        yield Finding(LOW_SPACE, severity, host, used, fix=_FREE_SPACE, about=links.unit(host, unit.name))
    names = some(sorted(member.name or member.peer_url for member in state.members))
    listed = f"etcd has {count(len(state.members), 'member')}: {names}"
    fix = "Each member counts towards the quorum, running or not. Compare `etcdctl member list` with [etcd]."
    if waiting := [member.peer_url for member in state.members if not member.name]:
        yield Finding(ETCD_MEMBERS, Severity.WARNING, "etcd", f"{listed}. {some(waiting)} has never started", fix=fix)
    elif len(state.members) != len(expected):
        yield Finding(ETCD_MEMBERS, Severity.WARNING, "etcd", f"{listed}. Its hosts are {some(expected)}", fix=fix)
    else:
        yield unit_finding(ETCD_MEMBERS, Severity.INFO, host, unit, f"{used}, among {count(len(expected), 'member')}")


def _alarms(state: EtcdState) -> Iterator[Finding]:
    if "NOSPACE" in state.alarms:
        summary = "etcd has raised the alarm NOSPACE, and refuses writes"
        fix = f"{_FREE_SPACE} Only then: etcdctl alarm disarm"
        yield Finding(NO_SPACE, Severity.ERROR, "etcd", summary, fix=fix, breaks=(links.API_SERVER,))
    if "CORRUPT" in state.alarms:
        summary = "etcd has raised the alarm CORRUPT: a member's data differs from the others'"
        fix = "Take a backup from a sound member. `etcdctl alarm list` names the one to replace."
        yield Finding(CORRUPT, Severity.ERROR, "etcd", summary, fix=fix, breaks=(links.API_SERVER,))


def storage_pool(cluster: Snapshot, host: str) -> Iterator[Finding]:
    for pool in cluster.read(ThinPools(host)):
        if (used := max(pool.data, pool.metadata)) >= 0.8:
            part, is_full = "data" if used == pool.data else "metadata", used >= 0.9  # dm.min_free_space is 10%
            summary = f"Docker's storage pool {pool.name} on {host} has used {used:.0%} of its {part}"
            yield Finding(
                STORAGE_POOL_FULL,
                Severity.ERROR if is_full else Severity.WARNING,
                host,
                summary + (", so it starts no container" if is_full else ""),
                fix="Extend the pool if `vgs` shows free space. Otherwise look for what fills it: docker images",
                about=Ref("Host", host),
            )
