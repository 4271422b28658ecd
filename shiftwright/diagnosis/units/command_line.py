"""A unit's command line with its variables filled in, worked out from the files and never by running it."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import dropwhile, takewhile
from typing import Self

from shiftwright.diagnosis.units.settings import assignments, service_settings
from shiftwright.diagnosis.units.traced import Letter, Letters, Word, spelt, traced, words_of
from shiftwright.model.redaction import redact_text
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import ReadFile
from shiftwright.probes.systemd import Unit


@dataclass(frozen=True)
class CommandLine:
    unit: Unit
    files: Mapping[str, str] = field(repr=False)  # the unit's files and environment files that were read and exist

    @cached_property
    def environment(self) -> dict[str, Letters]:
        values = {name: traced(value) for name, value in self.unit.environment.items()}
        for word in (word for value in self.settings("Environment") for word in words_of(value)):
            if name := word.text.partition("=")[0]:
                values[name] = word.letters[len(name) + 1 :]
        for file in self.unit.environment_files:
            values |= assignments(self.files.get(file.path, ""), file.path, old_systemd=self.unit.is_of_old_systemd)
        return values

    @cached_property
    def words(self) -> tuple[Word, ...]:
        """The daemon's own arguments, also where a shell starts it, as RHEL's units of etcd and Docker have it."""
        lines = self.settings("ExecStart") or [traced(command.line) for command in self.unit.exec_start]
        words = [part for line in lines[-1:] for word in words_of(line) for part in self._expanded(word)]
        if len(words) == 3 and re.fullmatch(r"\S*/(ba)?sh", words[0].text) and words[1].text == "-c":
            script = dropwhile(lambda word: re.match(r"\w+=|exec$", word.text), words_of(words[2].letters))
            first = takewhile(lambda word: not re.match(r"\d?[<>]|[|&;]", spelt(word.written)), script)
            words = [part for word in first for part in self._expanded(word)]
        return tuple(words)

    @property
    def argv(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def shown(self) -> str:
        return shlex.join(without_secrets(self.argv))

    def variable(self, name: str) -> str | None:
        return spelt(self.environment[name]) if name in self.environment else None

    def option(self, flag: str) -> str | None:
        """The value last given to a flag."""
        for word, following in reversed(list(zip(self.argv, [*self.argv[1:], ""], strict=False))):
            name, equals, value = word.partition("=")
            if name == flag:
                return value if equals else following
        return None

    def place_of(self, letter: Letter) -> str:
        if letter.path is None:
            return "the unit's settings"
        return f"{letter.path}, line {self.files[letter.path].count(chr(10), 0, letter.at) + 1}"

    def with_files(self, texts: Mapping[str, str]) -> Self:
        return replace(self, files={path: texts.get(path, text) for path, text in self.files.items()})

    def settings(self, key: str) -> list[Letters]:
        """The values of a key in the unit's files. An empty value drops those before it."""
        values: list[Letters] = []
        for path in unit_files(self.unit):
            for name, value in service_settings(self.files.get(path, ""), path):
                if name == key:
                    values = [*values, value] if spelt(value).strip() else []
        return values

    def _expanded(self, word: Word) -> Iterator[Word]:
        """Expand a word's variables, once. `$NAME` alone is split into words; `${NAME}` is not."""
        if whole := re.fullmatch(r"\$(\w+)", word.text):
            yield from words_of(self.environment.get(whole[1], ()), whole[1])
            return
        letters, done = list[Letter](), 0
        for found in re.finditer(r"\$\$|\$\{(\w+)\}", word.text):
            letters += word.letters[done : found.start()]
            letters += self.environment.get(found[1], ()) if found[1] else [word.letters[found.start()]]
            done = found.end()
        yield replace(word, letters=(*letters, *word.letters[done:]))


def unit_files(unit: Unit) -> list[str]:
    return [path for path in (unit.fragment, *unit.drop_ins) if path]


def command_line(cluster: Snapshot, host: str, unit: Unit, *, editable: bool = False) -> CommandLine:
    """Read a unit's command line. `editable` reads its unit files too, so that each word is traced to its line."""
    paths = [*(unit_files(unit) if editable else ()), *(file.path for file in unit.environment_files)]
    probes = [ReadFile(host, path) for path in paths if path.startswith("/")]
    cluster.want(*probes)
    return CommandLine(unit, {file.path: file.text for probe in probes if (file := cluster.read(probe))})


def without_secrets(argv: Sequence[str]) -> list[str]:
    """The words without secrets, also those that follow their flag as a separate argument."""
    return [HIDDEN if _takes_secret(flag) else redact_text(word) for flag, word in zip(["", *argv], argv, strict=False)]


def outline(line: str) -> str:
    """A helper command with only its paths and bare flags. Any other word may be a password."""
    return " ".join(word if re.fullmatch(r"[-+@!]?/[\w./@-]*|-\w|--[\w-]+", word) else "…" for word in line.split())


def _takes_secret(word: str) -> bool:
    return word.startswith("-") and "=" not in word and HIDDEN in redact_text(f"{word}=value")
