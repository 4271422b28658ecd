"""shiftwright's command line, pointed at a practice cluster."""

from tests.lab.command import ids, in_process


class Trainee:
    def __init__(self, practice, capsys):
        self._capsys = capsys
        self.files = ("--kubeconfig", practice.kubeconfig, "-i", practice.inventory, "-F", practice.ssh_config)

    def asks(self, *arguments):
        """The exit code and the JSON object."""
        return in_process(self._capsys, *self.files, *arguments)

    def runs(self, workflow, *inputs, accept=()):
        flags = [*(f"--set={given}" for given in inputs), *(f"--accept={finding}" for finding in accept)]
        return self._completes("run", workflow, *flags)

    def undoes(self, run):
        return self._completes("undo", run["run"])

    def _completes(self, *arguments):
        code, answer = self.asks(*arguments, "--yes", "--timeout=120")
        assert (code, answer["status"], ids(answer, "unknown")) == (0, "done", set()), answer["findings"]
        return answer
