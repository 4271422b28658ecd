"""One run of a plan with a patch, a creation and a deletion, through the command line, and what must hold after it."""

import itertools
from pathlib import Path

from tests.lab.command import ids, in_process
from tests.lab.kubeconfigs import cluster_of, one_login

RUNBOOK = Path(__file__).with_name("three_changes.yaml")
LOCK = "/api/v1/namespaces/kube-system/configmaps/shiftwright-lock"
BEFORE = {"settings": {"level": "2", "legacy": "on"}, "old": {"b": "2"}}
AFTER = {"settings": {"level": "4"}, "added": {"a": "1"}}

_numbers = itertools.count()


def is_write(request):
    return request.method != "GET" and "/selfsubject" not in request.path


class Trial:
    def __init__(self, bridge, capsys):
        self.bridge, self.capsys = bridge, capsys
        self.namespace = f"trial-{next(_numbers)}"
        self.maps = f"/api/v1/namespaces/{self.namespace}/configmaps"
        self.kubeconfig = bridge.plane.folder / "relayed.kubeconfig"
        self.command = ("run", RUNBOOK, f"--set=namespace={self.namespace}", "--yes", "--timeout=2")
        self.log_in("operator")
        bridge.send("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        for name, data in BEFORE.items():
            bridge.send("POST", self.maps, {"metadata": {"name": name}, "data": data})
        bridge.send("DELETE", LOCK, tolerating=[404])
        bridge.relay.requests.clear()
        bridge.relay.delivered.clear()

    def log_in(self, user):
        one_login(self.kubeconfig, cluster_of(self.bridge.plane, server=self.bridge.relay.server), user)

    def ask(self, *arguments):
        code, answer = in_process(self.capsys, *arguments, "--kubeconfig", self.kubeconfig)
        del answer["steps"]
        assert "internal-error" not in ids(answer), answer
        assert (code == 0) == (answer["status"] == "done"), answer
        return answer

    def run(self, *options):
        return self.ask(*self.command, *options)

    def contents(self):
        return {one["metadata"]["name"]: one["data"] for one in self.bridge.send("GET", self.maps)["items"]}

    def lock(self):
        return self.bridge.send("GET", LOCK, tolerating=[404])

    def writes(self):
        """The methods of the plan's writes that have reached the API server."""
        return [one.method for one in self.bridge.relay.delivered if is_write(one) and self.maps in one.path]

    def told_the_truth(self, answer):
        if answer["status"] == "done":
            assert self.contents() == AFTER, answer
        else:
            assert ids(answer, "error") | ids(answer, "unknown"), answer
        if answer["status"] == "blocked" or answer["run"] is None:
            assert self.contents() == BEFORE, answer
        assert self.lock() is None or "lock-left" in ids(answer), answer

    def resume(self, answer):
        again = self.ask("resume", answer["run"]) if answer["run"] else self.run()
        assert (again["status"], self.contents(), self.lock()) == ("done", AFTER, None), (answer, again)
        assert self.writes() == ["PATCH", "POST", "DELETE"], (answer, again)
        assert "lock-left" not in ids(again)

    def undo(self, answer):
        lost = BEFORE.keys() - self.contents().keys()
        if answer["run"]:
            back = self.ask("undo", answer["run"], "--yes")
            assert back["status"] == "done", (answer, back)
            assert not lost or "no-inverse" in ids(back, "warning"), (answer, back)
        expected = {name: data for name, data in BEFORE.items() if name not in lost}
        assert (self.contents(), self.lock()) == (expected, None), answer
