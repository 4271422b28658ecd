"""The input that every move takes: which nodes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field, field_validator

from shiftwright.diagnosis.infra_nodes import infra_label
from shiftwright.diagnosis.placement.targets import ROLE, Targets, is_descriptive, labels_text
from shiftwright.engine.inputs import Inputs, Option, Pick
from shiftwright.model.objects import labels_of, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
_LABEL = re.compile(rf"""((?:[a-z0-9](?:[a-z0-9.-]{{0,251}}[a-z0-9])?/)?{_NAME})(?:=(["']?)({_NAME})?\2)?""")


def _labels(text: str) -> dict[str, str]:
    labels: dict[str, str] = {}
    for term in map(str.strip, text.split(",")):
        if not (found := _LABEL.fullmatch(term)):
            raise ValueError(f"{term!r} is not a node label; write KEY=VALUE, as in {ROLE}infra=")
        if labels.setdefault(found[1], found[3] or "") != (found[3] or ""):
            raise ValueError(f"{found[1]} is given two values, and no node can have both")
    return labels


def _node_labels(cluster: Snapshot, _: Mapping[str, str]) -> Iterator[Option]:
    """The release's infra label, then the other roles, then the administrators' own labels."""
    default = labels_text(infra_label(cluster.platform))
    carriers: dict[str, list[str]] = defaultdict(list, {default: []})
    for node in cluster.all("nodes"):
        for key, value in labels_of(node).items():
            if not is_descriptive(key):
                carriers[f"{key}={value}"].append(name_of(node))
    for label in sorted(carriers, key=lambda text: (text != default, not text.startswith(ROLE), text)):
        names = carriers[label]
        note = f"{count(len(names), 'node')}: {some(names, 3)}" if names else "no node has it"
        yield Option(label, note, chosen=label == default)


class MoveInputs(Inputs):
    selector: Annotated[str, Pick(_node_labels, free=True)] = Field(
        "", description="Label of the target nodes, as KEY=VALUE (default: the release's infra label)"
    )

    @field_validator("selector")
    @classmethod
    def _is_labels(cls, text: str) -> str:
        return text and labels_text(_labels(text))

    def targets(self, cluster: Snapshot) -> Targets:
        return Targets.of(cluster, _labels(self.selector) if self.selector else infra_label(cluster.platform))
