"""How a watch turns objects into rows.

To add a shape, describe the fields that you need as a subclass of `Slim`, write a function from that to a
frozen row, and put the two in a `Shape`. No other field of an object is ever decoded.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from msgspec import Struct

Row = TypeVar("Row")


class Fields(Struct, frozen=True, gc=False, rename="camel"):
    """Some of the fields of some part of an API object."""


class Metadata(Fields, frozen=True):
    name: str = ""
    namespace: str = ""
    resource_version: str = ""
    creation_timestamp: datetime | None = None
    deletion_timestamp: str | None = None


class LabelledMetadata(Metadata, frozen=True):
    labels: dict[str, str] | None = None


class Condition(Fields, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""


class Slim(Fields, frozen=True):
    metadata: Metadata


@dataclass(frozen=True)
class Bound(Generic[Row]):
    """Keep only about `most` rows: those that `rank` puts highest."""

    most: int
    rank: Callable[[Row], float]


@dataclass(frozen=True)
class Shape(Generic[Row]):
    resource: str
    slim: type[Slim]
    row: Callable[[Any], Row]
    bound: Bound[Row] | None = None
    has_object_rows: bool = False  # whether a row is the object itself, less some fields
    from_objects: Callable[[Iterable[Any]], Iterable[Row]] | None = None  # makes rows of such rows, to spare a list


def seconds(moment: datetime | None) -> float:
    """Since the epoch; 0 when the object does not say."""
    return moment.timestamp() if moment else 0.0
