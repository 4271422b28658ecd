"""How a rule is declared, and the list of all rules."""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache
from importlib import import_module

from shiftwright.diagnosis import rules
from shiftwright.model.finding import Finding, Impact, Severity
from shiftwright.model.ids import NOT_EXAMINED
from shiftwright.model.needs import Need


class Layer(IntEnum):
    """Where a rule looks. Among findings of one severity and impact, those of a lower layer come first."""

    HOSTS = auto()
    CONTROL_PLANE = auto()
    MACHINES = auto()
    NODES = auto()
    STORAGE = auto()
    SCHEDULING = auto()
    PODS = auto()
    SERVICES = auto()
    OPERATORS = auto()
    SETTINGS = auto()
    ALERTS = auto()

    @property
    def impact(self) -> Impact:
        return (
            Impact.PLATFORM
            if self in (Layer.HOSTS, Layer.CONTROL_PLANE, Layer.MACHINES, Layer.NODES, Layer.OPERATORS)
            else Impact.APPLICATION
        )


@dataclass(frozen=True)
class Rule:
    check: Callable[..., Iterable[Finding]]
    layer: Layer
    needs: tuple[Need, ...]
    namespaced: bool
    optional: str | None

    @property
    def name(self) -> str:
        return self.check.__name__


def rule(
    layer: Layer, *needs: Need, namespaced: bool = False, optional: str | None = None
) -> Callable[[Callable[..., Iterable[Finding]]], Rule]:
    """Declare a function from a snapshot to findings, with every resource that it reads.

    A `namespaced` one also takes the namespace of `-n`, or None. `optional` names the rule's area, in the plural.
    When some of that cannot be read, it is listed as not examined, and the exit code stays as it is.
    """
    return lambda check: Rule(check, layer, needs, namespaced, optional)


def not_examined(what: str) -> Finding:
    """What a rule yields for an area that it left out. `what` completes "Not examined: ...", with the reason."""
    return Finding(NOT_EXAMINED, Severity.INFO, what, f"Not examined: {what}")


@cache
def all_rules() -> tuple[Rule, ...]:
    """By layer, then by file, then as they stand in it."""
    names = sorted(module.name for module in pkgutil.iter_modules(rules.__path__))
    modules = (import_module(f"{rules.__name__}.{name}") for name in names)
    found = dict.fromkeys(one for module in modules for one in vars(module).values() if isinstance(one, Rule))
    return tuple(sorted(found, key=lambda one: one.layer))


def needs_of(resource: str) -> list[Need]:
    return [need for one in all_rules() for need in one.needs if need.resource == resource]
