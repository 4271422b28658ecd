"""Calling a command, and turning whatever comes of it into output and an exit code.

A command's module has `main(call, options) -> Outcome`, plain or async. If its JSON has keys besides
`findings`, `EMPTY` holds their values for when it fails early. Findings about its input that
it leaves in `call.remarks` are added to the outcome, whatever that is.
"""

import inspect
import traceback
from argparse import Namespace
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from shiftwright.cluster.options import Options
from shiftwright.commands.grammar import Usage
from shiftwright.commands.outcome import Outcome, emit, use_streams
from shiftwright.model.finding import BadInput, Finding, Problem, Severity, declare
from shiftwright.model.suggestions import suggest_with

INTERNAL_ERROR = declare(
    "internal-error", "shiftwright itself failed. The evidence holds the place in the code, and no values."
)
INTERRUPTED_ID = declare("interrupted", "Ctrl-C came before the command had its result.")

INTERRUPTED = 130


def dispatch(call: Namespace) -> int:
    use_streams(ascii_only=call.ascii)
    suggest_with(_options(call).to_paste())
    empty: dict[str, object] = {}
    try:
        module = import_module(f"shiftwright.commands.{call.module}")
        empty = getattr(module, "EMPTY", {})
        if call.debug_log:
            from shiftwright.commands.debug_log import start_log

            start_log(call)
        outcome = module.main(call, _options(call))
        if inspect.iscoroutine(outcome):
            import asyncio

            outcome = asyncio.run(outcome)
    except BadInput as bad:
        outcome = Outcome([bad.finding], empty, code=2, is_failure=True)
    except Problem as problem:
        outcome = Outcome([problem.finding], empty, is_failure=True)
    except KeyboardInterrupt:
        interrupted = Finding(INTERRUPTED_ID, Severity.UNKNOWN, "shiftwright", "Interrupted before it had an answer")
        outcome = Outcome([interrupted], empty, code=INTERRUPTED, is_failure=True)
    except Exception as error:
        outcome = Outcome([crash(error)], empty, is_failure=True)
    if remarks := getattr(call, "remarks", None):
        outcome = replace(outcome, findings=[*outcome.findings, *remarks])
    if call.debug_log:
        from shiftwright.commands.debug_log import log_end

        log_end(outcome.findings, outcome.exit_code)
    return emit(outcome, as_json=call.json)


def refuse(wrong: Usage, *, as_json: bool) -> int:
    use_streams(ascii_only=False)
    finding = BadInput(wrong.program, str(wrong), f"See: {wrong.program} --help").finding
    return emit(Outcome([finding], code=2, is_failure=True), as_json=as_json)


def crash(error: BaseException) -> Finding:
    """A fault of our own, told without local variables, which may hold tokens."""
    from shiftwright.model.redaction import redact_text

    frames = traceback.extract_tb(error.__traceback__)[-6:]
    places = tuple(f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}" for frame in frames)
    summary = f"shiftwright itself failed: {type(error).__name__}: {redact_text(str(error))[:300]}"
    fix = "Please report this. If a run was under way, `shiftwright runs` shows where it stands."
    return Finding(INTERNAL_ERROR, Severity.ERROR, "shiftwright", summary, places, fix)


def _options(call: Namespace) -> Options:
    return Options(call.kubeconfig, call.context, call.inventory, call.ssh_config, call.ssh_nodes, call.read_only)
