"""The commands and their options. Each command names the module in this package that carries it out."""

import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from shiftwright import __version__
from shiftwright.commands.examples import epilog, symptom_epilog
from shiftwright.screens import panes

DEBUG_LOG = "SHIFTWRIGHT_DEBUG_LOG"
_RUN = "a run's id, as `shiftwright runs` lists it"
_SHARED_DEFAULTS = {
    "kubeconfig": None,
    "context": None,
    "inventory": None,
    "ssh_config": None,
    "ssh_nodes": False,
    "read_only": False,
    "ascii": False,
    "json": False,
    "namespace": None,
    "dump": None,
    "save": None,
}

# For `diagnose WORD NAME`: the kind, and the other words that oc takes for it.
SYMPTOMS = {
    "route": ("Route", "routes"),
    "service": ("Service", "services", "svc"),
    "deployment": ("Deployment", "deployments", "deploy"),
    "statefulset": ("StatefulSet", "statefulsets", "sts"),
    "pod": ("Pod", "pods", "po"),
    "pvc": ("PersistentVolumeClaim", "persistentvolumeclaim", "persistentvolumeclaims"),
    "node": ("Node", "nodes", "no"),
    "operator": ("ClusterOperator", "clusteroperator", "clusteroperators", "co"),
    "alert": ("Alert",),
}


class Usage(Exception):
    def __init__(self, message: str, program: str) -> None:
        super().__init__(message)
        self.program = program


class _Parser(argparse.ArgumentParser):
    """Takes the shared options before and after every command. With no defaults, neither place hides the other."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter)
        shared = self.add_argument_group("options of every command", argument_default=argparse.SUPPRESS)
        shared.add_argument("--kubeconfig", type=Path, metavar="FILE", help="default: KUBECONFIG, else ~/.kube/config")
        shared.add_argument("--context", metavar="NAME", help="default: the kubeconfig's current context")
        shared.add_argument("-i", "--inventory", type=Path, metavar="PATH", help="an openshift-ansible inventory")
        shared.add_argument("-F", "--ssh-config", type=Path, metavar="FILE", help="as for ssh -F")
        shared.add_argument("--ssh-nodes", action="store_true", help="with no inventory, SSH to the cluster's Nodes")
        shared.add_argument("--read-only", action="store_true", help="refuse every change (SHIFTWRIGHT_READ_ONLY=1)")
        shared.add_argument("--ascii", action="store_true", help="draw with ASCII only")
        shared.add_argument("--json", action="store_true", help="print one JSON object")
        shared.add_argument("--debug-log", type=Path, metavar="FILE", help="append a log with no secrets to FILE")
        self._shared = shared._group_actions

    def format_help(self) -> str:
        """The usage line leaves out the shared options, which would bury the command's own."""
        own = [action for action in self._actions if action not in self._shared]
        formatter = self.formatter_class(prog=self.prog)
        formatter.add_usage(None, own, self._mutually_exclusive_groups)
        return formatter.format_help() + "\n" + super().format_help().partition("\n\n")[2]

    def error(self, message: str) -> NoReturn:
        raise Usage(message, self.prog)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    grammar = _grammar()
    if "_ARGCOMPLETE" in os.environ:
        from shiftwright.commands.completion import complete

        complete(grammar)
    log = os.environ.get(DEBUG_LOG)
    defaults = _SHARED_DEFAULTS | {"debug_log": Path(log) if log else None}
    call = argparse.Namespace(**defaults | vars(grammar.parse_args(arguments)))
    # Any value but a plain "no" counts, so that a typo errs on the safe side.
    call.read_only |= os.environ.get("SHIFTWRIGHT_READ_ONLY", "").lower() not in ("", "0", "false", "no")
    return call


def _grammar() -> _Parser:
    root = _Parser(prog="shiftwright", description="Guided OpenShift 3 and 4 operations.", epilog=epilog("app"))
    root.add_argument("--version", action="version", version=f"shiftwright {__version__}")
    _namespace_option(root)
    _from_option(root)
    root.set_defaults(module="app")
    commands = root.add_subparsers(title="commands", metavar="COMMAND")

    demo = _command(commands, "demo", "the app on an embedded practice cluster")
    demo.add_argument("--openshift", type=int, choices=(3, 4), help="which release to practise on (default: 4)")
    demo.add_argument("--incident", metavar="NAME", help="stage one incident on a healthy cluster; `list` names them")
    demo.add_argument("--serve", type=Path, metavar="DIR", help="only serve it, and write its kubeconfig to DIR")

    monitor = _command(commands, "monitor", "live panes, always read-only")
    _namespace_option(monitor)
    shown = monitor.add_mutually_exclusive_group()
    help_text = f"show only these of {', '.join(panes.NAMES)}"
    shown.add_argument("--pane", action="append", default=[], choices=panes.NAMES, metavar="PANE", help=help_text)
    shown.add_argument("--status-line", action="store_true", help="print one short line for tmux, and exit")
    monitor.add_argument("--bell", action="store_true", help="ring the bell at each new error finding")

    _diagnose(commands)
    workflows = _command(commands, "workflows", "list the workflows and runbooks, with their inputs")
    instead = workflows.add_mutually_exclusive_group()
    instead.add_argument("--check", type=Path, metavar="FILE", help="check one runbook instead")
    instead.add_argument("--schema", action="store_true", help="print the JSON Schema of runbooks instead")

    run = _command(commands, "run", "plan a workflow and apply it, without the app")
    run.add_argument("workflow", metavar="WORKFLOW|FILE.yaml", help="an id from `shiftwright workflows`, or a runbook")
    run.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="an input; lists take commas")
    mode = _plan_options(run)
    mode.add_argument("--verify", action="store_true", help="write nothing, and wait for the change to take effect")
    run.add_argument("--save-plan", type=Path, metavar="FILE", help="save the plan for `apply`; implies --plan")
    run.add_argument("--export", type=Path, metavar="DIR", help="write manifests and a change request; implies --plan")
    run.add_argument("--against", type=Path, metavar="PATH", help="for --verify: an export's folder, or a saved plan")

    apply = _command(commands, "apply", "apply a saved plan, unless anything in it has changed")
    apply.add_argument("file", type=Path, metavar="FILE", help="what `run --save-plan` wrote")
    apply.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a secret input, given again")
    apply.add_argument("--reviewed", metavar="DIGEST", help="refuse the file unless it has the approved digest")
    apply.add_argument("--runbook", type=Path, metavar="FILE", help="where the plan's runbook is now")
    _plan_options(apply)

    _command(commands, "runs", "list the runs, newest first")
    _command(commands, "stop", "halt a run at its next safe point").add_argument("run", metavar="RUN", help=_RUN)

    resume = _command(commands, "resume", "go on with a run that failed, paused or was interrupted")
    resume.add_argument("run", metavar="RUN", help=_RUN)
    resume.add_argument("--answer", metavar="CHOICE", help="the answer to the question that the run paused at")
    resume.add_argument(
        "--reviewed", metavar="DIGEST", help="approve the steps of a shared journal, as they were shown"
    )
    resume.add_argument("--yes", action="store_true", help=argparse.SUPPRESS)  # the plan is approved already
    resume.add_argument("--claim", type=int, help=argparse.SUPPRESS)  # how the app hands a run to its runner
    _runner_options(resume)

    undo = _command(commands, "undo", "plan the undo of a run, and apply it")
    undo.add_argument("run", metavar="RUN", help=_RUN)
    _plan_options(undo)

    _command(commands, "report", "write up a run as Markdown, for a ticket").add_argument(
        "run", metavar="RUN", help=_RUN
    )
    _command(commands, "doctor", "check the kubeconfig, permissions, inventory, SSH, sudo, Ansible and terminal")
    completion = _command(commands, "completion", "print the shell code that makes Tab complete these commands")
    completion.add_argument("shell", choices=("bash", "zsh"))
    return root


def _diagnose(commands: "argparse._SubParsersAction[_Parser]") -> None:
    diagnose = _command(commands, "diagnose", "name the causes of what is wrong; changes nothing")
    subjects = diagnose.add_subparsers(title="subjects", metavar="SUBJECT")
    daemonset = _command(subjects, "daemonset", "why each node has or lacks a DaemonSet's pod", "diagnose_daemonset")
    daemonset.add_argument("daemonset", metavar="NS/NAME", help="its namespace and name")
    machines = _command(subjects, "machines", "why a Machine has no Ready node", "diagnose_machines")
    hosts = _command(subjects, "hosts", "failed units, and their causes", "diagnose_hosts")
    inventory = _command(subjects, "inventory", "mistakes in the inventory given by -i", "diagnose_inventory")
    upgrade = _command(subjects, "upgrade", "what holds an upgrade, or would hold the next one", "diagnose_upgrade")
    symptoms = []
    for word, (kind, *aliases) in SYMPTOMS.items():
        about = f"from {'an' if kind[0] == 'A' else 'a'} {kind} to the cause of its fault"
        symptom = _command(subjects, word, about, "diagnose_symptom", aliases)
        symptom.epilog = symptom_epilog(word)
        is_namespaced = word not in ("node", "operator", "alert")
        symptom.add_argument("name", metavar="NS/NAME" if is_namespaced else "NAME")
        symptom.set_defaults(kind=kind, is_namespaced=is_namespaced)
        symptoms.append(symptom)
    for parser in (*symptoms, diagnose, daemonset, machines, hosts, inventory, upgrade):
        _from_option(parser)
        help_text = "also write a redacted snapshot, which --from reads"
        parser.add_argument("--save", type=Path, metavar="PATH", default=argparse.SUPPRESS, help=help_text)
    _namespace_option(diagnose)
    diagnose.add_argument("--all", action="store_true", help="print every finding in full, however many there are")


def _command(
    group: "argparse._SubParsersAction[_Parser]", name: str, purpose: str, module: str = "", aliases: Sequence[str] = ()
) -> _Parser:
    description = f"{purpose[0].upper()}{purpose[1:]}."
    parser = group.add_parser(
        name, aliases=aliases, help=purpose, description=description, epilog=epilog(module or name)
    )
    parser.set_defaults(module=module or name)
    return parser


def _namespace_option(parser: _Parser) -> None:
    help_text = "show one namespace; default: all that you may list"
    parser.add_argument("-n", "--namespace", metavar="NS", default=argparse.SUPPRESS, help=help_text)


def _from_option(parser: _Parser) -> None:
    help_text = "instead of a cluster: a snapshot, a must-gather, an Insights archive, or `oc get -o yaml|json` output"
    parser.add_argument("--from", dest="dump", type=Path, metavar="PATH", default=argparse.SUPPRESS, help=help_text)


def _plan_options(parser: _Parser) -> argparse._MutuallyExclusiveGroup:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--plan", action="store_true", help="show the checks and the plan, and write nothing")
    mode.add_argument("--yes", action="store_true", help="approve the plan, with its warnings")
    parser.add_argument("--script", type=Path, metavar="FILE", help="also save the plan as a commented shell script")
    parser.add_argument("--accept", action="append", default=[], metavar="ID", help="waive one blocking finding")
    _runner_options(parser)
    return mode


def _runner_options(parser: _Parser) -> None:
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="the longest time for each wait")
    parser.add_argument("--take-over", action="store_true", help="take the cluster lock, or the run, from someone else")
    parser.add_argument("--no-lock", action="store_true", help="go on when the cluster lock cannot be reached")


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
