"""The control plane of a 3.10 or 3.11 master. The process table tells, whatever the runtime and without an API."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from shiftwright.probes.probe import Feed, Output, Probe, RunAs

MANIFESTS = "/etc/origin/node/pods"

_PODS = {
    "etcd": ("etcd.yaml", r"(\S*/)?etcd( |$)"),
    "api": ("apiserver.yaml", r"\S*openshift start master api\b"),
    "controllers": ("controller.yaml", r"\S*openshift start master controllers\b"),
}
_READ = 'ls -1 -- "$1" || exit; ps -ww -C openshift,etcd -o pid=,etimes=,args=; test $? -le 1'
# The kubelet links each container's log there, whatever the runtime.
_FIND_LOG = 'log=$(ls -1t -- /var/log/containers/master-"$1"-*_kube-system_"$1"-*.log | head -n 1); test -n "$log"'
_READ_LOG = f'{_FIND_LOG} && exec tail -n 1000 -- "$log"'
_FOLLOW_LOG = f'{_FIND_LOG} && exec tail -n 200 -F -- "$log"'
_CRI_LINE = re.compile(r"\S+ std(?:out|err) [FP] ")


@dataclass(frozen=True)
class StaticPod:
    pid: int = 0  # 0 when it is not running
    age: int = 0  # seconds


@dataclass(frozen=True)
class ReadStaticPods(Probe[Mapping[str, StaticPod]]):
    """The static pods among `etcd`, `api` and `controllers` that have a manifest."""

    run_as = RunAs.ROOT_IF_POSSIBLE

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


@dataclass(frozen=True)
class PodLog(Probe[tuple[str, ...]]):
    """The latest lines of a static pod's latest container, which may have ended."""

    pod: str

    run_as = RunAs.ROOT

    def __post_init__(self) -> None:
        _check_pod(self.pod)

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _READ_LOG, "read-pod-log", self.pod)

    def parse(self, output: Output) -> tuple[str, ...]:
        if output.status != 0:
            raise self.unreadable("/var/log/containers has none", output)
        return tuple(map(_logged, output.stdout.splitlines()))

    def __str__(self) -> str:
        return f"the log of the {self.pod} pod on {self.host}"


@dataclass(frozen=True)
class FollowPodLog(Feed[str]):
    """The log of a static pod's latest container."""

    pod: str

    def __post_init__(self) -> None:
        _check_pod(self.pod)

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _FOLLOW_LOG, "follow-pod-log", self.pod)

    def parse(self, line: bytes) -> str:
        return _logged(line)


def manifest_of(pod: str) -> str:
    return f"{MANIFESTS}/{_PODS[pod][0]}"


def _process(lines: list[str], command: str) -> StaticPod:
    found = (re.match(rf" *(\d+) +(\d+) +{command}", line) for line in lines)
    return next((StaticPod(int(row[1]), int(row[2])) for row in found if row), StaticPod())


def _check_pod(name: str) -> None:
    if name not in _PODS:
        raise ValueError(f"{name!r} is no static pod")


def _logged(line: bytes) -> str:
    """The text of a log line. Docker writes JSON; CRI-O puts a time and a stream before the text."""
    text = line.decode("utf-8", "replace")
    try:
        return str(json.loads(text)["log"]).removesuffix("\n")
    except (ValueError, KeyError, TypeError, RecursionError):
        return text[prefix.end() :] if (prefix := _CRI_LINE.match(text)) else text
