"""The end of each command's --help, by the name of its module. A test parses every example."""

_EXIT_CODES = """
exit codes:
  0  nothing wrong, the plan can run, or the run is done and verified
  1  an error was found, the plan is blocked, or the run did not finish
  2  wrong usage, or an input file that cannot be read
  3  no error was found, but something needed could not be read"""

_SETTINGS = """
settings, in ~/.config/shiftwright/settings.toml:
  version = 1
  theme = "light"
  [contexts."prod"]    # a context's name, a pattern with *, or a server's URL
  read_only = true
  inventory = "/etc/ansible/hosts"
  ssh_config = "~/.ssh/prod.config"
  ssh_nodes = false
  lock_namespace = "kube-system\""""

_RUN = "20250114-093000-1a2b"
_EXAMPLES = {
    "app": {
        "": "the app, on the current kubeconfig",
        "demo": "the app, on a practice cluster",
        "doctor": "whether this machine is ready",
        "diagnose": "what is wrong, root causes first",
        "run move-registry --plan": "what a workflow would change",
        "run --help": "each command has its own examples",
    },
    "demo": {
        "demo": "practise on OpenShift 4",
        "demo --openshift 3": "practise on OpenShift 3, with hosts",
        "demo --incident list": "the drills",
        "demo --incident route-503": "find and repair one staged incident",
        "demo --serve ./practice": "for scripts, or for oc",
    },
    "monitor": {
        "monitor": "every pane",
        "monitor -n shop --pane pods --pane events": "two panes, on one namespace",
        "monitor --status-line": "for #(...) in tmux's status-right",
    },
    "diagnose": {
        "diagnose": "every check that applies",
        "diagnose -n shop": "one namespace",
        "diagnose --save snapshot.json": "keep what was read, for a colleague",
        "diagnose --from must-gather/": "with no cluster",
    },
    "diagnose_daemonset": {
        "diagnose daemonset logging/fluentd": "a verdict for each node",
        "diagnose daemonset logging/fluentd --from dump/": "from `oc get -o yaml` output",
    },
    "diagnose_machines": {
        "diagnose machines": "Machines, MachineSets and their CSRs",
        "diagnose machines --json": "the same, for a script",
    },
    "diagnose_upgrade": {
        "diagnose upgrade": "what holds it, or would hold the next",
        "diagnose upgrade --from must-gather/": "with no cluster",
    },
    "diagnose_hosts": {
        "diagnose hosts -i /etc/ansible/hosts": "the hosts of an inventory",
        "diagnose hosts --ssh-nodes -F ssh.config": "the cluster's Nodes",
    },
    "diagnose_inventory": {"diagnose inventory -i /etc/ansible/hosts": "needs no cluster, host or Ansible"},
    "workflows": {
        "workflows": "what `run` can do, and its inputs",
        "workflows --check drain.yaml": "find the mistakes in a runbook",
    },
    "run": {
        "run move-router --plan": "the checks and the plan, no change",
        "run move-router": "show the plan, ask, then apply it",
        "run infra-machineset --set replicas=2 --yes": "with an input, and no question",
        "run ./drain.yaml --set node=worker-1": "a runbook of your own",
        "run move-router --plan --save-plan plan.json": "for approval, and `apply` later",
        "run move-router --plan --export router/": "manifests for Git, a change request",
        "run move-router --verify": "after the sync: wait for its effect",
    },
    "apply": {
        "apply plan.json --plan": "check it again, and change nothing",
        "apply plan.json": "show the plan, ask, then apply it",
        "apply plan.json --reviewed 6f1ed002ab5595859014ebf0951522d9 --yes": "only the file that was approved",
    },
    "runs": {"runs": "each run's id and status", "runs --json": "the same, for a script"},
    "stop": {f"stop {_RUN}": "`resume` goes on from there"},
    "resume": {
        f"resume {_RUN}": "from where it stopped",
        f"resume {_RUN} --take-over": "when someone else holds the lock",
    },
    "undo": {f"undo {_RUN} --plan": "see what it would change", f"undo {_RUN}": "show it, ask, then apply it"},
    "report": {f"report {_RUN} > ticket.md": "what changed, and the proof"},
    "doctor": {
        "doctor": "the current context and its settings",
        "doctor -i /etc/ansible/hosts": "with SSH and sudo on each host",
    },
    "completion": {
        "completion bash >> ~/.bashrc": "then start a new shell",
        "completion zsh >> ~/.zshrc": "below the line that runs compinit",
    },
}
_MORE = {"app": _EXIT_CODES, "doctor": _SETTINGS}
_COLUMN = 42


def symptom_epilog(word: str) -> str:
    name = {"node": "worker-1", "operator": "ingress", "alert": "etcdMembersDown"}.get(word, "shop/web")
    words = f"diagnose {word} {name}"
    return epilog("", {words: "its chain, and what is wrong in it", f"{words} --from gather/": "with no cluster"})


def epilog(module: str, examples: dict[str, str] | None = None) -> str:
    lines = ["examples:"]
    for words, purpose in (examples or _EXAMPLES.get(module, {})).items():
        command = f"  shiftwright {words}"
        if len(command) + 2 > _COLUMN:
            lines.append(command)
            command = ""
        lines.append(command.ljust(_COLUMN) + purpose)
    return "\n".join([*lines, _MORE.get(module, "")])
