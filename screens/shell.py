"""What every screen can count on from the app around it."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from textual.app import App
from textual.dom import DOMNode
from textual.message import Message
from textual.reactive import var

from shiftwright.cluster.api.login.kubeconfig import Target
from shiftwright.cluster.live.shared_watches import Watches
from shiftwright.cluster.session import Session
from shiftwright.model.finding import Finding, Problem, Ref

if TYPE_CHECKING:
    from shiftwright.cluster.reader import Reader
    from shiftwright.cluster.saved.reader import SavedReader
    from shiftwright.screens.findings.situation import Situation
    from shiftwright.workflows.catalogue import Catalogue


class Open(Message):
    """A request for another screen. The app opens it, so that screens need not import each other."""


@dataclass
class OpenWorkflow(Open):
    """Post it to start the wizard, with any answers that are known already."""

    workflow: str
    answers: Mapping[str, str] = field(default_factory=dict)


@dataclass
class OpenObject(Open):
    """Post it to show an object, a host or a unit: its page, its YAML, its log, or the workflows that apply to it."""

    about: Ref
    view: Literal["page", "yaml", "log", "actions"] = "page"


@dataclass
class OpenList(Open):
    """Post it to show a pane, or the objects of a resource, by any of its names. `words` filter the rows."""

    name: str
    words: str = ""


@dataclass
class OpenRun(Open):
    run: str
    resume: bool = False  # go straight to the question whether to resume it


@dataclass
class OpenUndo(Open):
    run: str


@dataclass
class OpenReport(Open):
    run: str


class OpenHistory(Open):
    pass


@dataclass
class Tell(Message):
    """A failure that has no better place on the screen than a dialog."""

    finding: Finding


@dataclass(frozen=True)
class SwitchContext:
    target: Target


@dataclass(frozen=True)
class Practise:
    release: int


NextSession = SwitchContext | Practise
"""What the command starts once the app has ended. A session is pinned to its cluster for life."""


class Shell(App[None]):
    namespace: var[str | None] = var(None)  # what the panes are narrowed to
    user: var[str | None] = var(None)  # as the server names them, once it has
    version: var[str | None] = var(None)
    situation: "var[Situation | None]" = var(None)  # None in an app that runs no rules

    def __init__(
        self, session: Session, banner: str | None, describe_crash: Callable[[BaseException], Finding], **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.session = session
        self.watches = Watches(session)
        self.saved: SavedReader | None = None  # with --from; the session then has neither cluster nor hosts
        self.banner = banner
        self.describe_crash = describe_crash
        self.followed: set[str] = set()  # the runs that were on screen
        self.is_wall = False  # whether it is the whole monitor, to be read across a room
        self.next_session: NextSession | None = None
        self._importing = asyncio.Lock()
        self._catalogue: Catalogue | None = None
        self._imported: set[str] = set()

    @property
    def has_had_key(self) -> bool:
        return math.isfinite(self.watches.turns.last_key)

    @cached_property
    def reader(self) -> "Reader":
        from shiftwright.cluster.reader import Reader

        return self.saved or Reader(self.session)

    def leave_for(self, next_session: NextSession) -> None:
        self.next_session = next_session
        self.exit()

    async def load(self, *modules: str) -> None:
        """Import slow modules of ours while keys are still answered; in turn, as threads trip over import cycles."""
        for module in modules:
            if module not in self._imported:
                async with self._importing:
                    await asyncio.to_thread(import_module, f"shiftwright.{module}")
                self._imported.add(module)

    async def catalogue(self) -> "Catalogue":
        await self.load("cluster.live.watch", "workflows.catalogue")
        from shiftwright.workflows.catalogue import read_catalogue

        async with self._importing:
            self._catalogue = self._catalogue or await asyncio.to_thread(read_catalogue)
            return self._catalogue

    def work(
        self,
        owner: DOMNode,
        job: Callable[[], Awaitable[object]],
        *,
        group: str,
        failed: Callable[[Finding], object] | None = None,
    ) -> None:
        """Run a job for as long as its owner lives, in place of the owner's last job of that group.

        Whatever goes wrong goes to `failed`, or else to a dialog. It never ends the app.
        """

        async def guarded() -> None:
            try:
                await job()
            except Exception as error:
                finding = error.finding if isinstance(error, Problem) else self.describe_crash(error)
                if failed:
                    failed(finding)
                else:
                    self.post_message(Tell(finding))

        owner.run_worker(guarded, group=group, exclusive=True, exit_on_error=False)  # type: ignore[arg-type]
