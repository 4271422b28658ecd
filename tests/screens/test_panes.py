"""The one list of panes, and the manual's example of adding to it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from shiftwright.screens.findings.pane import FindingsPane
from shiftwright.screens.home import Home
from shiftwright.screens.monitor.page import Monitor
from shiftwright.screens.page import Page
from shiftwright.screens.panes import pane_kinds
from shiftwright.screens.units.pane import UnitPane
from shiftwright.screens.widgets.pane import Pane
from shiftwright.screens.widgets.table import Table
from shiftwright.screens.workflow_menu import WorkflowMenu
from tests.builders import api_object, namespace
from tests.lab.tmux import Terminal

MANUAL = Path(__file__).parents[2] / "docs/extending.md"


@pytest.fixture
def python_with_the_example(tmp_path):
    """Makes a command that runs some code after the example's one file and one line have been added."""
    example = re.search(r"^## A pane\n.*?^```python\n(.*?)^```", MANUAL.read_text("utf-8"), re.S | re.M)[1]
    (tmp_path / "pvcs.py").write_text(example, "utf-8")
    add = f"from shiftwright.screens import panes; panes.__path__.append({str(tmp_path)!r}); panes.NAMES += ('pvcs',)"
    return lambda code: [sys.executable, "-c", f"import sys; {add}; {code}"]


def test_the_example_pane_needs_one_file_and_one_line(api, python_with_the_example):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "7Gi"}}}
    api.create(namespace("shop"), api_object("v1", "PersistentVolumeClaim", "data", "shop", spec=spec))
    main = python_with_the_example("from shiftwright.cli import main; sys.exit(main())")
    assert "pvcs" in subprocess.check_output([*main, "monitor", "--help"], text=True)

    with Terminal([*main, "--kubeconfig", api.kubeconfig()]) as home:
        home.wait_for("v PVCs")
        home.walk(("v", "1 PVC · live", "shop/data", "Pending"), ("Enter", "PersistentVolumeClaim shop/data", "7Gi"))
    with Terminal([*main, "monitor", "--pane=nodes", "--pane=pvcs", "--kubeconfig", api.kubeconfig()]) as monitor:
        monitor.wait_for("0 nodes · live", "1 PVC · live · 1 unhealthy")
        api.kubectl("patch", "pvc", "data", "-n=shop", "--subresource=status", '-p={"status": {"phase": "Bound"}}')
        monitor.wait_for("Bound", without=["unhealthy"])
        monitor.walk(("v Enter", "PersistentVolumeClaim shop/data"))


def test_each_pane_names_its_permissions_without_textual(python_with_the_example):
    code = "print(*(one for kind in panes.pane_kinds().values() for one in kind.permissions), *sys.modules, sep='\\n')"
    lines = set(subprocess.check_output(python_with_the_example(code), text=True).splitlines())
    assert {"watch persistentvolumeclaims", "get persistentvolumeclaims", "get pods (log)", "list events"} <= lines
    assert "get kube-system/configmaps/kube-controller-manager" in lines
    assert not lines & {"textual", "aiohttp", "get events"}


@pytest.mark.parametrize("page", [Home, Monitor])
@pytest.mark.parametrize("name", pane_kinds())
def test_a_pane_s_key_is_not_taken(page, name):
    classes = (page, Page, WorkflowMenu, Pane, Table, FindingsPane, UnitPane)
    kind = pane_kinds()[name]
    actions = [one.action for owner in classes for one in owner.BINDINGS if kind.key in one.key.split(",")]
    assert len(actions) == 1 and kind.name == name, actions
