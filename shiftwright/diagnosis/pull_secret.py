"""What replacing OpenShift 4's global pull secret would change. No finding holds a credential."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from shiftwright.diagnosis.ids import NOT_APPLICABLE, NOT_CHECKED
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot

PULL_SECRET_INVALID = declare("pull-secret-invalid", "The new pull secret is not one that nodes could pull with.")
REGISTRY_LOST = declare("registry-lost", "The new pull secret lacks a registry that the present one has. Waivable.")
REGISTRIES = declare("registries", "Which registries a new pull secret adds, changes and keeps.")
PULL_SECRET_ROLLOUT = declare("pull-secret-rollout", "What a new pull secret does to the nodes on this release.")

SECRET = Address("secrets", "openshift-config", "pull-secret")
_OPERATOR = Address("machineconfigurations.operator.openshift.io", name="cluster")
_ON_NODES = "/var/lib/kubelet/config.json"
_SUBJECT, _ABOUT = "the new pull secret", Ref("Secret", "pull-secret", "openshift-config")
_FORM = 'It has the form {"auths": {"REGISTRY": {"auth": "BASE64"}}}, as `oc registry login --to=FILE` writes it.'


def replacement_findings(cluster: Snapshot, text: str) -> Iterator[Finding]:
    try:
        new = _auths(text)
    except ValueError as fault:
        yield Finding(PULL_SECRET_INVALID, Severity.ERROR, _SUBJECT, f"The file {fault}", fix=_FORM)
        return
    present = b64decode(dig(cluster.one(SECRET), "data", ".dockerconfigjson", default="")).decode(errors="replace")
    try:
        old = _auths(present)
    except ValueError as fault:
        old = {}
        summary = f"What is lost cannot be told: the cluster's present pull secret {fault}"
        yield Finding(REGISTRY_LOST, Severity.ERROR, str(SECRET), summary, waivable=True, about=_ABOUT)
    if new == old:
        # The operator compacts the JSON, so other spacing renders the same configuration, and no rollout would come.
        severity = Severity.INFO if text == present else Severity.ERROR
        summary = "The cluster has these registries and credentials already"
        yield Finding(NOT_APPLICABLE, severity, _SUBJECT, summary, fix="If you meant to change them, check the path.")
        return
    differing = [name for name in new if new[name] != old.get(name)]
    for name in differing:
        if why := _why_unusable(new[name]):
            yield Finding(PULL_SECRET_INVALID, Severity.ERROR, name, f"The entry for {name} {why}", fix=_FORM)
    yield from (_lost(name) for name in old if name not in new)
    groups = {
        "Added": [name for name in differing if name not in old],
        "Changed": [name for name in differing if name in old],
        "LOST": [name for name in old if name not in new],
        "Unchanged": [name for name in new if name not in differing],
    }
    summary = "Registries: " + ", ".join(f"{len(names)} {what.lower()}" for what, names in groups.items())
    evidence = [f"{what}: {', '.join(names)}" for what, names in groups.items() if names]
    yield Finding(REGISTRIES, Severity.INFO, _SUBJECT, summary, tuple(evidence), about=_ABOUT)
    if differing:
        summary = f"No registry was asked whether it accepts the new credentials: {', '.join(differing)}"
        fix = "Try each first: oc image info --registry-config=FILE IMAGE"
        yield Finding(NOT_CHECKED, Severity.WARNING, _SUBJECT, summary, fix=fix)
    yield _effect_on_nodes(cluster)


def _auths(text: str) -> dict[str, Any]:
    """Raises a ValueError that quotes nothing of the text."""

    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("has a registry or a key twice, and only the last would count")
        return dict(pairs)

    def refuse(_constant: str) -> None:
        raise ValueError("is not JSON")

    try:
        data = json.loads(text, object_pairs_hook=once_each, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise ValueError(f"is not JSON: see line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    if not (isinstance(data, dict) and isinstance(data.get("auths"), dict) and data["auths"]):
        raise ValueError('has no registry under "auths"')
    return dict(data["auths"])


def _why_unusable(entry: Any) -> str | None:
    auth = entry.get("auth") if isinstance(entry, dict) else None
    if not (auth and isinstance(auth, str)):
        return 'has no "auth". Nodes use no credential helper of your workstation'
    try:
        user, colon, password = b64decode(auth.replace("\n", ""), validate=True).partition(b":")
    except ValueError:
        return 'has an "auth" that is not base64'
    if not (user and colon and (password or entry.get("identitytoken"))):
        return 'has an "auth" that is not USER:PASSWORD in base64'
    return 'has an "auth" that ends in a line break, as from echo without -n' if password.endswith(b"\n") else None


def _lost(name: str) -> Finding:
    effect = "Telemetry and Insights stop" if name == "cloud.openshift.com" else "pulls that rely on it will fail"
    summary = f"The credentials for {name} would be LOST: the file has none, so {effect}"
    fix = (
        "The file replaces the whole pull secret. Start from the present one, and add to it: "
        "oc extract secret/pull-secret -n openshift-config --to=FOLDER"
    )
    return Finding(REGISTRY_LOST, Severity.ERROR, name, summary, fix=fix, waivable=True, about=_ABOUT)


def _effect_on_nodes(cluster: Snapshot) -> Finding:
    """By calculatePostConfigChangeAction in the machine-config daemon, and the default node disruption policy."""
    version = tuple(map(int, re.findall(r"\d+", cluster.platform.openshift or "")[:3]))
    policies = dig(cluster.get(_OPERATOR), "spec", "nodeDisruptionPolicy", "files", default=[])
    own = [action.get("type") for one in policies if one.get("path") == _ON_NODES for action in one.get("actions", [])]
    severity = Severity.WARNING
    if set(own) - {"None"}:
        summary = f"The cluster's node disruption policy for {_ON_NODES} does this to every node: {', '.join(own)}"
    elif not version:
        summary = "The release cannot be read. Before 4.7.4 every node is drained, and before 4.7 also rebooted"
    elif version < (4, 7, 4):
        summary = f"On {cluster.platform}, every node is drained{' and rebooted' if version < (4, 7) else ''} in turn"
    else:
        severity, summary = Severity.INFO, f"Each node gets a new {_ON_NODES}, with no drain and no reboot"
    return Finding(PULL_SECRET_ROLLOUT, severity, "nodes", summary)
