"""Why the render controller cannot merge a pool's MachineConfigs."""

import re

from shiftwright.diagnosis.namespaces import readable
from shiftwright.diagnosis.upgrade.messages import clause
from shiftwright.model.address import Obj
from shiftwright.model.needs import read
from shiftwright.model.objects import condition, dig, labels_of, name_of
from shiftwright.model.selectors import selector_text, selects
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

MACHINE_CONFIGS = read("machineconfigs.machineconfiguration.openshift.io", verbs=["list"])
_PREFIXES = re.compile(r"Failed to render configuration for pool \S+ |could not generate rendered MachineConfig: ")
_NAMED = re.compile(r'(?:base config|for MC|[Mm]achine[Cc]onfig) "(?!rendered-)([^"]+)"')


def render_failure(cluster: Snapshot, pool: Obj) -> tuple[str, tuple[str, ...], str]:
    """The summary, evidence and advice for a pool that is RenderDegraded."""
    name, selector = name_of(pool), dig(pool, "spec", "machineConfigSelector")
    message = _PREFIXES.sub("", condition(pool, "RenderDegraded").get("message") or "no reason is given")
    state = f"MachineConfigPool {name} cannot render its configuration"
    evidence = (f"RenderDegraded: {clause(message, 500)}",)
    if "no MachineConfigs found" in message:
        summary = f"{state}: its machineConfigSelector ({selector_text(selector or {})}) matches no MachineConfig"
        return summary, evidence, f"A custom pool selects the roles worker and its own: oc edit mcp {quote(name)}"
    if suspects := _NAMED.findall(message):
        summary = f"{state} with MachineConfig {suspects[0]}"
    elif suspects := _never_rendered(cluster, pool):
        summary = f"{state} since MachineConfig {some(suspects, 3)} was added"
    else:
        fix = "Correct the one that was changed last: oc get machineconfigs --sort-by=.metadata.creationTimestamp"
        return f"{state}: {clause(message)}", evidence, fix
    fix = f"No node has this configuration yet. Correct it: oc edit machineconfig {quote(suspects[0])}"
    return f"{summary}: {clause(message, 200)}", evidence, fix


def _never_rendered(cluster: Snapshot, pool: Obj) -> list[str]:
    """The pool's MachineConfigs that its last good configuration was not made from, the newest first."""
    sources = {one.get("name") for one in dig(pool, "spec", "configuration", "source", default=[])}
    selector = dig(pool, "spec", "machineConfigSelector")
    new = [
        (dig(config, "metadata", "creationTimestamp", default=""), name_of(config))
        for config in readable(cluster, MACHINE_CONFIGS.resource)
        if name_of(config) not in sources and selects(selector, labels_of(config))
        if not dig(config, "metadata", "ownerReferences")
    ]
    return [name for _, name in sorted(new, reverse=True)][: None if sources else 1]
