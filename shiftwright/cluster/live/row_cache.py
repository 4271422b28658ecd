"""Rows by key, with subscribers that are called when they change."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple

from shiftwright.cluster.slim.shape import Row, Shape

Key = tuple[str, str]
"""Namespace and name. The namespace of an object outside namespaces is empty."""


class Change(NamedTuple, Generic[Row]):
    key: Key
    old: Row | None  # None: the row is new
    new: Row | None  # None: the row is gone


class RowCache(Generic[Row]):
    def __init__(self, shape: Shape[Row]) -> None:
        self.shape = shape
        self.rows: dict[Key, Row] = {}
        self.subscribers: list[Callable[[Sequence[Change[Row]]], None]] = []

    def update(self, rows: Iterable[tuple[Key, Row | None]]) -> None:
        """Set or remove rows. Most updates to an object leave its row as it was, and no subscriber hears of those."""
        before: dict[Key, Row | None] = {}
        for key, row in rows:
            if (old := self.rows.get(key)) != row:
                before.setdefault(key, old)
                if row is None:
                    del self.rows[key]
                else:
                    self.rows[key] = row
        for key in self._beyond_bound():
            before.setdefault(key, self.rows.pop(key))
        changes = [Change(key, old, new) for key, old in before.items() if (new := self.rows.get(key)) != old]
        if changes:
            self.notify(changes)

    def keep_only(self, wanted: Callable[[Key], bool]) -> None:
        self.update([(key, None) for key in self.rows if not wanted(key)])

    def notify(self, changes: Sequence[Change[Row]]) -> None:
        for subscriber in list(self.subscribers):
            subscriber(changes)

    def _beyond_bound(self) -> list[Key]:
        bound = self.shape.bound
        if bound is None or len(self.rows) <= bound.most * 1.1:  # the slack spares a sort for each new row
            return []
        return sorted(self.rows, key=lambda key: bound.rank(self.rows[key]))[: -bound.most]
