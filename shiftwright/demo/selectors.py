"""Label and field selectors, as written in a query and as written in an object."""

import re
from collections.abc import Callable, Iterable, Mapping

from shiftwright.demo.objects import Object, dig, labels_of
from shiftwright.demo.refusal import Refusal
from shiftwright.demo.resources import Resource

LABEL_TERM = re.compile(
    r"\s*(?P<absent>!)?\s*(?P<key>[\w./-]+)\s*"
    r"(?:(?P<sign>==|!=|=)\s*(?P<value>[\w.-]*)|\s(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?\s*"
)


def satisfies(labels: Mapping[str, str], expressions: Iterable[Object]) -> bool:
    return all(_satisfies_one(labels, expression) for expression in expressions)


def selects(selector: Object, labels: Mapping[str, str]) -> bool:
    wanted = dig(selector, "matchLabels", default={})
    return wanted.items() <= labels.items() and satisfies(labels, dig(selector, "matchExpressions", default=[]))


def expressions_in(selector: str) -> list[Object]:
    return [_label_term(term) for term in re.split(r",(?![^()]*\))", selector) if term]


def query_filter(resource: Resource, query: Mapping[str, str]) -> Callable[[Object], bool]:
    expressions = expressions_in(query.get("labelSelector", ""))
    fields = [_field_term(resource, term) for term in query.get("fieldSelector", "").split(",") if term]
    return lambda item: satisfies(labels_of(item), expressions) and all(test(item) for test in fields)


def _satisfies_one(labels: Mapping[str, str], expression: Object) -> bool:
    key, operator = expression["key"], str(expression["operator"])
    if operator in ("Exists", "DoesNotExist"):
        return (key in labels) == (operator == "Exists")
    return (labels.get(key) in expression["values"]) == (operator == "In")


def _label_term(text: str) -> Object:
    term = LABEL_TERM.fullmatch(text)
    if not term or (term["absent"] and (term["sign"] or term["word"])):
        raise Refusal("BadRequest", f"unable to parse requirement: {text!r}")
    if not (term["sign"] or term["word"]):
        return {"key": term["key"], "operator": "DoesNotExist" if term["absent"] else "Exists"}
    values = [term["value"]] if term["sign"] else [value.strip() for value in term["values"].split(",")]
    negated = term["sign"] == "!=" or term["word"] == "notin"
    return {"key": term["key"], "operator": "NotIn" if negated else "In", "values": values}


def _field_term(resource: Resource, text: str) -> Callable[[Object], bool]:
    term = re.fullmatch(r"([\w.]+)(==|!=|=)(.*)", text)
    if not term:
        raise Refusal("BadRequest", f"invalid selector: {text!r}")
    field, sign, value = term.groups()
    if field not in ("metadata.name", "metadata.namespace", *resource.fields):
        raise Refusal("BadRequest", f"field label not supported: {field}")
    return lambda item: (dig(item, *field.split("."), default="") == value) != (sign == "!=")
