"""A resumed run reads again what it has written, on a real API server."""

import pytest

from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.journal.history import read_history
from shiftwright.engine.step import Step
from tests.engine.scenario import apply, config_map, plan, resume, workflow
from tests.engine.test_runs import contents, ids, lock, set_data
from tests.screens.monitor import scene


def patch(ns, **data):
    return Step(title=f"Set {data}", do=Patch(patch=f"{ns}/configmaps/settings", merge={"data": data}))


def create(ns, name):
    return Step(
        title=f"Create {name}", do=Create(create=f"{ns}/configmaps/{name}", manifest=config_map(ns, name, a="1"))
    )


def wait(ns):
    return Step(title="Wait", until=[Gone(gone=f"{ns}/configmaps/old")], timeout=0.1)


async def halted(api, ns, *steps, accept=()):
    """A run that has made these steps, and is free to go on and create `last`."""
    planned = await plan(api.kubeconfig(), workflow(*steps, create(ns, "last")), accept)
    assert not planned.blocked, planned.findings
    journal, state = await apply(api.kubeconfig(), planned)
    assert (state.status, ids(state)) == ("failed", {"timeout"})
    api.kubectl("delete", "configmap", "old", "-n", ns)
    return journal


def remove(ns, name):
    return Step(title=f"Remove {name}", do=Delete(delete=f"{ns}/configmaps/{name}"))


def back_to_9(api, ns):
    set_data(api, ns, "level", "9")


def deleting(name):
    return lambda api, ns: api.kubectl("delete", "configmap", name, "-n", ns)


def editing(api, ns):
    api.kubectl("patch", "configmap", "added", "-n", ns, "-p", '{"data": {"a": "other"}}')


LAPSES = {
    "a patch": (lambda ns: [patch(ns, level="4"), wait(ns)], back_to_9),
    "under a later patch": (lambda ns: [patch(ns, level="4"), patch(ns, other="y"), wait(ns)], back_to_9),
    "still being verified": (lambda ns: [wait(ns).model_copy(update={"do": patch(ns, level="4").do})], back_to_9),
    "found in place": (lambda ns: [patch(ns, level="2"), wait(ns)], back_to_9),
    "the patched object": (lambda ns: [patch(ns, level="4"), wait(ns)], deleting("settings")),
    "before another's deletion": (
        lambda ns: [create(ns, "added"), remove(ns, "settings"), wait(ns)],
        deleting("added"),
    ),
    "what was created": (lambda ns: [create(ns, "added"), wait(ns)], editing),
}


@pytest.mark.parametrize(("steps", "meddle"), LAPSES.values(), ids=LAPSES)
async def test_it_asks_before_it_goes_on_without_an_earlier_write(api, ns, steps, meddle):
    journal = await halted(api, ns, *steps(ns))
    meddle(api, ns)

    state = await resume(api.kubeconfig(), journal)
    assert (state.status, ids(state), lock(api)) == ("failed", {"drift"}, []) and "last" not in contents(api, ns)
    assert state.question.prompt.startswith("Go on without 1 earlier change?")

    state = await resume(api.kubeconfig(), journal, answers={state.question.key: "go-on"})
    assert (state.status, ids(state)) == ("done", {"drift"}) and "last" in contents(api, ns)
    assert read_history().note_on(state) == "errors remain: drift"


async def test_the_answer_lasts_through_later_questions(api, ns):
    ask = Step(title="Ask", do=Ask(ask="Is the window open?"))
    journal = await halted(api, ns, patch(ns, level="4"), wait(ns), ask)
    set_data(api, ns, "level", "2")
    state = await resume(api.kubeconfig(), journal)
    for _ in range(2):
        state = await resume(api.kubeconfig(), journal, answers={state.question.key: state.question.choices[1]})
    assert (state.status, ids(state)) == ("done", {"drift"})


async def test_what_the_run_s_own_later_steps_took_back_is_no_lapse(api, ns):
    mark = Step(title="Mark", do=Mark(mark=f"{ns}/configmaps/settings", labels={"a": "1"}))
    steps = [patch(ns, level="4"), create(ns, "added"), patch(ns, level="2"), mark, remove(ns, "added"), wait(ns)]
    state = await resume(api.kubeconfig(), await halted(api, ns, *steps))
    assert (state.status, state.findings) == ("done", [])


async def test_nor_is_a_pod_that_its_own_drain_took(api, ns):
    api.create(scene.node(ns), scene.core("ServiceAccount", "default", ns))
    api.kubectl("run", "web", "--image=a", "-n", ns, f'--overrides={{"spec": {{"nodeName": "{ns}"}}}}')
    label = Step(title="Label", do=Patch(patch=f"{ns}/pods/web", merge={"metadata": {"labels": {"a": "1"}}}))
    journal = await halted(api, ns, label, Step(title="Drain", do=Evict(evict=ns)), wait(ns), accept=["pod-unmanaged"])
    api.kubectl("delete", "pod", "web", "-n", ns, "--force", "--ignore-not-found")
    state = await resume(api.kubeconfig(), journal)
    assert (state.status, state.findings) == ("done", [])
