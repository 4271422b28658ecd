"""Writing YAML that both Go's parser and PyYAML read back as the same values."""

import re

import yaml

# PyYAML leaves these unquoted. Go's parser takes them for a boolean, a number, or the end of a line.
_MISREAD = re.compile(
    r"\A(|[yYnN]|[-+]?(0[box][\da-f_]+|[\d_]*\.?[\d_]+\.?(e[-+]?\d+)?))\Z|[\x85\u2028\u2029]", re.IGNORECASE
)


class Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = '"' if _MISREAD.search(data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


Dumper.add_representer(str, Dumper.represent_str)
