"""What any installation has to be able to do, outside the checkout."""

import json
import subprocess

from tests.lab.control_plane import eventually

IMPORT_EVERYTHING = """
import importlib, pkgutil, shiftwright
for module in pkgutil.walk_packages(shiftwright.__path__, "shiftwright."):
    if module.name != "shiftwright.__main__":
        print(importlib.import_module(module.name).__file__)
"""


def diagnoses_and_fixes_the_practice_cluster(command, home):
    """`command` starts the installed shiftwright. It gets no environment but a home and a kubeconfig."""
    served = home / "served"
    outside = {"cwd": home, "env": {"HOME": str(home), "KUBECONFIG": str(served / "kubeconfig")}}

    def shiftwright(*arguments):
        done = subprocess.run([*command, "--json", *arguments], capture_output=True, text=True, **outside)
        assert done.stdout and "Warning" not in done.stderr, done.stderr
        return done.returncode, json.loads(done.stdout)

    with subprocess.Popen([*command, "demo", "--serve", served], **outside) as practice:
        try:
            eventually(lambda: (served / "ready").exists() or practice.poll() is not None, "the practice cluster")
            daemonset = "kube-service-catalog/apiserver"
            code, before = shiftwright("diagnose", "daemonset", daemonset)
            assert (code, before["desired"], before["causes"]) == (1, 0, ["cluster-node-selector"])
            code, run = shiftwright("run", "diagnose-daemonset", "--set", f"daemonset={daemonset}", "--yes")
            assert (code, run["status"]) == (0, "done"), run["findings"]
            code, after = shiftwright("diagnose", "daemonset", daemonset)
            assert (code, after["desired"], after["causes"]) == (0, 1, [])
            _, seen = shiftwright("doctor", "-i", served / "inventory", "-F", served / "ssh_config")
            assert seen["checks"]["ssh"] == "ok", seen["findings"]
        finally:
            practice.terminate()
    assert practice.returncode == 0
