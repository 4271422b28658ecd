"""A runbook's loops and the runbooks inside it, spelt out as one list of steps.

That happens while the plan is made. So the plan shows each item and each step, and no file is read after it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.engine.conditions.selections import LaterItemsNamed
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.item import Item, Selection
from shiftwright.engine.run.left_out import may_remove
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Find
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput, Finding, Problem, Severity, declare
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count, some
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.inputs import passed_on, values_of
from shiftwright.workflows.runbooks.placeholders import Given, whole_name
from shiftwright.workflows.runbooks.steps import StepBuilder
from shiftwright.workflows.runbooks.substitution import Substitution
from shiftwright.workflows.runbooks.tree import Loaded

ITEMS = declare("items", "The items of a `for_each`, in the order in which the run takes them.")
NO_ITEMS = declare("no-items", "A `for_each` has no item. It blocks, waivably, unless the loop is `optional`.")
RUNBOOK_TOO_LARGE = declare("runbook-too-large", "A runbook's plan would have too many items or steps.")


@dataclass
class Visit:
    """A step or a check as it is written, with its inputs and the cluster as the steps before it would leave it."""

    written: model.Step | model.Check
    filled: Substitution
    is_first: bool
    after: Snapshot | None = None  # the cluster as the step would leave it


@dataclass
class Expansion:
    steps: list[Step] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # about the items, and the runbooks that do not apply
    problem: Problem | None = None  # why the steps are not whole


def expand(cluster: Snapshot, loaded: Loaded, given: Inputs, find: Find) -> Expansion:
    walk = _Walk(StepBuilder(cluster, find))
    try:
        walk.steps(loaded.runbook.steps, _Scope(loaded, values_of(given)))
    except Problem as problem:
        walk.result.problem = problem
    return walk.result


@dataclass(frozen=True)
class _Scope:
    loaded: Loaded
    given: Given
    items: tuple[Item, ...] = ()
    names: tuple[str, ...] = ()  # of the items of all loops around it, which its titles have to show
    heading: str = ""  # the titles of the steps whose runbooks it is in


class _Walk:
    def __init__(self, builder: StepBuilder) -> None:
        self.builder, self.result = builder, Expansion()
        self.entered = 0  # steps and loops, as they are written
        self.notes: list[str] = []  # for the next step

    def steps(self, written: Sequence[model.Step | model.Loop], scope: _Scope) -> None:
        for step in (step for step in written if step.when is None or scope.given[step.when]):
            self.entered += 1
            if max(self.entered, len(self.result.steps)) > model.MAX_PLANNED_STEPS:
                raise _too_large(f"The plan would be over the limit of {model.MAX_PLANNED_STEPS:,} steps")
            if isinstance(step, model.Loop):
                self._loop(step, scope)
            elif part := scope.loaded.part_at(step):
                self._part(step, part, scope)
            else:
                self._step(step, scope)

    def _step(self, written: model.Step, scope: _Scope) -> None:
        self._visit([written], scope)
        for step in self.builder.steps(written, scope.given, self.entered):
            self._add(step, scope)
        self.result.visits[-1].after = self.builder.cluster

    def _loop(self, loop: model.Loop, scope: _Scope) -> None:
        filled, number = self._filled(scope), self.entered
        selection, items = _items(loop, filled, number)
        what = str(selection or f"the input {whole_name(loop.for_each)}")
        title = filled.text(loop.title) if loop.title else f"For each of {what}"
        if len(items) > model.MAX_ITEMS:
            raise _too_large(f"There are {len(items)} items in {what}, and the limit is {model.MAX_ITEMS}")
        self.result.findings.append(_listing(loop, title, what, list(items)))
        unread = None
        planned: dict[str, str | None] = dict.fromkeys(items)
        for at, (name, item) in enumerate(items.items(), 1):
            around = (*scope.items, item) if item else scope.items
            inner = replace(scope, given={**scope.given, loop.item: name}, items=around, names=(*scope.names, name))
            self.notes.append(f"{title}: item {at} of {len(items)}.")
            self._visit(loop.checks, inner)
            first = len(self.result.steps)
            try:
                self.steps(loop.steps, inner)
            except Unread as lacking:  # going on lets the reader fetch for all items at once
                unread = unread or lacking
            # A controller may make an item again that the loop removes, as with a StatefulSet's pod.
            if item and item.uid and not any(may_remove(step, item) for step in self.result.steps[first:]):
                planned[name] = item.uid
            self.notes.clear()
        if unread:
            raise unread
        if selection:
            later = LaterItemsNamed(later_items_of=selection, planned=planned)
            self._add(Step(title=f"Name what is new among {selection}", until=(later,)), scope)

    def _part(self, written: model.Step, part: Loaded, scope: _Scope) -> None:
        assert isinstance(written.do, model.Workflow)
        filled, id = self._filled(scope), part.runbook.id
        if reason := part.why_not_applicable(filled.cluster):
            severity = Severity.INFO if written.do.optional else Severity.ERROR
            self.result.findings.append(Finding(NOT_APPLICABLE, severity, id, reason))
            return
        title = filled.text(written.title)
        given = passed_on(written.do, scope.given, part.inputs)
        inner = replace(scope, loaded=part, given=given, heading=f"{scope.heading}{title}: ")
        self.notes += [f"The runbook {id} begins here.", filled.text(written.instructions or "")]
        self._visit(part.runbook.checks, inner)
        self.steps(part.runbook.steps, inner)
        self.notes.clear()
        if written.until:
            self._step(written.model_copy(update={"do": None, "instructions": None}), scope)

    def _filled(self, scope: _Scope) -> Substitution:
        return Substitution(scope.given, self.builder.cluster)

    def _visit(self, written: Sequence[model.Step | model.Check], scope: _Scope) -> None:
        self.result.visits += [Visit(one, self._filled(scope), not self.result.steps) for one in written]

    def _add(self, step: Step, scope: _Scope) -> None:
        title = scope.heading + step.title
        if unnamed := [name for name in scope.names if name not in title.replace(":", " ").replace("/", " ").split()]:
            title += f" ({', '.join(unnamed)})"
        note = "\n\n".join(filter(None, (*self.notes, step.note))) or None
        self.notes.clear()
        self.result.steps.append(step.model_copy(update={"title": title, "note": note, "items": scope.items}))


def _items(loop: model.Loop, filled: Substitution, number: int) -> tuple[Selection | None, dict[str, Item | None]]:
    """The items by name. Those of a list input stand for no object."""
    if name := whole_name(loop.for_each):
        listed = filled.given[name]
        assert isinstance(listed, tuple)
        return None, dict.fromkeys(listed)
    among = filled.address(loop.for_each)
    selection = Selection(among=among, pool=loop.in_pool and filled.name(loop.in_pool))
    items: dict[str, Item | None] = {}
    for obj in selection.objects(filled.cluster):
        address = Address.of(among.resource, obj)
        if address.namespace != among.namespace:
            summary = f"{among.resource} are in namespaces, and an item is only a name"
            raise BadInput(str(among), summary, f"Write for_each: NAMESPACE/{among.resource}/*")
        items[name_of(obj)] = Item(address=address, uid=obj["metadata"].get("uid"), of=selection, loop=number)
    return selection, items


def _listing(loop: model.Loop, title: str, what: str, names: list[str]) -> Finding:
    if names:
        return Finding(ITEMS, Severity.INFO, what, f"{title}: {count(len(names), 'item')}, in turn", (some(names, 12),))
    summary = f"No item was found for {what}, so the steps of this loop would not run"
    if loop.optional:
        return Finding(NO_ITEMS, Severity.WARNING, what, summary)
    fix = "Check the inputs, the selector, and that the resource is the plural with its group."
    return Finding(NO_ITEMS, Severity.ERROR, what, summary, fix=fix, waivable=True)


def _too_large(summary: str) -> Problem:
    fix = "Select fewer items, and do the work in several runs."
    return Problem(Finding(RUNBOOK_TOO_LARGE, Severity.ERROR, "runbook", summary, fix=fix))
