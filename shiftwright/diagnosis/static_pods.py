"""The control plane's static pods, on OpenShift 3.10 and later and under kubeadm."""

from collections.abc import Iterable
from datetime import timedelta

from shiftwright.diagnosis.pods.workloads import is_older
from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, dig
from shiftwright.model.snapshot import Snapshot

NAMESPACES = frozenset(
    {
        "kube-system",
        "openshift-etcd",
        *(f"openshift-kube-{n}" for n in ("apiserver", "controller-manager", "scheduler")),
    }
)


def static_pods(pods: Iterable[Obj], container: str) -> list[Obj]:
    """Those that have this container. A static pod's name ends with that of its node."""
    own = (pod for pod in pods if pod["metadata"].get("namespace") in NAMESPACES)
    static = (pod for pod in own if pod["metadata"]["name"].endswith(f"-{dig(pod, 'spec', 'nodeName')}"))
    return [pod for pod in static if status_of(pod, container)]


def status_of(pod: Obj, container: str) -> Obj:
    statuses = dig(pod, "status", "containerStatuses", default=[])
    return next((status for status in statuses if status.get("name") == container), {})


def is_down(cluster: Snapshot, pod: Obj, container: str, restart: timedelta) -> bool:
    """Whether the container is in a crash loop, or has not been ready for longer than a restart takes."""
    status, ready = status_of(pod, container), condition(pod, "Ready")
    is_overdue = ready.get("status") == "False" and is_older(cluster, ready.get("lastTransitionTime"), restart)
    return not status.get("ready") and (is_overdue or dig(status, "state", "waiting", "reason") == "CrashLoopBackOff")
