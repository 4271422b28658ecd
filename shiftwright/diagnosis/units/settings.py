"""Environment files and unit files, read as systemd reads them. Neither is shell."""

import re
from collections.abc import Iterator

from shiftwright.diagnosis.units.traced import Letter, Letters, traced

# After parse_env_file: quoted pieces run together, and from the first unquoted character on, quotes are plain.
_QUOTED = r"""'[^']*'?|"(?:[^"\\]|\\.)*"?"""
_ENTRY = re.compile(
    r"\s*(?:[#;](?:[^\\\r\n]|\\.)*"
    rf"|(?P<name>[^=\r\n]*)(?:=(?P<quoted>(?:[ \t]*(?:{_QUOTED}))*)[ \t]*(?P<rest>(?:[^\\\r\n]|\\.)*))?)",
    re.DOTALL,
)
_UNIT_LINE = re.compile(r"^[ \t]*(?:[#;].*|\[(?P<section>.*)\]|(?P<key>\w+)[ \t]*=(?P<value>(?:.*\\\r?\n)*.*))", re.M)


def assignments(text: str, path: str, *, old_systemd: bool = False) -> dict[str, Letters]:
    """The variables that an environment file sets. The last assignment wins.

    To RHEL 7's systemd, a backslash escapes any character, also within single quotes.
    """
    letters, values = traced(text, path), {}
    for entry in _ENTRY.finditer(text):
        name = (entry["name"] or "").strip()
        if entry["rest"] is None or not re.fullmatch(r"[A-Za-z_]\w*", name):
            continue
        value: list[Letter] = []
        for piece in re.compile(_QUOTED, re.DOTALL).finditer(text, *entry.span("quoted")):
            inside = letters[piece.start() + 1 : piece.end() - piece[0][1:].endswith(piece[0][0])]
            if old_systemd:
                value += _unescaped(inside)
            else:
                value += inside if piece[0][0] == "'" else _unescaped(inside, only='"\\`$\n')
        rest = entry.start("rest")
        values[name] = (*value, *_unescaped(letters[rest : rest + len(entry["rest"].rstrip(" \t"))]))
    return values


def service_settings(text: str, path: str) -> Iterator[tuple[str, Letters]]:
    """The keys and values of a unit file's [Service] section, with continued lines joined."""
    section = None
    for line in _UNIT_LINE.finditer(text):
        section = line["section"] or section
        if line["key"] and section == "Service":
            value = re.sub(r"\\\r?\n(?:[ \t]*[#;].*\n)*", lambda gap: " " * len(gap[0]), line["value"])
            yield line["key"], tuple(Letter(char, path, at) for at, char in enumerate(value, line.start("value")))


def _unescaped(letters: Letters, only: str | None = None) -> Iterator[Letter]:
    following = iter(letters)
    for letter in following:
        escaped = next(following, None) if letter.char == "\\" else None
        if escaped is None or (only and escaped.char not in only):
            yield letter
        if escaped and escaped.char not in "\r\n":
            yield escaped
