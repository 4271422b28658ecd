"""Why the kubelet cannot create or start a container, from its own message."""

import re

from shiftwright.diagnosis.events import gist, without_ids
from shiftwright.diagnosis.pods.failures import NODES, Failure, Reason
from shiftwright.text import quote

_KINDS = {"configmap": "ConfigMap", "secret": "Secret", "serviceaccount": "ServiceAccount"}
_MISSING = re.compile(r'(?i)\b(configmap|secret|serviceaccount)s? "([^"]+)" not found')
_NO_KEY = re.compile(r"(?i)couldn't find key (\S+) in (ConfigMap|Secret) (\S+)")
# runc, and then crun.
_NO_COMMAND = re.compile(
    r'exec: \\*"([^"\\]+)\\*": (?:executable file not found|stat .*no such file|permission denied)'
    r"|executable file `([^`]+)` not found"
)


def missing_object(kind: str, namespace: str, name: str, *evidence: str) -> Reason:
    fix = (
        f"Create it, or correct its name in the pod template. The kubelet tries again by itself. "
        f"See which there are: oc get {kind.lower()}s -n {quote(namespace)}"
    )
    says = f"cannot start: {kind} {namespace}/{name} does not exist"
    return Reason(says, fix, evidence, shared=says, of_template=True)


def missing_key(holder: str, key: str, *evidence: str) -> Reason:
    says = f"cannot start: {holder} has no key {key}"
    fix = "Add the key, or correct its name in the pod template. The kubelet tries again by itself."
    return Reason(says, fix, evidence, shared=says, of_template=True)


def named_cause(one: Failure, message: str) -> Reason | None:
    """The missing object, key or command, or the wrong user, that a message names."""
    said = gist(message, 400)
    if found := _MISSING.search(message):
        return missing_object(_KINDS[found[1].lower()], one.namespace, found[2], said)
    if found := _NO_KEY.search(message):
        return missing_key(f"{found[2]} {found[3]}", found[1], said)
    if found := _NO_COMMAND.search(message):
        wrong = "is not executable" if found[0].endswith("denied") else "is not in the image"
        says = f"cannot start: the command {found[1] or found[2]} of {one.container} {wrong}"
        fix = f"Correct the container's command in the pod template, or the image {one.image}."
        return Reason(says, fix, (said,), of_template=True)
    if "runAsNonRoot" in message:
        user = "names its user by no number" if "non-numeric" in message else "would run as root"
        fix = "Use an image with a numeric USER other than 0, or set such a runAsUser in the pod template."
        return Reason(f"cannot start: {one.container} has runAsNonRoot, and {user}", fix, (said,), of_template=True)
    return None


def why_not_started(one: Failure) -> Reason:
    if reason := named_cause(one, one.message):
        return reason
    said = gist(one.message)
    evidence = (gist(one.message, 600),) if said.startswith("…") else ()
    if one.message.startswith(("CreateContainerConfigError", "PostStartHookError")):
        return Reason(f"cannot start: {said}", "Correct that in the pod template.", evidence, of_template=True)
    fix = "The container runtime refuses it. If the pod template asks for what the message names, correct that; "
    fix += "otherwise look at the runtime on the node."
    return Reason(f"cannot start on {NODES}: {said}", fix, evidence, shared=without_ids(one.message, one.pod))
