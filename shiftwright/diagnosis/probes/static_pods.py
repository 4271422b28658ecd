"""The control plane of a 3.10 or 3.11 master. The process table tells, whatever the runtime and without an API."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from shiftwright.diagnosis.probes.probe import Output, Probe, Rights

MANIFESTS = "/etc/origin/node/pods"

_PODS = {
    "etcd": ("etcd.yaml", r"(\S*/)?etcd( |$)"),
    "api": ("apiserver.yaml", r"\S*openshift start master api\b"),
    "controllers": ("controller.yaml", r"\S*openshift start master controllers\b"),
}
_READ = 'ls -1 -- "$1" || exit; ps -ww -C openshift,etcd -o pid=,etimes=,args=; test $? -le 1'


@dataclass(frozen=True)
class StaticPod:
    pid: int = 0  # 0 when it is not running
    age: int = 0  # seconds


@dataclass(frozen=True)
class ReadStaticPods(Probe[Mapping[str, StaticPod]]):
    """Those of `etcd`, `api` and `controllers` that have a manifest."""

    rights = Rights.ROOT_IF_POSSIBLE

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _READ, "read-static-pods", MANIFESTS)

    def parse(self, output: Output) -> Mapping[str, StaticPod]:
        if output.status != 0:
            if any(line.endswith("No such file or directory") for line in output.complaints):
                return {}
            raise self.unreadable(f"ls or ps ended with status {output.status}", output)
        lines = output.text.splitlines()
        return {name: _process(lines, command) for name, (file, command) in _PODS.items() if file in lines}

    def __str__(self) -> str:
        return f"the static pods of {self.host}"


def _process(lines: list[str], command: str) -> StaticPod:
    found = (re.match(rf" *(\d+) +(\d+) +{command}", line) for line in lines)
    return next((StaticPod(int(row[1]), int(row[2])) for row in found if row), StaticPod())
