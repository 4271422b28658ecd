"""The groups and variables that openshift-ansible and Ansible know, and near misses of them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files

CLUSTER = "OSEv3"
INSTALLER_GROUPS = (
    *("masters", "nodes", "etcd", "lb", "nfs", "glusterfs", "glusterfs_registry"),
    *("new_masters", "new_nodes", "new_etcd"),
)
VARIABLES = frozenset(files(__package__).joinpath("variables.txt").read_text("utf-8").split())

_SHORT = 3  # one letter away from lb or nfs lie db, elb, dns and efs
_LONG = 16


def is_familiar(name: str) -> bool:
    return name in VARIABLES or bool(re.fullmatch(r"(ansible|openshift)_[a-z0-9_]+", name))


def meant_group(name: str) -> str | None:
    return _nearest(name, (CLUSTER, *INSTALLER_GROUPS))


@lru_cache(maxsize=4096)
def meant_variable(name: str) -> str | None:
    return None if name in VARIABLES else _nearest(name, sorted(VARIABLES))


def _nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that is one slip away, or two for a long one. Case and separators come free."""
    typed = _bare(name)
    for typos in range(3 if len(typed) >= _LONG else 2):
        for candidate in known:
            meant = _bare(candidate)
            if candidate == name:
                return None
            if typos and typed.rstrip("0123456789") == meant:
                continue  # nodes2 is a name of its own
            if typed == meant + "s" if typos and len(meant) <= _SHORT else _within(typed, meant, typos):
                return candidate
    return None


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    return re.sub(r"[_.-]", "", name.lower())


def _within(one: str, other: str, typos: int) -> bool:
    """Whether so many dropped, added, wrong or swapped letters turn one into the other."""
    if one == other or not typos or abs(len(one) - len(other)) > typos:
        return one == other
    same = next((index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if same is None:
        return True
    one, other = one[same:], other[same:]
    repairs = [(one[1:], other), (one, other[1:]), (one[1:], other[1:]), (one[1:2] + one[0] + one[2:], other)]
    return any(_within(*repair, typos - 1) for repair in repairs)
