"""YAML as the monitoring operator reads it, with go-yaml v2.

PyYAML differs: it takes `12:30` for a number and a date for a date, but `y` and `1e9` for text.
"""

import re
from typing import Any

import yaml
from yaml import Node

_TAG = "tag:yaml.org,2002:"
_TRUE = "y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON"
_PLAIN_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": f"{_TRUE}|n|N|no|No|NO|false|False|FALSE|off|Off|OFF",
    "int": r"[-+]?(0[bB][01_]+|0[oO][0-7_]+|0[0-7_]*|0[xX][0-9a-fA-F_]+|[1-9][0-9_]*)",
    "float": r"[-+]?(\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": "<<",
}
_RESOLVERS: dict[Any, Any] = {
    None: [(_TAG + kind, re.compile(rf"(?:{pattern})\Z")) for kind, pattern in _PLAIN_SCALARS.items()]
}


class Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = _RESOLVERS

    def scan_to_next_token(self) -> None:
        """Skip tabs too. A tab may separate tokens, though it may not indent."""
        super().scan_to_next_token()
        while self.peek() == "\t" and (self.flow_level or not self.allow_simple_key):
            self.forward()
            super().scan_to_next_token()


def _whole_number(_: Loader, node: Node) -> int:
    return int(re.sub(r"^([-+]?)0(?=\d)", r"\g<1>0o", node.value.replace("_", "")), 0)


Loader.add_constructor(_TAG + "bool", lambda _, node: node.value in _TRUE.split("|"))
Loader.add_constructor(_TAG + "int", _whole_number)


def first_document(text: str, loader: type[Loader] = Loader) -> Node | None:
    """The first YAML document, which is the only one that the operator reads."""
    return next(iter(yaml.compose_all(text, loader)), None)


def value_of(node: Node | None) -> Any:
    return node and Loader("").construct_document(node)
