"""The objects that a loop goes through."""

from shiftwright.diagnosis.upgrade.members import pools_of
from shiftwright.engine.value import At, Value
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import is_deleting, name_of
from shiftwright.model.resources import POOLS
from shiftwright.model.snapshot import Snapshot


class Selection(Value):
    """A list of objects. With `pool`, only the nodes that this MachineConfigPool updates."""

    among: At
    pool: str | None = None

    def __str__(self) -> str:
        return f"{self.among} in the pool {self.pool}" if self.pool else str(self.among)

    def objects(self, cluster: Snapshot) -> list[Obj]:
        """In the order of their names, and without those that are being deleted."""
        found = sorted((obj for obj in cluster.all(self.among) if not is_deleting(obj)), key=name_of)
        if self.pool is None:
            return found
        pools = cluster.all(POOLS)
        cluster.one(Address(POOLS, name=self.pool))
        return [node for node in found if pools_of(node, pools) == [self.pool]]


class Item(Value):
    """One object of a selection, as the plan showed it."""

    address: At
    uid: str | None  # None for an object that an earlier step creates
    of: Selection
    loop: int  # tells one loop from a later one over the same objects

    def is_among(self, objects: list[Obj]) -> bool:
        return any(
            name_of(obj) == self.address.name and self.uid in (None, obj["metadata"].get("uid")) for obj in objects
        )

    def is_gone(self, cluster: Snapshot) -> bool:
        """A later object of its name is not the item."""
        return not self.is_among(cluster.all(self.address))
