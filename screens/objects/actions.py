"""The workflows that apply to an object, with their inputs filled in."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from shiftwright.diagnosis.hosts import node_of_host
from shiftwright.engine.inputs import FormField
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Obj
from shiftwright.model.finding import Problem, Ref, Remedy
from shiftwright.model.kinds import kind_called
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.suggestions import with_options
from shiftwright.screens.dialogs import Notice, shown
from shiftwright.screens.finder import Finder, Found
from shiftwright.screens.objects.concerning import concerning, names_of
from shiftwright.screens.objects.reading import read_object, title_of
from shiftwright.screens.objects.relations import host_of_node, named_by
from shiftwright.screens.shell import OpenWorkflow, Shell
from shiftwright.screens.widgets.plain import ACCENT, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph


@dataclass(frozen=True)
class Action(Found):
    _: KW_ONLY
    remedy: Remedy


async def offer_actions(shell: Shell, ref: Ref) -> None:
    """Let the operator choose. The remedies of the findings about the object come first."""
    obj = None
    with suppress(Problem):  # its owner's workflows are then left out; its page says why it cannot be read
        obj = await read_object(shell, ref) if ref.kind in ("Pod", "Machine") else None
    seen = shell.situation.seen if shell.situation else None
    findings = concerning(seen.triage.findings if seen else (), names_of(ref, obj))
    title, remedies = f"Actions for {title_of(ref)}", list(dict.fromkeys(one.remedy for one in findings if one.remedy))
    if shell.saved:
        text = [Paragraph(plain("These are saved objects, and a workflow needs the cluster itself."))]
        text += [GAP, Paragraph(plain("To fix what was found, run there:"))] if remedies else []
        shell.push_screen(Notice(title, [*text, *(Paragraph(plain(one.command, ACCENT)) for one in remedies)]))
        return
    workflows = [one for one in (await shell.catalogue()).workflows if shell.session.target or not one.needs_api]
    others = await shell.reader.evaluate(partial(applicable, ref=ref, obj=obj, workflows=workflows))
    titles = {workflow.id: workflow.title for workflow in workflows}
    others = [one for one in others if not any(_covers(remedy, one) for remedy in remedies)]
    actions = [_action(titles, one, "fixes the finding") for one in remedies] + [_action(titles, one) for one in others]
    if not actions:
        advice = [
            Paragraph(plain(with_options(fix)), plain("Next: ", ACCENT))
            for fix in dict.fromkeys(f.fix for f in findings)
            if fix
        ]
        shell.push_screen(Notice(title, [Paragraph(plain("No workflow applies to it.")), *advice]))
        return
    about = "Read-only mode ends at the plan." if shell.session.gate.read_only else "Each shows its plan first."
    if isinstance(chosen := await shown(shell, Finder(title, about, actions)), Action):
        shell.post_message(OpenWorkflow(chosen.remedy.workflow, dict(chosen.remedy.inputs)))


def _covers(remedy: Remedy, other: Remedy) -> bool:
    return remedy.workflow == other.workflow and set(other.inputs) <= set(remedy.inputs)


def _action(titles: dict[str, str], remedy: Remedy, why: str = "") -> Action:
    name = titles.get(remedy.workflow, remedy.workflow)
    return Action(
        f"{name} ({why})" if why else name, " ".join(f"{key}={value}" for key, value in remedy.inputs), remedy=remedy
    )


def applicable(cluster: Snapshot, ref: Ref, obj: Obj | None, workflows: Iterable[Workflow[Any]]) -> list[Remedy]:
    """Each workflow that has an input for the object, or for one that stands for it, and that can be used here."""
    subjects = {one.kind: one for one in _subjects(cluster, ref, obj)}
    found = []
    for workflow in workflows:
        inputs = dict(_filled(cluster, workflow.inputs.form(), dict(subjects)))
        if inputs and not isinstance(cluster.attempt(workflow.why_not_applicable, cluster), str):
            found.append(Remedy.of(workflow.id, **inputs))
    return found


def _subjects(cluster: Snapshot, ref: Ref, obj: Obj | None) -> Iterator[Ref]:
    """The object, and those that stand for it: a pod's workload, a Machine's set and node, a node's host."""
    yield ref
    for other, note in named_by(ref, obj) if obj else ():
        if (note == "owner" and other.kind != "Node") or ref.kind == "Machine":
            yield from _subjects(cluster, other, None)
    if ref.kind == "Node":
        yield Ref("Host", host_of_node(cluster, ref.name))
    elif ref.kind == "Unit":
        yield Ref("Host", ref.name.partition("/")[0])
    elif ref.kind == "Host" and isinstance(node := cluster.attempt(node_of_host, cluster, ref.name), dict):
        yield Ref.of("Node", node)


def _filled(cluster: Snapshot, form: list[FormField], subjects: dict[str, Ref]) -> Iterator[tuple[str, str]]:
    """Each subject fills the first input that takes it, unless the input's own choices leave it out."""
    for field in form:
        if (ref := next((subjects.pop(kind) for kind in field.takes if kind in subjects), None)) is None:
            continue
        kind = kind_called(ref.kind)
        value = ref.name.rpartition("/")[2] if kind is None or kind.home else str(ref)
        with suppress(Unread):  # the workflow's checks will say what cannot be read
            if field.asked.on and not field.asked.on(cluster):
                continue
            if (
                field.pick
                and not field.pick.free
                and all(one.value != value for one in field.pick.options(cluster, {}))
            ):
                continue
        yield field.name, value
