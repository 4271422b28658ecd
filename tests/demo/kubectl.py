"""The real kubectl, on a practice cluster."""

import json
import subprocess

from tests.lab.parts import part


class Kubectl:
    def __init__(self, kubeconfig):
        self.command = [part("kubectl"), f"--kubeconfig={kubeconfig}", f"--cache-dir={kubeconfig.parent}/cache"]

    def __call__(self, *arguments, stdin=None):
        done = subprocess.run([*self.command, *arguments], input=stdin, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def get(self, *arguments):
        found = json.loads(self("get", *arguments, "-o", "json"))
        return found.get("items", found)

    def names(self, *arguments):
        return [item["metadata"]["name"] for item in self.get(*arguments)]

    def merge(self, *arguments, patch):
        self("patch", *arguments, "--type=merge", "-p", json.dumps(patch))

    def create(self, item):
        self("create", "-f", "-", stdin=json.dumps(item))

    def ready_on(self, namespace, *arguments):
        """For each pod, its node if it is Ready and None if not."""
        pods = self.get("pods", "-n", namespace, *arguments)
        return [pod["spec"]["nodeName"] if holds(pod, "Ready") else None for pod in pods]


def holds(item, condition):
    return any(c["type"] == condition and c["status"] == "True" for c in item.get("status", {}).get("conditions", []))
