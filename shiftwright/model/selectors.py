"""Label and field selectors, matched as k8s.io/apimachinery does."""

import re
from collections.abc import Mapping

from shiftwright.model.address import Obj
from shiftwright.model.objects import dig

_TERM_SEPARATOR = re.compile(r",(?![^()]*\))")
_SET_TERM = re.compile(r"([^\s!=(),]+)\s+(in|notin)\s*\(([^()]*)\)")
_VALUE_TERM = re.compile(r"([^\s!=(),]+)\s*(==|!=|=)\s*([^\s!=(),]*)")
_KEY_TERM = re.compile(r"(!?)\s*([^\s!=(),]+)")


def meets(requirement: Obj, labels: Mapping[str, str]) -> bool:
    """Whether labels meet one `{key, operator, values}` requirement, of a label or a node selector."""
    key, values = requirement.get("key", ""), requirement.get("values") or []
    match requirement.get("operator"):
        case "In":
            return key in labels and labels[key] in values
        case "NotIn":
            return key not in labels or labels[key] not in values
        case "Exists":
            return key in labels
        case "DoesNotExist":
            return key not in labels
        case "Gt" | "Lt" as operator if len(values) == 1:
            numbers = [labels.get(key, ""), str(values[0])]
            if not all(re.fullmatch(r"[+-]?[0-9]+", number) for number in numbers):
                return False
            has, bound = map(int, numbers)
            return has > bound if operator == "Gt" else has < bound
    return False


def selects(selector: Obj | None, labels: Mapping[str, str]) -> bool:
    """Whether a LabelSelector matches. An absent one matches nothing, and an empty one everything."""
    if selector is None:
        return False
    wanted = selector.get("matchLabels") or {}
    return all(labels.get(key) == value for key, value in wanted.items()) and all(
        meets(requirement, labels) for requirement in selector.get("matchExpressions") or []
    )


def parse_selector(text: str) -> Obj:
    """The LabelSelector for text such as `app=web,tier in (a,b),!legacy`. Raises ValueError on other text."""
    requirements = []
    for term in map(str.strip, _TERM_SEPARATOR.split(text) if text.strip() else []):
        if found := _SET_TERM.fullmatch(term):
            operator = "In" if found[2] == "in" else "NotIn"
            values = [value.strip() for value in found[3].split(",")]
            requirements.append({"key": found[1], "operator": operator, "values": values})
        elif found := _VALUE_TERM.fullmatch(term):
            operator = "NotIn" if found[2] == "!=" else "In"
            requirements.append({"key": found[1], "operator": operator, "values": [found[3]]})
        elif found := _KEY_TERM.fullmatch(term):
            requirements.append({"key": found[2], "operator": "DoesNotExist" if found[1] else "Exists"})
        else:
            raise ValueError(f"{term!r} is not a label selector term")
    return {"matchExpressions": requirements}


def selector_text(selector: Obj) -> str:
    """A LabelSelector in the form that `-l` takes."""
    terms = [f"{key}={value}" for key, value in sorted((selector.get("matchLabels") or {}).items())]
    for requirement in selector.get("matchExpressions") or []:
        key, operator = requirement["key"], requirement["operator"]
        if operator in ("In", "NotIn"):
            terms.append(f"{key} {operator.lower()} ({','.join(requirement.get('values') or [])})")
        else:
            terms.append(key if operator == "Exists" else f"!{key}")
    return ",".join(terms)


def has_fields(selector: str, obj: Obj) -> bool:
    """Whether an object passes a field selector such as `spec.nodeName=,status.phase!=Failed`."""
    for term in selector.split(","):
        path, operator, wanted = re.split(r"(!=|==|=)", term, maxsplit=1)
        if (str(dig(obj, *path.split("."), default="")) == wanted) == (operator == "!="):
            return False
    return True
