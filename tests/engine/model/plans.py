"""A random cluster, and a random plan that can run on it."""

from dataclasses import replace

from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.certificates import ApproveCsr
from shiftwright.engine.changes.clone import Clone
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.planner import preview_steps
from shiftwright.engine.step import Step
from tests.engine.model.world import KEYS, NAMES, as_merge
from tests.engine.scenario import workflow

CACHE = {"labels.kind": "cache"}  # what a deletion by selector takes
QUESTION = "Shall the run go on?"
KINDS = ("create", "clone", "patch", "patch", "mark", "name", "uid", "selector", "evict", "csr", "wait", "ask", "nest")


def random_fields(world, random):
    return {f"data.{key}": world.new("v") for key in random.sample(KEYS, 2)} | (CACHE if random.random() < 0.4 else {})


def populate(world, random):
    for name in random.sample(NAMES, 4):
        world.create(world.at(name), random_fields(world, random))
    for name, owner in random.sample([("web-1", "first"), ("web-2", "first"), ("bare", None)], 2):
        world.add_pod(name, owner)
    for honest in random.choice([[True], [True, False], [False, True, True]]):
        world.add_request(honest=honest)
    world.changes()


class RandomPlan:
    """`changes` lists what it does in order, with the changes of nested workflows in their place."""

    def __init__(self, world, random):
        self._world, self._random = world, random
        self._will_be = {at: dict(thing.fields) for at, thing in world.things.items() if "/configmaps/" in at}
        self._uids = {at: world.things[at].uid for at in self._will_be}
        self._inner, self.changes, self.gates, self.by_title = {}, [], [], {}
        self._steps = self._some(random.randint(2, 6), KINDS)
        self.workflow = replace(workflow(), plan=self._foreseen)

    def find(self, id):
        return workflow(*self._inner[id]) if id in self._inner else self.workflow

    def _foreseen(self, given, cluster):
        for step in self._steps:
            if isinstance(step.do, RunWorkflow):
                inner, _ = preview_steps(self._inner[step.do.run_workflow], cluster)
                step = step.model_copy(update={"do": step.do.with_planned_steps(inner)})
            cluster = step.do.simulate(cluster) if step.do else cluster
            yield step

    def _some(self, number, kinds):
        steps = []
        while len(steps) < number:
            kind, until = self._random.choice(kinds), ()
            if (change := self._change(kind)) is None and kind != "wait":
                continue
            if kind == "wait" or self._random.random() < 0.15:
                self.gates.append(self._world.at(self._world.new("gate")))
                until = (Gone(gone=self.gates[-1]),)
            if change and kind != "nest":
                self.changes.append(change)
            steps.append(Step(title=self._world.new(f"{kind} "), do=change, until=until))
            self.by_title[steps[-1].title] = change
        return steps

    def _change(self, kind):
        world, random, will_be = self._world, self._random, self._will_be
        free = [world.at(name) for name in NAMES if world.at(name) not in will_be]
        at = random.choice(sorted(will_be)) if will_be else None
        match kind:
            case "create" | "clone" if free:
                new, fields = random.choice(free), random_fields(world, random)
                will_be[new], parts = fields, {"create": new, "manifest": world.manifest(new, fields)}
                return Clone(**parts, clone=world.manifest("pattern", {})) if kind == "clone" else Create(**parts)
            case "patch" if at:
                keys = random.sample(KEYS, random.randint(1, 2))
                fields = {f"data.{key}": world.new("p") if random.random() < 0.8 else None for key in keys}
                return Patch(patch=at, merge=as_merge(fields))
            case "mark" if at:
                will_be[at]["labels.kind"] = value = random.choice(["cache", world.new("m")])
                return Mark(mark=at, labels={"kind": value})
            case "name" | "uid" if at:
                del will_be[at]
                uid = self._uids.pop(at, None)
                return Delete(delete=at, uid=uid if kind == "uid" else None)
            case "selector":
                for taken in [one for one, fields in will_be.items() if CACHE.items() <= fields.items()]:
                    del will_be[taken]
                    self._uids.pop(taken, None)
                return Delete(delete=f"{world.ns}/configmaps/*?labels=kind=cache")
            case "evict":
                return Evict(evict=world.node)
            case "csr":
                return ApproveCsr(approve_csr="serving", host=world.node)
            case "ask":
                return Ask(ask=QUESTION)
            case "nest":
                id = world.new("inner")
                self._inner[id] = self._some(random.randint(1, 3), KINDS[:-1])
                return RunWorkflow(run_workflow=id, inputs={}, part=len(self._inner))
        return None
