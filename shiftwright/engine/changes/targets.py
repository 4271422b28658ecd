"""Telling the objects that a plan showed from those that came later."""

from collections.abc import Iterable, Iterator, Mapping

from shiftwright.diagnosis.drain.obstacles import serves_static_pod
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import controller_of

NOT_IN_PLAN = declare(
    "not-in-plan", "A step would delete or evict an object that the plan did not show. It blocks, waivably."
)

_LONGEST_PREFIX = 58  # the API server cuts a generateName there


def by_uid(resource: str, objects: Iterable[Obj]) -> dict[str, str]:
    """The objects' addresses by UID. What an earlier step of a plan creates has no UID, so its address stands in."""
    addressed = ((obj, str(Address.of(resource, obj))) for obj in objects)
    return {obj["metadata"].get("uid", address): address for obj, address in addressed}


def to_be_made(targets: Mapping[str, str]) -> set[str]:
    """The addresses of those that an earlier step creates. Earlier releases gave them an empty UID."""
    return {address for uid, address in targets.items() if uid in ("", address)}


def not_in_plan(resource: str, objects: Iterable[Obj], reviewed: Mapping[str, str], fate: str) -> Iterator[Finding]:
    """An error for each object that was not reviewed. `reviewed` holds addresses by UID."""
    for obj in objects:
        address, uid = str(Address.of(resource, obj)), obj["metadata"].get("uid", "")
        if uid not in reviewed and not (resource == "pods" and _is_replacement(obj, reviewed.values())):
            summary = f"{address} (UID {uid[:8]}) was not in the plan, and would be {fate}"
            fix = "Look at it. To go on with it, waive this; to see it in a plan, make a new one."
            about = Ref.of(obj.get("kind", ""), obj)
            yield Finding(NOT_IN_PLAN, Severity.ERROR, address, summary, fix=fix, waivable=True, about=about)


def _is_replacement(pod: Obj, reviewed: Iterable[str]) -> bool:
    """Whether it is another pod of a controller whose pods were reviewed, such as one that an earlier drain moved."""
    prefix = pod["metadata"].get("generateName", "")[:_LONGEST_PREFIX]
    if not (prefix and controller_of(pod)):
        return serves_static_pod(pod)
    start = f"{pod['metadata']['namespace']}/pods/{prefix}"
    return any(address.startswith(start) and "-" not in address.removeprefix(start) for address in reviewed)
