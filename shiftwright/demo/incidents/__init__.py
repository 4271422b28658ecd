"""The drills: each is a healthy practice cluster with one incident in its past.

A family's file goes from name to drill. Its `story` is a list of chapters as in `scenario.py`, each with its `ago`.
The story only does what a person did. What follows from that is left to the controllers, which also read `images`:
what goes wrong with a container of that image. `files` replaces files on a host.
"""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from importlib.resources import files

import yaml

from shiftwright.demo.objects import Object, merged
from shiftwright.demo.scenario import Chapter, Scenario, load_scenario, objects_in

FAMILIES = ("traffic", "workloads", "admission", "upgrades", "nodes")


@dataclass(frozen=True)
class Incident:
    name: str
    release: int
    page: str  # what the operator is told, which names no cause
    written: Object

    def scenario(self) -> Scenario:
        healthy = load_scenario(self.release, healthy=True)
        story = (
            Chapter(timedelta(**one["ago"]), tuple(objects_in(merged(one, {"ago": None}))), is_timed=True)
            for one in self.written["story"]
        )
        other = healthy.hosts["profiles"]["other"]
        profiles = {host: merged(other, {"files": own}) for host, own in self.written.get("files", {}).items()}
        return replace(
            healthy,
            chapters=(*healthy.chapters, *story),
            images=self.written.get("images", {}),
            hosts=merged(healthy.hosts, {"profiles": profiles}),
        )


@cache
def incidents() -> dict[str, Incident]:
    texts = (files(__name__).joinpath(f"{family}.yaml").read_text("utf-8") for family in FAMILIES)
    return {
        name: Incident(name, written["release"], written["page"], written)
        for text in texts
        for name, written in yaml.safe_load(text).items()
    }
