"""The files that follow from declarations in the source: the manual's table of ids, and the monitor's role.

Run `make derived` to write them.
"""

import pkgutil
from importlib import import_module
from pathlib import Path

import yaml

import shiftwright
from shiftwright.diagnosis.triage.rule import all_rules
from shiftwright.model.finding import MEANINGS
from shiftwright.model.kinds import KINDS
from shiftwright.screens.panes import pane_kinds

ROOT = Path(__file__).parents[2]
IDS, ROLE = ROOT / "docs/findings.md", ROOT / "assets/monitor-role.yaml"
_TABLE = "| Id | Meaning |\n|---|---|\n"
_VERBS = ("get", "list", "watch")
_LOCK = [("configmaps", "shiftwright-lock", verb) for verb in ("list", "watch")]  # to show someone else's run


def ids_page():
    for module in pkgutil.walk_packages(shiftwright.__path__, "shiftwright."):
        if not module.name.startswith(("shiftwright.demo", "shiftwright.__main__")):
            import_module(module.name)
    rows = (f"| `{id}` | {meaning.replace('|', '&#124;')} |\n" for id, meaning in sorted(MEANINGS.items()))
    return IDS.read_text("utf-8").partition(_TABLE)[0] + _TABLE + "".join(rows)


def permissions():
    """Each resource, name and verb that a rule or a pane needs. An empty name stands for all."""
    needs = [need for rule in all_rules() for need in rule.needs]
    yield from ((need.resource, name, verb) for need in needs for name in need.names or [""] for verb in need.verbs)
    for access in (access for pane in pane_kinds().values() for access in pane.permissions):
        resource = "/".join(filter(None, (access.address.resource, access.subresource)))
        yield resource, access.address.name or "", access.verb
    yield from _LOCK


def role():
    verbs = {}
    for resource, name, verb in permissions():
        # Those hold secrets, so whoever watches gets them only if an administrator adds them.
        if resource.partition(".")[0] not in ("secrets", "machineconfigs") and (name or resource != "configmaps"):
            verbs.setdefault((resource, name), set()).add(verb)
    # An object's page gets it, and `:` watches its kind. That shows nothing which a list does not.
    for kind in KINDS:
        if "list" in verbs.get((kind.resource, ""), ()):
            verbs[kind.resource, ""] |= set(_VERBS)
    rules = {}
    for (resource, name), its in sorted(verbs.items()):
        plural, _, group = resource.partition(".")
        if its := its - (verbs.get((resource, ""), set()) if name else set()):
            rules.setdefault((group, name, tuple(verb for verb in _VERBS if verb in its)), []).append(plural)
    listed = [
        {"apiGroups": [group, *(["extensions"] if group == "apps" else [])], "resources": plurals}  # for OpenShift 3
        | ({"resourceNames": [name]} if name else {})
        | {"verbs": list(its)}
        for (group, name, its), plurals in sorted(rules.items())
    ]
    text = yaml.safe_dump({"rules": listed}, default_flow_style=None, sort_keys=False, width=110)
    return ROLE.read_text("utf-8").partition("rules:\n")[0] + text


FILES = {IDS: ids_page, ROLE: role}

if __name__ == "__main__":
    for path, make in FILES.items():
        path.write_text(make(), "utf-8")
