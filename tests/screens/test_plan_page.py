"""The plan page, as its whole text at either width, and the summary that it opens with."""

import pytest

from shiftwright.commands.plan_text import plan_text
from shiftwright.engine.change import Preview
from shiftwright.engine.changes.api import Delete, Patch
from shiftwright.engine.changes.clone import Clone
from shiftwright.engine.changes.diffs import data_diff, with_paths
from shiftwright.engine.changes.hosts import Fetch, Run
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.conditions.pods import RolledOut
from shiftwright.engine.effects import effects
from shiftwright.engine.plan import Checked, Plan, PlannedStep
from shiftwright.engine.step import Step
from shiftwright.model.finding import Finding, Severity
from shiftwright.screens.wizard.plan import PlanPage
from tests.lab.pilot import operating


def planned(title, change, before, *until):
    return PlannedStep(Step(title=title, do=change, until=until), before, change.preview(before), writes=True)


def plan_of(*steps, checks=()):
    return Plan("tidy", "Tidy the shop", {}, None, checks, steps, whole=True, accepted=frozenset())


def settings(name, **data):
    return {"kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def image(tag):
    return {"spec": {"template": {"image": f"cart:{tag}"}}}


CART = "shop/deployments.apps/cart"
SOURCE, COPY = settings("old", size="s", legacy="y", mode="a"), settings("new", size="l", mode="a")
CLONE = planned("Copy the settings", Clone(create="shop/configmaps/new", manifest=COPY, clone=SOURCE), None)
PATCH = planned("Change the image", Patch(patch=CART, merge=image(2)), image(1), RolledOut(rolled_out=CART))
DELETE = planned("Delete the cache", Delete(delete="shop/configmaps/cache"), {"uid": "shop/configmaps/cache"})
SCALE = planned("Scale", Patch(patch=CART, merge={"spec": {"replicas": 2}}), {"spec": {"replicas": 1}})

NARROW = """
╭─ 3 steps · nothing has been changed yet ─────────────────────────────────────╮
│ Creates    ConfigMap new in shop                                             │
│ Changes    deployments/cart in shop                                          │
│ Deletes    configmaps/cache in shop                                          │
│ Restarts   deployments/cart in shop                                          │
│ No undo    Delete the cache                                                  │
│ ▸ 1. Copy the settings +6                                                    │
│ ▾ 2. Change the image +1 -1                                                  │
│   Done when shop/deployments.apps/cart has rolled out.                       │
│   This step can be undone by shiftwright.                                    │
│   shop/deployments.apps/cart                                                 │
│    spec:                                                                     │
│      template:                                                               │
│   -    image: cart:1                                                         │
│   +    image: cart:2                                                         │
│   $ oc patch deployments cart -n shop --type=merge -p                        │
│     '{"spec":{"template":{"image":"cart:2"}}}'                               │
│ ▸ 3. Delete the cache -1 no undo                                             │
╰──────────────────────────────────────────────────────────────────────────────╯
"""
WIDE = """
╭─ 3 steps · nothing has been changed yet ─────╮╭─ 2. Change the image ────────────────────────────────────────────────╮
│ Creates    ConfigMap new in shop             ││ Done when shop/deployments.apps/cart has rolled out.                 │
│ Changes    deployments/cart in shop          ││ This step can be undone by shiftwright.                              │
│ Deletes    configmaps/cache in shop          ││ shop/deployments.apps/cart                                           │
│ Restarts   deployments/cart in shop          ││  spec:                                                               │
│ No undo    Delete the cache                  ││    template:                                                         │
│                                              ││ -    image: cart:1                                                   │
│   1. Copy the settings +6                    ││ +    image: cart:2                                                   │
│ ▸ 2. Change the image +1 -1                  ││ $ oc patch deployments cart -n shop --type=merge -p                  │
│   3. Delete the cache -1 no undo             ││   '{"spec":{"template":{"image":"cart:2"}}}'                         │
╰──────────────────────────────────────────────╯╰──────────────────────────────────────────────────────────────────────╯
"""


def frames(screen):
    """The framed part of a screen, without its empty lines."""
    lines = [line for line in screen.splitlines() if line.startswith(("╭", "│", "╰"))]
    return "\n".join(line for line in lines if line.strip("│ "))


async def test_at_80_columns_the_steps_unfold_and_every_line_can_be_reached():
    async with operating((80, 30)) as operator:
        await operator.app.push_screen(PlanPage(plan_of(CLONE, PATCH, DELETE)))
        await operator.sees("3 steps", without=["oc patch"])
        await operator.press("down", "space")
        assert frames(await operator.sees("oc patch")) == NARROW.strip()
        await operator.pilot.resize_terminal(80, 20)
        await operator.press("space", "up", "space")
        await operator.sees("its source has not", "more lines", without=["+  mode: a", "legacy"])
        await operator.press(*["down"] * 8)
        await operator.sees("+  mode: a", "2. Change the image", "above")


async def test_a_wide_screen_has_the_marked_step_beside_the_list():
    async with operating((120, 30)) as operator:
        await operator.app.push_screen(PlanPage(plan_of(CLONE, PATCH, DELETE)))
        await operator.sees("oc create")
        await operator.press("down")
        assert frames(await operator.sees("oc patch")) == WIDE.strip()


async def test_two_small_steps_start_unfolded_and_the_question_names_what_a_nested_workflow_cannot_undo():
    nested = RunWorkflow(run_workflow="tidy", inputs={}, part=1).with_planned_steps([DELETE])
    async with operating((80, 40)) as operator:
        await operator.app.push_screen(PlanPage(plan_of(SCALE, planned("Tidy", nested, None))))
        await operator.sees("+  replicas: 2", "$ oc delete configmaps cache", "CANNOT BE UNDONE")
        await operator.press("enter")
        await operator.sees("Apply this to", "> No <", "2 changes No undo Delete the cache")


def test_unchanged_lines_do_not_push_a_change_out_of_sight():
    def pod(memory):
        return {"labels": {"app": "cart"}, "containers": [{"name": "cart", "image": "x", "limits": {"memory": memory}}]}

    *_, path, old, new = with_paths(data_diff("pod", pod(1), pod(2))).splitlines()
    assert (path, old, new) == ("@@ containers › name: cart › limits", "-    memory: 1", "+    memory: 2")


def on_host(change):
    return PlannedStep(Step(title="On the host", do=change), None, Preview(), writes=True)


@pytest.mark.parametrize(
    ("steps", "restarts"),
    [
        ([SCALE], "not known: no step asks for it, but a controller may"),
        ([on_host(Run(run=("sh", "fix"), host="a"))], "not known: that depends on the commands"),
        ([PATCH, on_host(Run(run=("sh", "fix"), host="a"))], "deployments/cart in shop; the commands may restart more"),
        ([on_host(Fetch(fetch="/etc/hosts", host="a"))], None),
    ],
)
def test_the_summary_claims_no_more_about_restarts_than_the_steps_show(steps, restarts):
    assert effects(steps).get("Restarts") == restarts


def test_the_command_line_shows_a_clone_as_new_and_heads_a_failed_check_with_its_fault():
    taken = Finding("name-taken", Severity.ERROR, "new", "new exists already")
    text = plan_text(plan_of(CLONE, checks=(Checked("The names are free", (taken,)), Checked("You may", ()))))
    assert "  block   [name-taken] new exists already\n  ok      You may" in text and "names are free" not in text
    assert "Creates   ConfigMap new in shop" in text and "+  size: l" in text
    assert "name: old" not in text and "-  name: old" in CLONE.preview.diff
