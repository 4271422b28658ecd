"""Which of the settings hold for a context, and how they join the command line's options."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from shiftwright.cluster.api.login.kubeconfig import Target, same_server
from shiftwright.cluster.options import Options
from shiftwright.cluster.settings_file import Settings, Theme, read_settings
from shiftwright.model.finding import BadInput

_NAMED_BY_OC = re.compile(r"[a-z0-9-]*/[^/]+/.+")  # NAMESPACE/CLUSTER/USER


def with_settings(options: Options, target: Target | None) -> Options:
    """The options with the target's settings. The command line wins, except that nothing lifts read-only."""
    if target is None and options.read_only:
        return options
    settings = read_settings()
    entries = [settings.contexts[pattern] for pattern in patterns_for(settings, target)]
    for entry in entries:
        options = replace(
            options,
            inventory=options.inventory or entry.inventory,
            ssh_config=options.ssh_config or entry.ssh_config,
            lock_namespace=options.lock_namespace or entry.lock_namespace,
        )
    ssh_nodes = next((entry.ssh_nodes for entry in entries if entry.ssh_nodes is not None), False)
    read_only = options.read_only or is_read_only(settings, target, options.inventory)
    return replace(options, ssh_nodes=options.ssh_nodes or ssh_nodes, read_only=read_only)


def patterns_for(settings: Settings, target: Target | None) -> list[str]:
    """The entries that hold for the target: that of its own name first, then in file order."""
    if target is None:
        return []
    # `oc login` and `oc project` invent a context each time, which must not shed the cluster's settings.
    names = [target.context, *(target.same_server_contexts if _NAMED_BY_OC.fullmatch(target.context) else ())]
    fitting = [pattern for pattern in settings.contexts if fits(pattern, names, target.server)]
    return sorted(fitting, key=lambda pattern: pattern != target.context)


def fits(pattern: str, names: Sequence[str], server: str) -> bool:
    if "://" in pattern and (same_server(pattern, server) or fnmatchcase(server, pattern)):
        return True
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def is_read_only(settings: Settings, target: Target | None, inventory: Path | None) -> bool:
    """Whether the settings forbid changes.

    The hosts of a read-only context stay so with no kubeconfig, or beside another cluster's.
    """
    own = patterns_for(settings, target)
    for pattern, entry in settings.contexts.items():
        is_this_cluster = target and fits(pattern, target.same_server_contexts, target.server)
        if entry.read_only and (pattern in own or (not is_this_cluster and _same_file(inventory, entry.inventory))):
            return True
    return False


def chosen_theme() -> Theme | None:
    """The theme of the settings. A broken file is reported where it matters, when a session opens."""
    try:
        return read_settings().theme
    except BadInput:
        return None


def _same_file(one: Path | None, other: Path | None) -> bool:
    try:
        return bool(one and other and one.samefile(other))
    except OSError:
        return False
