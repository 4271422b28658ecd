"""The ClusterVersion."""

import re
from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.conditions import said_by, words_of
from shiftwright.diagnosis.ids import UPGRADE_IN_PROGRESS
from shiftwright.diagnosis.operators import is_upgrading
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import holds, since
from shiftwright.model.snapshot import Snapshot

VERSION_FAILING = declare("version-failing", "The ClusterVersion reports `Failing=True`.")
_WAITS_FOR = re.compile(r"[Cc]luster operators? ([a-z0-9, -]+?) (?:is|are|has|have) ")


@rule(Layer.OPERATORS, needs.VERSIONS)
def cluster_version(cluster: Snapshot) -> Iterator[Finding]:
    for version in cluster.all(resources.CLUSTER_VERSIONS):
        about = Ref.of("ClusterVersion", version)
        if holds(version, "Failing"):
            summary, said = "The cluster cannot reach or keep its version", said_by(version, "Failing")
            finding = Finding(VERSION_FAILING, Severity.ERROR, "clusterversion", summary, said, "oc adm upgrade")
            awaited = tuple(map(links.operator, words_of(_WAITS_FOR.findall(" ".join(said)))))
            finding = replace(finding, about=about, since=since(version, "Failing"), caused_by=awaited)
            yield replace(finding, may_follow=tuple(map(links.operator, words_of(said))))
        elif is_upgrading(version):
            summary, said = (
                "An upgrade is under way: nodes and operators restart in turn",
                said_by(version, "Progressing"),
            )
            finding = Finding(UPGRADE_IN_PROGRESS, Severity.INFO, "clusterversion", summary, said)
            yield replace(finding, about=about, since=since(version, "Progressing"))
