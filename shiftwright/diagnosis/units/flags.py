"""Finding the flags that a program does not know, and taking out just those.

The 3.0 beta blames the first flag that it was given, whichever is wrong. So the flag named in the log counts
for little, and the option list that follows it for much.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import dropwhile

from shiftwright.diagnosis.units.command_line import CommandLine
from shiftwright.diagnosis.units.last_start import Start
from shiftwright.diagnosis.units.traced import Word

_REFUSAL = r"(unknown flag:|unknown shorthand flag: '.' in|bad flag syntax:|flag provided but not defined:) (-[^\s=]+)"
_LISTED = re.compile(r"\s*(?:(-\w), +)?(--?\w[\w.-]*)(?:[=\[:\s]|$)")
# Later releases accept these everywhere, and list them only under `openshift start options`.
_GLOBAL = {"--loglevel", "--logspec", "--v", "-v", "--vmodule", "--logtostderr", "--log-flush-frequency"}
_SUBCOMMANDS = ("start", "node", "master", "api", "controllers", "network")
_RUNTIMES = ("docker", "podman", "runc")
_HEADING = re.compile(r"(?i)\s*((\w+ )?(options|flags):\s*$|usage of )")


@dataclass(frozen=True)
class FlagError:
    line: str
    blamed: str
    options: frozenset[str]  # empty when no list is in the journal
    any_dashes: bool  # Go's own flag package takes one dash or two

    def lists(self, flag: str) -> bool:
        if self.any_dashes:
            return flag.lstrip("-") in {option.lstrip("-") for option in self.options}
        return re.sub(r"^(-\w)\d+$", r"\1", flag) in self.options

    def accepts(self, flag: str) -> bool:
        return self.lists(flag) or (flag in _GLOBAL and flag != self.blamed)

    def blames(self, flag: str) -> bool:
        return flag.lstrip("-") == self.blamed.lstrip("-") if self.any_dashes else flag == self.blamed


@dataclass(frozen=True)
class BadFlag:
    words: tuple[Word, ...]  # the flag, and its value if that is a word of its own
    meant: str | None = None  # the real flag that it nearly is

    @property
    def name(self) -> str:
        return _name(self.words[0])

    @property
    def path(self) -> str | None:
        return self.words[0].letters[0].path


def refusal_in(start: Start) -> FlagError | None:
    if not (found := start.find(_REFUSAL)):
        return None
    # The kubelet prints its options before the refusal. Examples, which can name any flag, come before a heading.
    heading = next((at for at, line in enumerate(start.lines) if _HEADING.match(line)), start.lines.index(found.string))
    rows = (_LISTED.match(line) for line in start.lines[heading + 1 :])
    options = frozenset(flag for row in rows if row for flag in row.groups() if flag)
    return FlagError(found.string, found[2], options, found[1].startswith("flag provided"))


def flags_of(command: CommandLine) -> list[tuple[Word, ...]]:
    """The daemon's own flags, each with a value that follows it. Those of `docker run` around it are not among them."""
    argv = command.argv
    first = 1
    if argv and argv[0].rpartition("/")[2].startswith(_RUNTIMES) and "run" in argv:
        first = argv.index("start") if "start" in argv else len(argv)
    words = command.words[first : argv.index("--") if "--" in argv else None]
    pairs = zip(words, (*words[1:], None), strict=False)
    return [(word, after) if after and _is_value(after, word) else (word,) for word, after in pairs if _is_flag(word)]


def bad_flags(command: CommandLine, refusal: FlagError) -> list[BadFlag]:
    flags = [BadFlag(words) for words in flags_of(command)]
    blamed = [flag for flag in flags if refusal.blames(flag.name)]
    unknown = [flag for flag in flags if not refusal.accepts(flag.name)]
    if not refusal.options:
        return blamed
    if blamed and blamed[0] in unknown and blamed[0] != unknown[0]:
        # A parser stops at the first flag that it lacks, so it knew one that the list does not show. Deprecated
        # flags are left out of it, and the journal drops lines: such a list proves nothing against the others.
        unknown = blamed
    elif blamed and not unknown:
        unknown = [flag for flag in flags if not refusal.lists(flag.name)]
    return [replace(flag, meant=_nearest(flag.name, refusal)) for flag in unknown]


def fixed_files(command: CommandLine, flags: Sequence[BadFlag], *, respell: bool) -> dict[str, str] | None:
    """The new text of each file that changes. None when one of the flags cannot be dealt with."""
    texts: dict[str, str] = {}
    for flag in flags:
        now = command.with_files(texts)
        if words := next((words for words in flags_of(now) if _name(words[0]) == flag.name), None):
            if flag.path is None or (text := _fixed_file(now, replace(flag, words=words), respell=respell)) is None:
                return None
            texts[flag.path] = text
    return texts


def _fixed_file(command: CommandLine, flag: BadFlag, *, respell: bool) -> str | None:
    """The text of the flag's file without it, or with it spelt right. None unless just that is the effect."""
    flag = _with_its_comment(command, flag)
    if flag.path is None or any(letter.path != flag.path for word in flag.words for letter in word.written):
        return None
    text, argv = command.files[flag.path], command.argv
    at = command.words.index(flag.words[0])
    if respell and flag.meant:
        name = flag.words[0].letters[: len(flag.name)]
        wanted = [*argv[:at], flag.meant + argv[at][len(name) :], *argv[at + 1 :]]
        drafts = [text[: name[0].at] + flag.meant + text[name[-1].at + 1 :]]
    else:
        wanted = [*argv[:at], *argv[at + len(flag.words) :]]
        drafts = list(_without(text, flag.words))
    return next((draft for draft in drafts if command.with_files({flag.path: draft}).argv == wanted), None)


def _with_its_comment(command: CommandLine, flag: BadFlag) -> BadFlag:
    """A flag in what was meant as a comment after the value stands for all of that comment."""
    words = [word for word in command.words if word.variable and word.variable == flag.words[0].variable]
    comment = tuple(dropwhile(lambda word: not word.text.startswith("#"), words))
    return BadFlag(comment) if flag.words[0] in comment else flag


def _without(text: str, words: Sequence[Word]) -> Iterator[str]:
    """The text without the words: with the space after them removed, with that before them, and with neither."""
    start, end = words[0].written[0].at, words[-1].written[-1].at + 1
    if text[end : end + 1] in (" ", "\t"):
        yield text[:start] + text[end + 1 :]
    if text[start - 1 : start] in (" ", "\t"):
        yield text[: start - 1] + text[end:]
    yield text[:start] + text[end:]


def _nearest(name: str, refusal: FlagError) -> str | None:
    real = {re.sub(r"[-_]", "", option).lower(): option for option in sorted(refusal.options | {"--loglevel"})}
    near = get_close_matches(re.sub(r"[-_]", "", name).lower(), real, 1, cutoff=0.82)
    return real[near[0]] if near and refusal.accepts(real[near[0]]) and real[near[0]] != name else None


def _name(word: Word) -> str:
    return word.text.partition("=")[0]


def _is_flag(word: Word) -> bool:
    return bool(re.match(r"-+[^\d-]", word.text))


def _is_value(word: Word, flag: Word) -> bool:
    is_apart = word.variable != flag.variable or (word.text in _SUBCOMMANDS and flag.variable is None)
    return "=" not in flag.text and not _is_flag(word) and not is_apart
