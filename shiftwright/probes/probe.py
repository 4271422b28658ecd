"""What a probe is: a fixed command line with validated arguments, and a parser for what it prints."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, ClassVar, Generic, TypeVar

from shiftwright.model.address import Source
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import HOST_UNREADABLE

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Output:
    """How a command ended. What it printed can hold secrets, so no repr shows it."""

    status: int
    stdout: bytes = field(default=b"", repr=False)
    stderr: bytes = field(default=b"", repr=False)
    as_root: bool = False

    @property
    def text(self) -> str:
        return self.stdout.decode("utf-8", "replace")

    @property
    def complaints(self) -> tuple[str, ...]:
        """The last lines of standard error."""
        return tuple(line for line in self.stderr.decode("utf-8", "replace").splitlines() if line.strip())[-5:]


class RunAs(Enum):
    USER = auto()  # runs as whoever logged in
    ROOT = auto()
    ROOT_IF_POSSIBLE = auto()  # failing that as the user, so `parse` has to notice missing permissions


@dataclass(frozen=True)
class Probe(Source[T_co]):
    """One read-only command on one host. It runs with LC_ALL=C, and every word of `argv` arrives as it is."""

    host: str

    run_as: ClassVar[RunAs] = RunAs.USER
    seconds: ClassVar[int] = 45

    def argv(self) -> tuple[str, ...]:
        raise NotImplementedError

    def parse(self, output: Output) -> T_co:
        """The answer. Raises `self.unreadable(...)` when the output proves nothing."""
        raise NotImplementedError

    def answer(self, output: Output) -> T_co:
        """As `parse`, also for a number too long or nesting too deep for Python."""
        try:
            return self.parse(output)
        except (ValueError, OverflowError, RecursionError):
            raise self.unreadable("the host printed something unexpected", output) from None

    def unreadable(self, why: str, output: Output, fix: str | None = None) -> Problem:
        summary = f"Could not read {self}: {why}"
        return Problem(Finding(HOST_UNREADABLE, Severity.UNKNOWN, self.host, summary, output.complaints, fix))


@dataclass(frozen=True)
class Feed(Generic[T_co]):
    """A probe that never ends, and is parsed line by line. It runs as root where that needs no question."""

    host: str

    def argv(self) -> tuple[str, ...]:
        raise NotImplementedError

    def parse(self, line: bytes) -> T_co | None:
        """What the line says, or None for a line to skip."""
        raise NotImplementedError

    def permission_check(self) -> Probe[Any] | None:
        """A probe that fails wherever this feed would only stay silent."""
        return None


def in_catalogue(probe: Probe[Any] | Feed[Any]) -> bool:
    """Whether the class was defined in this package. A subclass from anywhere else could run anything."""
    return type(probe).__module__.startswith(f"{__package__}.")
