"""Loading what `oc` writes without building the values that nothing reads.

Checking syntax takes a tenth of the time that building values does. So the parser checks each cut, and where it does
not confirm one, the whole text is loaded.
"""

import re
from contextlib import suppress
from typing import Any

import yaml

from shiftwright.model.objects import dig
from shiftwright.model.plain_yaml import is_valid, load_documents

_MANAGED_FIELDS = re.compile(r"\n(  |    )managedFields:(?:\n\1[- ] .*)++(?=\n\1\w)")
_MARK = "left out by shiftwright"


def load_trimmed(text: str, word: str = "") -> list[tuple[int, Any]]:
    """As `load_documents`, but for the value of `metadata.managedFields`, and list items that lack the word."""
    text = _without_items_lacking(word, text) if word else text
    blocks: list[str] = []

    def marked(block: re.Match[str]) -> str:
        blocks.append(block[0])
        return f"\n{block[1]}managedFields: {_MARK}" + "\n" * (block[0].count("\n") - 1)

    shorter = _MANAGED_FIELDS.sub(marked, text)
    if blocks and all("&" not in block and is_valid(block) for block in blocks):
        with suppress(yaml.YAMLError):
            documents = list(load_documents(shorter, appended=True))
            if sum(_marks_in(document) for _, document in documents) == len(blocks):
                return documents
    return list(load_documents(text, appended=True))


def _marks_in(document: Any) -> int:
    objects = items if isinstance(items := dig(document, "items"), list) else [document]
    return sum(dig(obj, "metadata", "managedFields") == _MARK for obj in objects)


def _without_items_lacking(word: str, text: str) -> str:
    pieces = re.split(r"\n(?=- )", text)
    if len(pieces) < 3 or not all(map(is_valid, pieces[:-1])):  # else one may end inside a value
        return text
    # An escape or an alias may stand for the word, and a line in the first column begins something else.
    marks = (word, "\\", "*", "&")
    kept = (piece for piece in pieces[1:-1] if any(mark in piece for mark in marks) or re.search(r"\n\S", piece))
    return "\n".join([pieces[0], *kept, pieces[-1]])
