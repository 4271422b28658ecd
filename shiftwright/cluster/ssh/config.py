"""ssh_config(5), read as OpenSSH reads it.

asyncssh's own reader expands tokens at the end of each included file, takes included files in no order, and
does not know that ProxyJump and ProxyCommand exclude each other. `ssh -G` cannot match a Node by both its name and
its address, nor say whether a user was named. A test compares this reader with it.
"""

import getpass
import glob
import hashlib
import os
import re
import socket
import subprocess
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from shiftwright.cluster.gate import Gate, LocalRequest
from shiftwright.cluster.ssh.failures import BadSettings

SYSTEM_CONFIG = Path("/etc/ssh/ssh_config")
HOP = re.compile(r"(?:ssh://)?(?:(?P<user>.+)@)?(?:\[(?P<v6>[^\]]+)\]|(?P<host>[^:]+))(?::(?P<port>[0-9]{1,5}))?/?")

_LINE = re.compile(r"([A-Za-z0-9]++)(?:\s*+=\s*+|\s++)(.*)")
_WORD = re.compile(r"""(?:\\["'\\ ]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\S)+""")
_QUOTING = re.compile(r"""\\(["'\\ ])|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'""")
_ESCAPE = re.compile(r"""\\(["'\\])""")
_PLAIN_FOR_SHELL = re.compile(r"[\w@:.][\w@:.%+=/-]*")
_CUMULATIVE = {"identityfile", "certificatefile"}
_PROXIES = {"proxyjump", "proxycommand"}
_OLD_NAMES = {"challengeresponseauthentication": "kbdinteractiveauthentication"}
_MAX_INCLUDE_DEPTH = 16
_MAX_MEGABYTES, _MAX_LINE = 32, 2**16
_MATCH_EXEC_SECONDS = 20


class Config:
    """The settings for one host, by lower-case keyword. The first value given wins. Reading one blocks.

    `names` are what `Host` patterns are compared with; the first is the one that was asked for, or in the final
    pass the HostName.
    """

    def __init__(self, names: Sequence[str], gate: Gate) -> None:
        self.names = self._original_names = list(names)
        self._gate = gate
        self._values: dict[str, list[str]] = {}
        self._final = self._wants_final = False

    def read(self, chosen: Path | None) -> None:
        """Read the chosen file alone, as `ssh -F` does; without one, the user's and then the system's."""
        files = [(chosen or Path.home() / ".ssh/config", Path.home() / ".ssh")]
        files += [] if chosen else [(SYSTEM_CONFIG, SYSTEM_CONFIG.parent)]
        files = [(path, home) for path, home in files if chosen or os.access(path, os.R_OK)]
        is_user_given = "user" in self._values
        for path, home in files:
            self._read(path, home, 0)
        canonical = self.word("canonicalizehostname", "no").lower() not in ("no", "false")
        if self._wants_final or canonical:
            self._values["hostname"] = [(self._canonical_name() if canonical else self.hostname).replace("%", "%%")]
            self.names, self._final = [self.hostname, *self.names[1:]], True
            for path, home in files:
                self._read(path, home, 0)
        if not is_user_given and self.word("user"):
            self._values["user"] = [self.expand(self.user)]

    def set(self, keyword: str, *words: str) -> None:
        keyword = _OLD_NAMES.get(keyword, keyword)
        if keyword in _CUMULATIVE:
            self._values[keyword] = list(dict.fromkeys([*self.words(keyword), *words]))
        elif keyword != "proxyjump" or "proxycommand" not in self._values:
            self._values.setdefault(keyword, list(words))
            if self.word("proxyjump", "none").lower() != "none":  # the first of the two wins
                self._values.setdefault("proxycommand", ["none"])

    def set_line(self, line: str) -> None:
        """Take one setting, as `ssh -o` does."""
        if found := _LINE.fullmatch(line.strip()):
            keyword = found[1].lower()
            self.set(keyword, *([found[2]] if keyword == "proxycommand" else _words(found[2])))

    def words(self, keyword: str) -> list[str]:
        return self._values.get(keyword, [])

    def word(self, keyword: str, default: str = "") -> str:
        return next(iter(self.words(keyword)), default)

    def is_on(self, keyword: str, default: bool) -> bool:
        return self.word(keyword, "yes" if default else "no").lower() in ("yes", "true")

    def number(self, keyword: str, default: int) -> int:
        if not re.fullmatch("[0-9]{1,9}", value := self.word(keyword, str(default))):
            summary = f"The SSH setting {keyword} of {self.names[0]} is {value!r}, not a number"
            raise BadSettings(self.names[0], summary, "Correct it in ssh_config or in the inventory.")
        return int(value)

    @property
    def hostname(self) -> str:
        """In lower case, but for the interface in an IPv6 address."""
        named = re.sub("%([h%])", lambda found: "%" if found[1] == "%" else self.names[0], self.word("hostname", "%h"))
        return named if "%" in named else named.lower()

    @property
    def user(self) -> str:
        return self.word("user") or local_user()

    def expand(self, text: str) -> str:
        """The text with its tokens and environment variables filled in."""
        text = re.sub(r"\$\{(\w+)\}", lambda found: os.environ.get(found[1], "").replace("%", "%%"), text)
        return self._expand(text, for_shell=False)

    def path(self, text: str) -> Path:
        return Path(os.path.expanduser(self.expand(text)))  # noqa: PTH111 (Path raises for ~nobody)

    def command(self, text: str) -> str:
        """Shell text with its tokens filled in, once the gate has let it pass."""
        self._gate.permit(LocalRequest("proxy-command", f"the command in the SSH settings of {self.names[0]}"))
        return self._expand(text, for_shell=True)

    def _expand(self, text: str, *, for_shell: bool) -> str:
        here, port, asked_for = socket.gethostname(), self.word("port", "22"), self._original_names[0]
        theirs = {"h": self.hostname, "n": asked_for, "p": port, "r": self.user}
        theirs["k"] = self.word("hostkeyalias").lower() or asked_for
        hop = HOP.fullmatch(self.word("proxyjump").rpartition(",")[2])
        theirs["j"] = (hop["v6"] or hop["host"]) if hop and hop[0].lower() != "none" else ""
        connection = os.fsencode(f"{here}{self.hostname}{port}{self.user}{theirs['j']}")
        digest = hashlib.sha1(connection, usedforsecurity=False).hexdigest()
        ours = {"%": "%", "C": digest, "d": str(Path.home()), "i": str(os.getuid()), "u": local_user()}
        ours |= {"l": here, "L": here.partition(".")[0]}

        def filled(token: re.Match[str]) -> str:
            if token[1] not in theirs:
                return ours.get(token[1], token[0])
            # A token can stand inside quotes, where no quoting of ours would hold. OpenSSH 9.6 refuses too.
            if for_shell and (value := theirs[token[1]]) and not _PLAIN_FOR_SHELL.fullmatch(value):
                summary = f"{value!r} has characters that cannot be handed to a command in ssh_config"
                raise BadSettings(asked_for, summary, "Correct the name, or reach the host with ProxyJump.")
            return theirs[token[1]]

        return re.sub("%(.)", filled, text)

    def _read(self, path: Path, home: Path, depth: int) -> None:
        try:
            lines = re.split("\r\n?|\n", read_ssh_file(path).decode("utf-8-sig", "surrogateescape"))
        except OSError as error:
            summary = f"Cannot read the SSH settings in {path}: {error.strerror}"
            raise BadSettings(str(path), summary, "Check the path and its permissions.") from None
        if depth > _MAX_INCLUDE_DEPTH:
            raise BadSettings(str(path), f"{path} includes itself", "Remove the Include line that leads back to it.")
        applies = True
        for number, line in enumerate(lines, 1):
            if not (found := _LINE.fullmatch(line.strip())):
                continue
            if len(line) > _MAX_LINE or "\0" in line:
                summary = f"Line {number} of {path} holds a NUL, or is over the limit of {_MAX_LINE:,} characters"
                raise BadSettings(f"{path}:{number}", summary, "Correct that line.")
            keyword, words = found[1].lower(), _words(found[2])
            if keyword == "host":
                applies = _matches_patterns(self.names, words)
            elif keyword == "match":
                applies = self._matches(words, f"{path}:{number}")
            elif applies and keyword == "include":
                for pattern in words:
                    for included in sorted(glob.glob(str(home / self.path(pattern)))):  # noqa: PTH207
                        if Path(included).is_file():
                            self._read(Path(included), home, depth + 1)
            elif applies:
                self.set_line(line)

    def _matches(self, words: list[str], place: str) -> bool:
        subjects = {
            "host": [self.hostname, *self.names[1:]],
            "originalhost": self._original_names,
            "user": [self.user],
            "localuser": [local_user()],
            "tagged": [self.word("tag")],
        }
        applies = True
        while words:
            criterion, equals, argument = words.pop(0).partition("=")
            negated, criterion = criterion.startswith("!"), criterion.lstrip("!").lower()
            if criterion in ("all", "canonical", "final"):
                self._wants_final |= criterion == "final" and not negated
                holds = criterion == "all" or self._final
            elif criterion not in (*subjects, "exec") or not (equals or words):
                summary = f"shiftwright cannot evaluate `Match {criterion}` at {place}"
                raise BadSettings(place, summary, "Name an ssh_config without that line with -F.")
            elif criterion == "exec":
                command = argument if equals else words.pop(0)
                holds = applies and self._succeeds(command)
            else:
                names, patterns = subjects[criterion], argument if equals else words.pop(0)
                if criterion in ("host", "originalhost"):  # unlike `Host`, these ignore case
                    names, patterns = [name.lower() for name in names], patterns.lower()
                holds = _matches_patterns(names, patterns.split(","))
            applies = applies and holds != negated
        return applies

    def _succeeds(self, command: str) -> bool:
        nothing = subprocess.DEVNULL
        argv = ["/bin/sh", "-c", self.command(command)]
        try:
            return not subprocess.call(argv, stdin=nothing, stdout=nothing, stderr=nothing, timeout=_MATCH_EXEC_SECONDS)
        except subprocess.TimeoutExpired:
            return False

    def _canonical_name(self) -> str:
        proxied = any(self.word(proxy, "none") != "none" for proxy in _PROXIES)
        wanted = not proxied or self.word("canonicalizehostname").lower() == "always"
        if wanted and self.hostname.count(".") <= self.number("canonicalizemaxdots", 1):
            for domain in self.words("canonicaldomains"):
                try:
                    socket.getaddrinfo(f"{self.hostname}.{domain}", None)
                except (OSError, UnicodeError):
                    continue
                return f"{self.hostname}.{domain}"
        return self.hostname


def read_ssh_file(path: Path) -> bytes:
    """Read a file of ssh's. Raises OSError, or BadSettings past the limit. Like ssh, it takes /dev/null or a pipe."""
    with path.open("rb") as file:
        content = b"".join(islice(iter(lambda: file.read(2**20), b""), _MAX_MEGABYTES + 1))
    if len(content) > _MAX_MEGABYTES * 2**20:
        raise BadSettings(
            str(path), f"{path} is over the limit of {_MAX_MEGABYTES} MiB", "Check that it is the right file."
        )
    return content


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container can run under an id that has no name
        return str(os.getuid())


def _words(text: str) -> list[str]:
    words = []
    for word in _WORD.findall(text):
        if word.startswith("#"):
            break
        words.append(_QUOTING.sub(lambda part: part[1] or _ESCAPE.sub(r"\1", part[2] or part[3] or ""), word))
    return words


def _matches_patterns(names: Iterable[str], patterns: Iterable[str]) -> bool:
    """Whether some pattern matches and no negated one does."""
    hits = [
        pattern
        for pattern in patterns
        for name in names
        if fnmatchcase(name, pattern.removeprefix("!").replace("[", "[[]"))
    ]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)
