"""What a pane is: its name, its key, when it is shown, and which permissions it needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Generic

from shiftwright.cluster.slim.shape import Row, Shape
from shiftwright.model.address import Access, Address, Obj
from shiftwright.screens.objects.descriptions import Fact
from shiftwright.screens.widgets.listing import Listing

if TYPE_CHECKING:
    from shiftwright.cluster.session import Session
    from shiftwright.screens.widgets.pane import Pane


def to_watch(address: Address) -> tuple[Access, ...]:
    return Access("list", address), Access("watch", address)


@dataclass(frozen=True, eq=False)
class PaneKind(ABC):
    name: str  # for `--pane`, and the name of its file
    key: str  # on the home screen and in the monitor

    @property
    def label(self) -> str:
        return self.name

    @property
    def optional_resource(self) -> str | None:
        """A resource that the cluster must be seen to serve before the home screen offers the pane."""
        return None

    @property
    @abstractmethod
    def permissions(self) -> tuple[Access, ...]:
        """All that the pane and its pages ask of the API, for the monitor's ClusterRole."""

    @abstractmethod
    def is_on_home(self, session: "Session", *, saved: bool) -> bool:
        """Whether the home screen offers it. `saved` says that the app shows saved objects."""

    @abstractmethod
    def is_in_monitor(self, session: "Session") -> bool:
        """Whether the monitor shows it when no `--pane` is given."""

    @abstractmethod
    def make(self, namespace: str | None) -> "Pane[Any]":
        """Make the widget, for one namespace or for all."""


@dataclass(frozen=True, eq=False)
class ResourcePaneKind(PaneKind, Generic[Row]):
    """A table of the objects of one resource. Enter opens a page with the object's facts and events."""

    _: KW_ONLY
    kind: str  # as in an object's `kind`
    shape: Shape[Row]
    listing: Listing[Row]
    describe: Callable[[Obj], Iterable[Fact]] = lambda _: ()
    selection_listing: Listing[Row] | None = None  # for objects within one namespace
    namespaced: bool = True
    namespace: str | None = None  # for a resource that has its objects in one fixed namespace
    by_default: bool = False  # whether the monitor shows it without `--pane`
    also_reads: tuple[Access, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.listing.noun}s"

    @property
    def optional_resource(self) -> str | None:
        return self.shape.resource if Address(self.shape.resource).group else None

    @property
    def permissions(self) -> tuple[Access, ...]:
        address = Address(self.shape.resource, self.namespace)
        return Access("get", address), *to_watch(address), *to_watch(Address("events")), *self.also_reads

    def is_on_home(self, session: "Session", *, saved: bool) -> bool:
        return saved or session.target is not None

    def is_in_monitor(self, session: "Session") -> bool:
        return self.by_default and session.target is not None

    def make(self, namespace: str | None) -> "Pane[Row]":
        if self.namespace or not self.namespaced:
            return self.pane_at(Address(self.shape.resource, self.namespace), "")
        return self.pane_at(Address(self.shape.resource, namespace), f"only namespace {namespace}" if namespace else "")

    def pane_at(self, address: Address, scope: str) -> "Pane[Row]":
        """Make the widget for any address of the resource. `scope` says in the title how that is narrowed."""
        from shiftwright.screens.objects.object_pane import ObjectPane

        return ObjectPane(self, address, scope)
