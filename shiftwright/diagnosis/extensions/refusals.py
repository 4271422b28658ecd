"""Taking apart the message with which the API server refused a pod."""

import re
from dataclasses import replace

from shiftwright.diagnosis.admission import Refusal
from shiftwright.diagnosis.daemonset.messages import refused_with
from shiftwright.text import some

_LONGEST = 300
_PREAMBLE = re.compile(
    r"^.*?(?:is forbidden: |is invalid: |Internal error occurred: |failed error: (?=admission))", re.S
)
_OBJECTION = re.compile(
    r"([\w.\[\]/-]+): (?:Invalid value: (.*?): |Forbidden: |Required value:? ?)"
    r"(.*?)(?=,? provider |,? [\w\[\]/-]*\.[\w.\[\]/-]+: [A-Z]|\]?$)"
)
_UNUSABLE = re.compile(r'provider "?[\w.-]+"?: Forbidden: not usable by user or serviceaccount,? ?')
_EXCEEDED = re.compile(r"exceeded quota: ([^\s,]+), requested: (\S+), used: (\S+), limited: (\S+)")
_RETRIES = "The controller retries by itself."
# A pattern, what is wrong, and the advice.
_WORDINGS = (
    (
        r"failed quota: (\S+): must specify (.*)",
        r"ResourceQuota \1 requires each container to set \2",
        "Set them in the pod template, or give the namespace a LimitRange with defaults.",
    ),
    (r"exceeded quota: ([^\s,]+)", r"ResourceQuota \1 would be exceeded", "Ask for less, or have the quota raised."),
    (
        r'looking up service account \S+: serviceaccount "(.*?)" not found',
        r"ServiceAccount \1 does not exist",
        "Create that account, or correct serviceAccountName in the pod template.",
    ),
    (
        r"no PriorityClass with name (\S+) was found",
        r"PriorityClass \1 does not exist",
        "Create it, or correct priorityClassName in the pod template.",
    ),
    (
        r'RuntimeClass "(.*?)" not found',
        r"RuntimeClass \1 does not exist",
        "Create it, or correct runtimeClassName in the pod template.",
    ),
    (
        r'violates PodSecurity "(.*?)": (.*)',
        r"The namespace enforces the Pod Security level \1, which refuses: \2",
        "Change those fields of the pod template.",
    ),
    (
        r'admission webhook "(.*?)" denied the request:? ?(.*)',
        r"Admission webhook \1 denies them: \2",
        "Make the pod template meet that policy, or ask its owner for an exception.",
    ),
    (
        r"ValidatingAdmissionPolicy '(.*?)' with binding '.*?' denied request: (.*)",
        r"ValidatingAdmissionPolicy \1 denies them: \2",
        "Make the pod template meet that policy, or ask its owner for an exception.",
    ),
    (
        r"((?:maximum|minimum) \S+ usage per .*|\S+ max limit to request ratio .*)",
        r"A LimitRange refuses them: \1",
        "Bring the pod template's requests and limits within it.",
    ),
)


def taken_apart(message: str) -> Refusal:
    """The refusal, whose `rule` says what is wrong. A long message is not quoted whole."""
    message = " ".join(message.removeprefix("Error creating: ").split())[:8000]
    refusal = replace(refused_with(message), notes=(shortened(_UNUSABLE.sub("", message), 2 * _LONGEST),))
    if "unable to validate against any security context constraint" in message:
        return _by_scc(refusal, message.partition("constraint: ")[2])
    if exceeded := _EXCEEDED.search(message):
        return _by_quota(refusal, exceeded)
    for pattern, wrong, fix in _WORDINGS:
        if found := re.search(pattern, message):
            return replace(refusal, rule=shortened(found.expand(wrong)), fix=f"{fix} {_RETRIES}")
    return replace(refusal, rule=shortened(f"The API server refuses them: {_PREAMBLE.sub('', message)}"))


def shortened(text: str, longest: int = _LONGEST) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else f"{text[:longest].rpartition(' ')[0]}…"


def _by_scc(refusal: Refusal, objections: str) -> Refusal:
    fields: dict[str, str] = {}
    for path, value, why in _OBJECTION.findall(_UNUSABLE.sub("", objections).removesuffix("]").rstrip(", ") + "]"):
        field = "seccomp" if "seccomp" in path else re.split(r"securityContext\.|ontainers\[\d+\]\.|spec\.", path)[-1]
        value = re.sub(r'^\[\]int64|["{}]', "", value)
        fields.setdefault(f"{field.lstrip('.')} {value}".strip(), why)
    if not fields:
        return replace(refusal, rule="Its service account may use no SCC that admits them")
    rule = f"No SCC that its service account may use allows {some(fields, 4)}"
    fix = "Remove that from the pod template if the program can do without it."
    if all(field.startswith(("runAsUser", "fsGroup")) for field in fields):
        fix = "Remove that from the pod template: OpenShift then assigns an ID from the namespace's range."
    fix += " Otherwise an administrator has to grant the account a wider SCC, which every pod that runs as it can use."
    notes = tuple(shortened(f"{field}: {why}") for field, why in list(fields.items())[:6])
    return replace(refusal, rule=rule, fix=fix, notes=notes)


def _by_quota(refusal: Refusal, found: re.Match[str]) -> Refusal:
    asked, used, limit = (dict(re.findall(r"([^,=]+)=([^,]+)", found[number])) for number in (2, 3, 4))
    amounts = (
        f"{name} {amount} more, with {used.get(name)} of {limit.get(name)} used" for name, amount in asked.items()
    )
    fix = f"Ask for less, remove what the namespace no longer needs, or have the quota raised. {_RETRIES}"
    return replace(refusal, rule=f"ResourceQuota {found[1]} does not allow {'; '.join(amounts)}", fix=fix)
