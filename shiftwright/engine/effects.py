"""What a plan does, in a few lines. They follow from its changes and conditions, and claim no more than those show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple

from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.bastion import RemoveSaved
from shiftwright.engine.changes.certificates import ApproveCsr
from shiftwright.engine.changes.copy_off import CopyOff
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.hosts import EditFile, Fetch, Run
from shiftwright.engine.changes.inventory import InventoryEdit
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.master_config import ValidateMasterConfig
from shiftwright.engine.changes.playbook import RunPlaybook
from shiftwright.engine.changes.reboot import Reboot
from shiftwright.engine.changes.removal import DeleteDrained, ScaleDown
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.changes.units import RestartUnit
from shiftwright.engine.conditions.pods import RolledOut
from shiftwright.engine.conditions.pools import Resumed
from shiftwright.engine.conditions.workloads import Moved
from shiftwright.engine.plan import PlannedStep, innermost
from shiftwright.model.address import Address
from shiftwright.model.objects import dig
from shiftwright.model.redaction import redact_text
from shiftwright.model.resources import DAEMONSETS, DEPLOYMENT_CONFIGS, DEPLOYMENTS, STATEFUL_SETS
from shiftwright.text import count, some

CREATES, CHANGES, DELETES, SAVES = "Creates", "Changes", "Deletes", "Saves"
EVICTS, REBOOTS, RESTARTS = "Evicts", "Reboots", "Restarts"
_ORDER = (CREATES, CHANGES, DELETES, EVICTS, "Approves", "Runs", SAVES, REBOOTS, RESTARTS)
_WORKLOADS = (DAEMONSETS, DEPLOYMENT_CONFIGS, DEPLOYMENTS, STATEFUL_SETS)
_NAMED = 4


class _Effect(NamedTuple):
    verb: str
    name: str
    kind: str = ""  # what several such things are counted as
    namespace: str | None = None


def effects(steps: Sequence[PlannedStep]) -> dict[str, str]:
    """What is created, changed, deleted, restarted and so on, by verb."""
    found: dict[str, dict[str, list[_Effect]]] = defaultdict(lambda: defaultdict(list))
    inner = list(innermost(steps))
    for effect in dict.fromkeys(_effects(inner)):
        found[effect.verb][effect.kind].append(effect)
    said = {verb: "; ".join(map(_listed, found[verb].values())) for verb in _ORDER if verb in found}
    if any(verb != SAVES for verb in said):
        is_open = any(isinstance(p.step.do, Run | RunPlaybook | RunWorkflow | CopyOff) for p in inner if p.writes)
        if RESTARTS not in said:
            why = "that depends on the commands" if is_open else "no step asks for it, but a controller may"
            said[RESTARTS] = "what runs there" if REBOOTS in said and not is_open else f"not known: {why}"
        elif is_open:
            said[RESTARTS] += "; the commands may restart more"
    return {verb: redact_text(text) for verb, text in said.items()}


def without_undo(steps: Sequence[PlannedStep], undo_kind: str = "impossible") -> list[str]:
    """The titles of the steps that have no undo, also within a step that is a workflow."""
    return [
        one.step.title
        for planned in steps
        for one in ([planned] if planned.undo_kind == undo_kind else planned.parts)
        if one.undo_kind == undo_kind
    ]


def _listed(alike: list[_Effect]) -> str:
    first, names = alike[0], some((effect.name for effect in alike), _NAMED)
    spaces = {effect.namespace for effect in alike}
    where = f" in {first.namespace}" if first.namespace and len(spaces) == 1 else ""
    if first.kind and len(alike) > 1:
        return f"{count(len(alike), first.kind)}{where}: {names}"
    return f"{first.kind} {names}{where}" if first.verb == CREATES else names + where


def _effects(steps: Iterable[PlannedStep]) -> Iterator[_Effect]:
    has_written = False
    for planned in steps:
        has_written |= planned.writes
        if planned.writes:
            yield from _of_change(planned)
        if has_written:
            yield from _of_conditions(planned)


def _of_change(planned: PlannedStep) -> Iterator[_Effect]:
    match change := planned.step.do:
        case None | Ask():
            pass
        case Create():
            kind = change.manifest.get("kind", "object")
            yield _Effect(CREATES, str(change.create.name), kind, change.create.namespace)
        case ScaleDown() | DeleteDrained():
            yield from [_on_object(CHANGES, change.patch)] if isinstance(change, ScaleDown) else []
            yield from (_on_object(DELETES, Address.parse(at)) for at in change.targets(planned.before).values())
        case Patch():
            yield _on_object(CHANGES, change.patch)
            if change.patch.resource in _WORKLOADS and dig(change.merge, "spec", "template"):
                yield _restart(change.patch)
        case Mark():
            yield _on_object(CHANGES, change.mark)
        case Delete():
            yield from (_on_object(DELETES, Address.parse(at)) for at in sorted(planned.before.values()))
        case Evict():
            yield _Effect(EVICTS, f"{count(len(planned.before), 'pod')} from {change.evict}")
        case EditFile():
            is_new = planned.before["content"] is None
            yield _Effect(DELETES if change.absent else CREATES if is_new else CHANGES, change.subject, "file")
        case RestartUnit():
            yield _Effect(RESTARTS, change.subject, "unit")
        case Reboot():
            yield _Effect(REBOOTS, change.reboot, "node")
        case ApproveCsr():
            yield _Effect("Approves", change.subject)
        case Run():
            words = redact_text(" ".join(change.run))  # before it is cut, as half a secret is not recognised
            yield _Effect("Runs", f"{shorten(words, 60, break_on_hyphens=False, placeholder=' ...')} on {change.host}")
        case ValidateMasterConfig():
            yield _Effect("Runs", f"OpenShift's validator on {change.validate_master_config.host}")
        case RunPlaybook():
            yield _Effect("Runs", f"the playbook {change.run_playbook.name}")
        case RunWorkflow():
            yield _Effect("Runs", f"{change.subject}, which is planned when it is reached")
        case CopyOff():
            yield _Effect("Runs", f"the commands that make {change.subject}")
        case Fetch():
            yield _Effect(SAVES, f"{'a copy' if '/' in change.fetch else 'the log'} of {change.subject}")
        case RemoveSaved():
            yield _Effect(DELETES, change.subject, "file")
        case InventoryEdit():
            yield _Effect(CHANGES, change.subject, "file")
        case _:
            yield _Effect(SAVES if change.on_bastion else CHANGES, change.subject)


def _of_conditions(planned: PlannedStep) -> Iterator[_Effect]:
    """The restarts that a step waits for, where an operator makes them."""
    for condition in planned.step.until:
        match condition:
            case Moved():
                yield from (_restart(to.address) for to in condition.moved)
            case RolledOut(beyond=int()):
                yield _restart(condition.rolled_out)
            case Resumed():
                yield _Effect(RESTARTS, f"the nodes of pool {condition.resumed.name}, if an update is waiting")


def _restart(workload: Address) -> _Effect:
    return _Effect(RESTARTS, f"{workload.plural}/{workload.name}", "workload", workload.namespace)


def _on_object(verb: str, address: Address) -> _Effect:
    """Many operators have one object that is named `cluster`, and share the plural `configs`."""
    resource = ".".join(address.resource.split(".")[: 2 if address.plural == "configs" else 1])
    return _Effect(verb, f"{resource}/{address.name}", "object", address.namespace)
