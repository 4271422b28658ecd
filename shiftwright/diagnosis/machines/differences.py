"""How a Machine or a set differs from those that work. The difference is often the only trace of the cause."""

from dataclasses import dataclass

from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.machines.providers import GCP, at, provider_of, spelled
from shiftwright.diagnosis.machines.sets import provider_spec
from shiftwright.model.address import Obj
from shiftwright.model.objects import name_of


@dataclass(frozen=True)
class FirewallGap:
    noun: str
    lacking: str
    is_total: bool  # it shares nothing with any that works
    evidence: tuple[str, ...]


def differences(index: MachineIndex, obj: Obj) -> dict[str, str]:
    """By trait, a sentence for each value that no working Machine has."""
    spec, peers = provider_spec(obj), _peers(index, obj)
    provider = provider_of(spec)
    traits = {"region": provider.region, "Ignition Secret": "userDataSecret.name", **provider.traits}
    found = {}
    for trait, path in traits.items():
        own = at(spec, path)
        if peers and all(at(provider_spec(peer), path) != own for peer in peers):
            theirs = spelled(at(provider_spec(peers[0]), path))
            found[trait] = f"Its {trait} is {spelled(own)}; that of {name_of(peers[0])}, which works, is {theirs}."
    return found


def firewall_gap(index: MachineIndex, obj: Obj) -> FirewallGap | None:
    """The network tags or security groups that it lacks. Having more than a working Machine is harmless."""
    provider = provider_of(provider_spec(obj))

    def rules_of(other: Obj) -> set[str]:
        rules = at(provider_spec(other), provider.firewall)
        return set(map(spelled, rules)) if isinstance(rules, list) else set()

    own, peers = rules_of(obj), _peers(index, obj)
    if not peers or any(rules_of(peer) <= own for peer in peers):
        return None
    nearest = min(peers, key=lambda peer: len(rules_of(peer) - own))
    noun = "network tags" if provider is GCP else "security groups"
    evidence = (
        f"Its {noun}: {spelled(sorted(own))}",
        f"Those of {name_of(nearest)}, which works: {spelled(sorted(rules_of(nearest)))}",
        f"Firewall rules go by {noun}. Without them a machine cannot fetch its Ignition config from port 22623.",
    )
    is_total = not any(own & rules_of(peer) for peer in peers)
    return FirewallGap(noun, spelled(sorted(rules_of(nearest) - own)), is_total, evidence)


def _peers(index: MachineIndex, obj: Obj) -> list[Obj]:
    kind = provider_spec(obj).get("kind")
    return [peer for peer in index.working if provider_spec(peer).get("kind") == kind]
