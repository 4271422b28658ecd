"""The failing ClusterOperators: what each says, for how long, and which control-plane nodes they blame."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from shiftwright.diagnosis.conditions import earliest
from shiftwright.diagnosis.namespaces import readable
from shiftwright.diagnosis.operator_messages import whole_text
from shiftwright.diagnosis.operators import failing_conditions, is_upgrading
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, name_of, since
from shiftwright.model.snapshot import Snapshot

# The thresholds of `oc adm upgrade status` (oc, pkg/cli/admin/upgrade/status/controlplane.go).
DIP = timedelta(minutes=5)
_UNAVAILABLE, DEGRADED = timedelta(minutes=20), timedelta(minutes=40)
INSTALLATION = timedelta(hours=1)  # the longest that the installer waits for the operators

# NodeController in library-go, pkg/operator/staticpod/controller/node
_NOT_READY = re.compile(
    r'node "([^"]+)" not ready(?: since (\S+ \S+) \+0000 UTC because (\w*) \((.*?)\)(?=, node "|$))?', re.MULTILINE
)
# The API servers have one pod on each master, and so has the ControlPlaneMachineSet one Machine.
_SHORT = re.compile(r"(\d+) of \d+ requested instances are unavailable|Missing (\d+) available replica")


@dataclass(frozen=True)
class Failure:
    operator: Obj
    kinds: tuple[str, ...]

    @property
    def name(self) -> str:
        return name_of(self.operator)

    @property
    def text(self) -> str:
        return whole_text(self.operator, self.kinds)

    @property
    def began(self) -> datetime | None:
        return earliest(self.operator, self.kinds)

    @property
    def masters_short(self) -> int:
        """On how many masters it lacks an instance."""
        return max((int(pods or machines) for pods, machines in _SHORT.findall(self.text)), default=0)

    @property
    def masters_not_ready(self) -> list[tuple[str, str, str]]:
        """Each master that it calls not ready: its name, since when, and why."""
        return [(node, began, why or reason) for node, began, reason, why in _NOT_READY.findall(self.text)]

    def is_passing(self, cluster: Snapshot) -> bool:
        """Whether an upgrade or installation would explain it: it has only just dipped, or has yet to start."""
        return self.began is not None and cluster.now - self.began < (INSTALLATION if is_installing(cluster) else DIP)

    def is_tolerated(self, cluster: Snapshot) -> bool:
        """Whether an upgrade or installation runs, and the failure is too young to count as an error in one."""
        if not any(map(is_upgrading, _versions(cluster))):
            return False
        ages = {kind: cluster.now - began for kind in self.kinds if (began := since(self.operator, kind))}
        is_young = all(age < (_UNAVAILABLE if kind == "Available" else DEGRADED) for kind, age in ages.items())
        return bool(ages) and (is_young or self.is_passing(cluster))


def failures(cluster: Snapshot) -> list[Failure]:
    """Those that are unavailable or degraded. There are none where the operators cannot be read."""
    operators = readable(cluster, resources.CLUSTER_OPERATORS)
    return [Failure(one, tuple(kinds)) for one in operators if (kinds := failing_conditions(one))]


def is_installing(cluster: Snapshot) -> bool:
    """Whether the first version has yet to be completed."""
    histories = (dig(version, "status", "history", default=[]) for version in _versions(cluster))
    return any(len(history) == 1 and history[0].get("state") == "Partial" for history in histories)


def _versions(cluster: Snapshot) -> list[Obj]:
    return readable(cluster, resources.CLUSTER_VERSIONS)
