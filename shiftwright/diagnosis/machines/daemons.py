"""The DaemonSets that a taint keeps off infra nodes."""

from collections.abc import Iterator

from shiftwright.diagnosis.machines.sets import INFRA
from shiftwright.diagnosis.scheduling import label_obstacles, taint_text, untolerated
from shiftwright.diagnosis.scheduling.taints import is_condition
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.objects import dig, labels_of, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

DAEMONSET_KEPT_OFF = declare(
    "daemonset-kept-off", "A DaemonSet does not tolerate the taint of the infra nodes, and would run there without it."
)
DAEMONSET_MISSCHEDULED = declare(
    "daemonset-misscheduled", "`dns-default` has pods on infra nodes whose taint it does not tolerate."
)

_CONFIG_DAEMON = Address(resources.DAEMONSETS, "openshift-machine-config-operator", "machine-config-daemon")
_DNS = Address(resources.DAEMONSETS, "openshift-dns", "dns-default")
_TOLERATE_IN_DNS = (
    "Tolerate the taint in spec.nodePlacement.tolerations of dns.operator/default. "
    "That list replaces the default, so repeat the master toleration."
)


def kept_off(daemonset: Obj, nodes: list[Obj], where: str) -> Finding | None:
    """A warning if it would run on some of these nodes but for their taints."""
    spec = dig(daemonset, "spec", "template", "spec", default={})
    taints = {
        taint_text(taint)
        for node in nodes
        if not any(label_obstacles(spec, node))
        for taint in untolerated(spec.get("tolerations"), node)
        if not is_condition(taint)
    }
    if not taints:
        return None
    subject = qualified_name(daemonset)
    effect, fix = _effect(daemonset)
    summary = f"The taint {', '.join(sorted(taints))} keeps the DaemonSet {subject} off {where}"
    about = Ref.of("DaemonSet", daemonset)
    finding = Finding(DAEMONSET_KEPT_OFF, Severity.WARNING, subject, summary, effect, fix, about=about)
    return finding if fix else finding.offering("This adds the toleration", Remedy.of("move-logging"))


def platform_daemons(cluster: Snapshot) -> Iterator[Finding]:
    """Check machine-config-daemon and dns-default against the taints of the infra nodes."""
    nodes = [node for node in cluster.all("nodes") if INFRA in labels_of(node) and dig(node, "spec", "taints")]
    if not nodes:
        return
    cluster.want(_CONFIG_DAEMON, _DNS)
    where = some(map(name_of, nodes))
    if (daemon := cluster.get(_CONFIG_DAEMON)) and (finding := kept_off(daemon, nodes, where)):
        yield finding
    dns = cluster.get(_DNS)
    if dns and (stray := dig(dns, "status", "numberMisscheduled")) and kept_off(dns, nodes, where):
        summary = f"dns-default has {count(stray, 'misscheduled pod')}, placed before the infra taint reached the node"
        evidence = (f"It does not tolerate the taints of {where}.", "This raises KubeDaemonSetMisScheduled.")
        fix = f"{_TOLERATE_IN_DNS} Or delete its pods on those nodes, which then use the DNS pods of other nodes."
        yield Finding(
            DAEMONSET_MISSCHEDULED,
            Severity.WARNING,
            qualified_name(dns),
            summary,
            evidence,
            fix,
            about=Ref.of("DaemonSet", dns),
        )


def _effect(daemonset: Obj) -> tuple[tuple[str, ...], str | None]:
    address, tolerate = Address.of(_DNS.resource, daemonset), "If it belongs there, add a toleration for the taint."
    if address == _CONFIG_DAEMON:
        return ("Without it a node gets no system updates.",), "Use a taint that it tolerates, or add a toleration."
    if address == _DNS:
        effect = "Pods there use the DNS pods of other nodes. One that arrives before the taint counts as misscheduled."
        return (effect,), _TOLERATE_IN_DNS
    if address.namespace == "openshift-logging":
        return ("The logs of those nodes are not collected.",), None
    return (), tolerate
