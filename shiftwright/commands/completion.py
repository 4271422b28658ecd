"""`shiftwright completion`, and what the Tab key offers. That reads local files only, never a cluster."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import argcomplete
from argcomplete.completers import FilesCompleter

from shiftwright.cluster.options import Options
from shiftwright.commands.outcome import Outcome
from shiftwright.model.finding import Problem

if TYPE_CHECKING:
    from shiftwright.engine.workflow import Workflow


def main(call: Namespace, options: Options) -> Outcome:
    script = argcomplete.shellcode(["shiftwright"], use_defaults=False, shell=call.shell)
    return Outcome(data={"script": script}, before=script)


def complete(grammar: ArgumentParser) -> None:
    """Answer the shell, and exit."""
    argcomplete.autocomplete(grammar, always_complete_options=False, default_completer=_offers)  # type: ignore[arg-type]


def _offers(prefix: str, action: Action, parsed_args: Namespace, **_: Any) -> list[str]:
    with suppress(Problem, OSError):
        return list(_values(prefix, action, parsed_args))
    return []


def _values(prefix: str, action: Action, typed: Namespace) -> Iterable[str]:
    if action.metavar in ("FILE", "PATH", "DIR"):
        yield from FilesCompleter()(prefix)
    elif action.dest == "context":
        from shiftwright.cluster.api.login.kubeconfig import kubeconfig_files
        from shiftwright.cluster.api.login.kubeconfig_file import read_kubeconfigs

        named = getattr(typed, "kubeconfig", None)
        yield from read_kubeconfigs(kubeconfig_files(Options(named and named.expanduser())), required=False).contexts
    elif action.dest == "run":
        from shiftwright.engine.journal.state_folder import state_folder

        yield from sorted((folder.name for folder in (state_folder() / "runs").iterdir()), reverse=True)
    elif action.dest == "workflow":
        yield from _workflows()
        yield from FilesCompleter(("yaml", "yml"))(prefix) if prefix else ()
    elif action.dest == "set" and (file := getattr(typed, "file", None)):
        from shiftwright.engine.approval.plan_file import read_plan

        yield from (f"{name}=" for name in read_plan(file.expanduser()).secret_inputs if name.isidentifier())
    elif action.dest == "set" and (workflow := _workflows().get(getattr(typed, "workflow", ""))):
        yield from (f"{field.alias or name}=" for name, field in workflow.inputs.model_fields.items())


def _workflows() -> "dict[str, Workflow[Any]]":
    from shiftwright.workflows.catalogue import read_catalogue

    return {workflow.id: workflow for workflow in read_catalogue().workflows}
