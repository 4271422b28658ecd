"""Holding an export to the run that it stands for, on a real API server."""

import re
import shlex

from shiftwright.engine.approval.manifests import LAST_APPLIED
from tests.lab.command import ids, in_process


def essence(obj):
    """What a write decides of an object."""
    annotations = {key: value for key, value in obj["metadata"].get("annotations", {}).items() if key != LAST_APPLIED}
    fields = {key: _without_nulls(value) for key, value in obj.items() if key not in ("metadata", "status")}
    return fields | {"labels": obj["metadata"].get("labels", {}), "annotations": annotations}


def _without_nulls(value):
    """kubectl leaves them out of a new object, and a providerSpec is stored as it was sent."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def check_export(plane, capsys, folder, arguments, read, after_undo=lambda: None):
    """Run and undo; then export and apply. `read` gives the objects that have to be the same. Returns the export."""

    def ask(*words):
        return in_process(capsys, *words, "--kubeconfig", plane.kubeconfig())

    before = read()
    code, ran = ask("run", *arguments, "--yes", "--timeout=90")
    assert (code, ran["status"]) == (0, "done"), ran["findings"]
    after_the_run = read()
    assert ask("undo", ran["run"], "--yes", "--timeout=90")[0] == 0
    assert read() == before != after_the_run
    after_undo()

    audited = len(plane.audit())
    code, exported = ask("run", *arguments, "--plan", "--export", folder)
    assert code == 0, exported["findings"]
    code, early = ask("run", *arguments, "--verify", "--timeout=0.1")
    assert (code, early["status"], ids(early, "error")) == (1, "failed", {"timeout"}), early
    plane.kubectl("apply", "-k", folder)
    for command in re.findall(r"(?m)^ +oc (.*)", (folder / "CHANGE-REQUEST.md").read_text("utf-8")):  # by hand
        plane.kubectl(*shlex.split(command))
    code, late = ask("run", *arguments, "--verify", "--timeout=60")
    assert (code, late["status"]) == (0, "done"), late["findings"]
    assert (applied := read()) == after_the_run, (applied, after_the_run)
    assert plane.writes(audited) == []
    return exported
