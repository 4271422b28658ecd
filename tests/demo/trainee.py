"""shiftwright's command line, pointed at a practice cluster."""

import json

from shiftwright.cli import main
from tests.lab.command import ids


class Trainee:
    def __init__(self, practice, capsys):
        self.files = ("--kubeconfig", practice.kubeconfig, "-i", practice.inventory, "-F", practice.ssh_config)
        self._capsys = capsys

    def asks(self, *arguments):
        """The exit code and the JSON object."""
        code = main([*map(str, (*self.files, *arguments)), "--json"])
        return code, json.loads(self._capsys.readouterr().out)

    def runs(self, workflow, *inputs, accept=()):
        flags = [*(f"--set={given}" for given in inputs), *(f"--accept={finding}" for finding in accept)]
        return self._completes("run", workflow, *flags)

    def undoes(self, run):
        return self._completes("undo", run["run"])

    def _completes(self, *arguments):
        code, answer = self.asks(*arguments, "--yes", "--timeout=120")
        assert (code, answer["status"], ids(answer, "unknown")) == (0, "done", set()), answer["findings"]
        return answer
