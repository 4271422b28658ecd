"""What holds for each rule when its user may read nothing. A test's id has the rule's file, for `-k`."""

import pytest

from shiftwright.diagnosis.triage import triage
from shiftwright.diagnosis.triage.rule import all_rules
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.ids import FORBIDDEN
from shiftwright.model.snapshot import Unread
from shiftwright.model.sources import FiringAlerts, SlimPods, TlsCertificates
from tests.lab.cases import Objects

# Scripts rely on the exit code, so no new area belongs here.
MAY_GIVE_EXIT_CODE_3 = {
    *("hosts", "inventory", "namespace_exists", "masters", "controllers", "etcd", "machines", "other_requests"),
    *("node_conditions", "node_updates", "workers", "pending_pods", "containers", "daemonsets", "refused_pods"),
    *("stranded_pods", "operators", "pools", "cluster_version", "infra_subscriptions"),
}


class Forbidding(Objects):
    def read(self, source):
        if isinstance(source, Address | SlimPods | TlsCertificates | FiringAlerts):
            raise Unread(Finding(FORBIDDEN, Severity.UNKNOWN, str(source), f"You may not read {source}"))
        return super().read(source)


def file_and_name(rule):
    return f"{rule.check.__module__.rpartition('.')[2]}.{rule.name}"


@pytest.mark.parametrize(
    "rule", [rule for rule in all_rules() if rule.name not in MAY_GIVE_EXIT_CODE_3], ids=file_and_name
)
def test_an_area_that_cannot_be_read_is_not_examined(rule):
    assert rule.optional, (
        f'Add optional="AREA" to the @rule of {rule.name}, or a user who may not read its resource gets exit code 3'
    )
    assert rule.optional not in triage(Forbidding([])).areas, (
        f"Nothing could be read, yet {rule.optional} count as examined. Yield the `gaps` of each list in {rule.name}"
    )
