"""A runbook's `edit`: the new text of a file, with nothing else in it touched."""

import re
from collections.abc import Mapping

from shiftwright.diagnosis.units.settings import assignments
from shiftwright.diagnosis.units.traced import spelt, words_of
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.probes.files import ReadFile
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.substitution import Substitution

EDIT_DOES_NOT_FIT = declare("edit-does-not-fit", "A file on a host is not as a runbook's `edit` expects.")


def edited(edit: model.Edit, host: str, path: str, filled: Substitution) -> bytes:
    file = filled.cluster.read(ReadFile(host, path))
    editor = Editor(file.text if file else "", f"{path} on {host}")
    if file is None:
        raise editor.does_not_fit(f"{editor.subject} does not exist")
    for old, new in edit.replace.items():
        editor.replace(filled.in_file(old), filled.in_file(new))
    variable = filled.name(edit.variable)
    settings = {filled.name(name): filled.text(value) for name, value in edit.set.items()}
    flags = {filled.name(flag): filled.flag_value(value) for flag, value in edit.flags.items()}
    if not edit.add and (wanted := [*settings, *flags]):
        settings = {name: value for name, value in settings.items() if editor.has(name)}
        flags = {flag: value for flag, value in flags.items() if editor.has_flag(variable, flag)}
        if not settings and not flags:
            raise editor.does_not_fit(f"{editor.subject} sets none of: {', '.join(wanted)}")
    for name, value in settings.items():
        editor.set(name, value)
    for flag, value in flags.items():
        editor.set_flag(variable, flag, value)
    return editor.text.encode("utf-8", "surrogateescape")


class Editor:
    def __init__(self, text: str, subject: str) -> None:
        self.text, self.subject = text, subject

    def replace(self, old: str, new: str) -> None:
        found = self.text.count(old)
        # The new text may hold the old, as when something is appended: a second run then must not append again.
        if new and new in self.text and (not found or old in new):
            return
        if found != 1:
            raise self.does_not_fit(
                f"The text to replace occurs {found} times in {self.subject}, and has to occur once"
            )
        self.text = self.text.replace(old, new)

    def has(self, name: str) -> bool:
        return name in self._values()

    def has_flag(self, variable: str, flag: str) -> bool:
        return any(word.partition("=")[0] == flag for word in self._words(variable))

    def set(self, name: str, value: str) -> None:
        wanted = self._values() | {name: value}
        escaped = re.sub(r'["\\`$]', r"\\\g<0>", value)
        line = f"{name}={value}" if re.fullmatch(r"[\w.,:/@=+-]*", value) else f'{name}="{escaped}"'
        lines = re.finditer(rf"^[ \t]*{re.escape(name)}[ \t]*=[^\r\n]*", self.text, re.MULTILINE)
        drafts = [self.text[: old.start()] + line + self.text[old.end() :] for old in lines]
        self._take(wanted, *([self.text] if self.has(name) else []), *reversed(drafts), self._with_line(line))

    def set_flag(self, variable: str, flag: str, value: str) -> None:
        letters = assignments(self.text, self.subject).get(variable, ())
        if not letters:
            self.set(variable, f"{flag}={value}")
            return
        words, before = list(words_of(letters)), spelt(letters)
        at = next((n for n in reversed(range(len(words))) if words[n].text.partition("=")[0] == flag), None)
        if at is None:
            first, last, new = len(letters), len(letters), f" {flag}={value}"
        else:
            is_apart = words[at].text == flag and at + 1 < len(words) and not words[at + 1].text.startswith("-")
            word = words[at + is_apart].written
            first, last = letters.index(word[0]), letters.index(word[-1]) + 1
            new = value if is_apart else f"{flag}={value}"
        end = letters[last - 1].at + 1
        start = letters[first].at if first < last else end
        wanted = self._values() | {variable: before[:first] + new + before[last:]}
        self._take(wanted, self.text[:start] + new + self.text[end:])

    def does_not_fit(self, summary: str) -> Problem:
        fix = "Look at the file: it is not as the runbook expects."
        return Problem(Finding(EDIT_DOES_NOT_FIT, Severity.ERROR, self.subject, summary, fix=fix))

    def _take(self, wanted: Mapping[str, str], *drafts: str) -> None:
        """The first draft that systemd would read as wanted."""
        for draft in drafts:
            if _values(draft) == wanted:
                self.text = draft
                return
        raise self.does_not_fit(
            f"The quoting in {self.subject} does not allow this edit without changing something else"
        )

    def _with_line(self, line: str) -> str:
        end = "\r\n" if "\r\n" in self.text else "\n"
        return self.text + (end if self.text and not self.text.endswith("\n") else "") + line + end

    def _values(self) -> dict[str, str]:
        return _values(self.text)

    def _words(self, variable: str) -> list[str]:
        return [word.text for word in words_of(assignments(self.text, self.subject).get(variable, ()))]


def _values(text: str) -> dict[str, str]:
    return {name: spelt(letters) for name, letters in assignments(text, "").items()}
