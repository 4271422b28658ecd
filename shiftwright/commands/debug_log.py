"""The debug log: what was asked of the cluster and its hosts, and what came of it.

Secrets stay out because nothing that could hold one is logged: no header, body, output, input value or answer.
Other libraries' logs are left out for the same reason. Each line is redacted besides.
"""

import logging
import os
import platform
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from shiftwright import __version__
from shiftwright.commands.dispatch import INTERNAL_ERROR
from shiftwright.commands.grammar import DEBUG_LOG
from shiftwright.model.finding import BadInput, Finding
from shiftwright.model.redaction import redact_text
from shiftwright.text import printable

_log = logging.getLogger("shiftwright")


class _OneSafeLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(redact_text(super().format(record))).replace("\n", "\\n")


def start_log(call: Namespace) -> None:
    path: Path = call.debug_log.absolute()
    try:
        path.touch(0o600)
        handler = logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        summary = f"Cannot write the debug log {path}: {error.strerror}"
        raise BadInput("--debug-log", summary, "Name a file in a folder that you may write to.") from None
    handler.setFormatter(_OneSafeLine("%(asctime)s [%(process)d] %(module)s: %(message)s"))
    logging.raiseExceptions = False  # a full disk must not disturb a run, or the screen
    _log.addHandler(handler)
    _log.setLevel(logging.DEBUG)
    os.environ[DEBUG_LOG] = str(path)  # for a detached runner
    system = f"Python {platform.python_version()}, {platform.system()} {platform.release()}"
    _log.debug("shiftwright %s, %s: %s", __version__, system, call.module)


def log_end(findings: Sequence[Finding], code: int) -> None:
    for finding in findings:
        places = finding.evidence if finding.id == INTERNAL_ERROR else ()
        _log.debug("%s [%s] %s", finding.severity, finding.id, ", ".join((finding.subject, *places)))
    _log.debug("exit %d", code)
