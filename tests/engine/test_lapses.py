"""A resumed run reads again what it has written, on a real API server."""

import pytest

from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.step import Step
from tests.engine.scenario import apply, config_map, plan, resume, workflow
from tests.engine.test_runs import contents, ids, lock, set_data


def patch(ns, **data):
    return Step(title=f"Set {data}", do=Patch(patch=f"{ns}/configmaps/settings", merge={"data": data}))


def create(ns, name):
    return Step(title=f"Create {name}", do=Create(create=f"{ns}/configmaps/{name}", manifest=config_map(ns, name)))


def wait(ns):
    return Step(title="Wait", until=[Gone(gone=f"{ns}/configmaps/old")], timeout=0.1)


async def halted(api, ns, *steps):
    """A run that has made these steps, and is free to go on and create `last`."""
    journal, state = await apply(api.kubeconfig(), await plan(api.kubeconfig(), workflow(*steps, create(ns, "last"))))
    assert (state.status, ids(state)) == ("failed", {"timeout"})
    api.kubectl("delete", "configmap", "old", "-n", ns)
    return journal


@pytest.mark.parametrize("lost", ["level", "level, under a later patch", "level, still being verified", "added", "all"])
async def test_it_asks_before_it_goes_on_without_an_earlier_write(api, ns, lost):
    steps = [create(ns, "added"), patch(ns, level="4"), *[patch(ns, other="y")] * ("later" in lost), wait(ns)]
    if "still" in lost:
        steps[1:] = [wait(ns).model_copy(update={"do": steps[1].do})]
    journal = await halted(api, ns, *steps)
    if lost.startswith("level"):
        set_data(api, ns, "level", "2")
    else:
        api.kubectl("delete", "configmap", "added" if lost == "added" else "settings", "-n", ns)

    state = await resume(api.kubeconfig(), journal)
    assert (state.status, lock(api)) == ("paused", []) and "last" not in contents(api, ns)
    assert state.question.prompt.count("no longer shows it") == 1

    state = await resume(api.kubeconfig(), journal, answers={state.question.key: "go-on"})
    assert (state.status, ids(state)) == ("done", {"change-lapsed"}) and "last" in contents(api, ns)


async def test_the_answer_lasts_through_later_questions(api, ns):
    ask = Step(title="Ask", do=Ask(ask="Is the window open?"))
    journal = await halted(api, ns, patch(ns, level="4"), wait(ns), ask)
    set_data(api, ns, "level", "2")
    state = await resume(api.kubeconfig(), journal)
    for _ in range(2):
        state = await resume(api.kubeconfig(), journal, answers={state.question.key: state.question.choices[1]})
    assert (state.status, ids(state)) == ("done", {"change-lapsed"})


async def test_what_the_run_s_own_later_steps_took_back_is_no_lapse(api, ns):
    mark = Step(title="Mark", do=Mark(mark=f"{ns}/configmaps/settings", labels={"a": "1"}))
    remove = Step(title="Remove", do=Delete(delete=f"{ns}/configmaps/added"))
    steps = [patch(ns, level="4"), create(ns, "added"), patch(ns, level="2"), mark, remove, wait(ns)]
    state = await resume(api.kubeconfig(), await halted(api, ns, *steps))
    assert (state.status, state.findings) == ("done", [])
