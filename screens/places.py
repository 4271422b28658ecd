"""What `:` can go to besides commands: a pane, the list of a kind, or an object."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from heapq import nsmallest
from typing import Any

from shiftwright.model.finding import Ref
from shiftwright.model.kinds import KINDS, Kind, kind_called
from shiftwright.screens.finder import Command, Found
from shiftwright.screens.panes import pane_kinds
from shiftwright.screens.shell import OpenList, OpenObject, Shell

_MOST_OBJECTS = 40
_Named = tuple[str, bool, tuple[str, str]]  # the text to search, whether it is healthy, and the namespace and name


class Places:
    """It searches only the names that are in memory already, so typing sends no request."""

    def __init__(self, shell: Shell) -> None:
        self._post = shell.post_message
        has_api = bool(shell.session.target or shell.saved)
        self._kinds = KINDS if has_api else ()
        panes = pane_kinds().items()
        self._panes = [name for name, pane in panes if pane.is_on_home(shell.session, saved=shell.saved is not None)]
        self._names: dict[Kind, list[_Named]] = {}
        known: Mapping[str, Mapping[tuple[str, str], Any]] = (
            shell.saved.names() if shell.saved else shell.watches.rows()
        )
        for resource, rows in known.items():
            if resource != "events" and (kind := kind_called(resource)):
                self._names[kind] = [
                    (f"{key[0]}/{key[1]}".lower(), not getattr(row, "unhealthy", False), key)
                    for key, row in rows.items()
                ]

    def among(self, typed: str, commands: Sequence[Found]) -> list[Found]:
        """The choices for what is typed, with the commands that fit it in their place."""
        first, *rest = typed.lower().split() or [""]
        if first in self._panes and kind_called(first) is None:
            return [self._list(first, rest), *commands]
        if (kind := kind_called(first)) and self._kinds:
            objects, listed = list(self._objects(rest, [kind])) if rest else [], self._list(kind.plural.lower(), rest)
            is_clear = len(objects) == 1 or any(_is_named(one, rest) for one in objects[:1])
            if is_clear and not any(_is_named(one, rest) for one in objects[1:2]):
                return [*objects, listed, *commands]
            return [*commands, listed, *objects] if rest and not objects else [listed, *commands, *objects]
        names = dict.fromkeys([*self._panes, *(kind.plural.lower() for kind in self._kinds if first)])
        lists = [self._list(name, rest) for name in names if name.startswith(first)]
        found = [*commands, *lists, *(self._objects([first, *rest], list(self._names)) if first else ())]
        if first and self._kinds and not found:
            found.append(
                Command(typed, "look for a resource of that name", partial(self._post, OpenList(first, " ".join(rest))))
            )
        return found

    def _objects(self, words: list[str], kinds: list[Kind]) -> Iterator[Command]:
        """Whole names first, and then what is unhealthy."""
        fitting: list[tuple[bool, bool, int, str, tuple[str, str], int]] = []
        for number, kind in enumerate(kinds):
            names = self._names.get(kind, [])
            for word in words:
                names = [one for one in names if word in one[0]]
            fitting += [
                (words[-1] not in (text, key[1]), is_healthy, len(key[1]), text, key, number)
                for text, is_healthy, key in names
            ]
        for _, is_healthy, _, _, (namespace, name), number in nsmallest(_MOST_OBJECTS, fitting):
            ref = Ref(kinds[number].name, name, namespace or None)
            yield Command(
                str(ref), ref.kind if is_healthy else f"{ref.kind}, unhealthy", partial(self._post, OpenObject(ref))
            )

    def _list(self, name: str, words: list[str]) -> Command:
        sought, kind = " ".join(words), kind_called(name)
        note = f"list ({kind.short[0]})" if kind and kind.short else "list"
        return Command(
            f"{name} matching {sought}" if sought else name, note, partial(self._post, OpenList(name, sought))
        )


def _is_named(place: Found, words: list[str]) -> bool:
    return words[-1] in (place.name.lower(), place.name.lower().rpartition("/")[2])
