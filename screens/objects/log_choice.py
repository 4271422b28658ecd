"""Which log is likeliest wanted: of which pod, of which container, and of which run."""

from datetime import timedelta

from shiftwright.diagnosis.logs import container_log, deciding_line
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Ref
from shiftwright.model.kinds import kind_called
from shiftwright.model.objects import created_at, dig, holds, is_deleting, moment, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.screens.objects.descriptions import container_statuses
from shiftwright.screens.objects.relations import links_of, pods_of

_THROUGH_OTHERS = {"Route", "Ingress", "CronJob", "HorizontalPodAutoscaler", "ClusterServiceVersion", "APIService"}
_THROUGH_OTHERS |= {"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "Alert", "PersistentVolumeClaim"}
# It drains the nodes, and only its log says which pod it could not evict.
_POOLS_CONTROLLER = Address("pods", "openshift-machine-config-operator", labels="k8s-app=machine-config-controller")
_RECENT = timedelta(minutes=10)  # after which the kubelet forgets a container's back-off


def pods_behind(cluster: Snapshot, ref: Ref, obj: Obj) -> list[Obj]:
    """The object's pods, the failing ones first. Raises Unread only if none could be read."""
    if ref.kind == "Pod":
        return [obj]
    addresses = [_POOLS_CONTROLLER] if ref.kind == "MachineConfigPool" else pods_of(ref, obj)
    answers = [cluster.attempt(cluster.all, address) for address in addresses]
    for link in links_of(cluster, ref, obj) if ref.kind in _THROUGH_OTHERS else ():
        if link.note != "owner" and link.ref.kind != "Node" and (kind := kind_called(link.ref.kind)):
            found = cluster.attempt(cluster.get, kind.address(link.ref))
            if found:
                answers.append(
                    found if isinstance(found, Unread) else cluster.attempt(pods_behind, cluster, link.ref, found)
                )
    pods = {Ref.of("Pod", pod): pod for answer in answers if not isinstance(answer, Unread) for pod in answer}
    if not pods and (unread := next((answer for answer in answers if isinstance(answer, Unread)), None)):
        raise unread
    return sorted(pods.values(), key=lambda pod: _rank(pod, ref))


def _rank(pod: Obj, of: Ref) -> tuple[object, ...]:
    phase, statuses = dig(pod, "status", "phase"), container_statuses(pod)
    has_ended = phase == "Succeeded" or (phase == "Failed" and of.kind not in ("Job", "CronJob"))  # as old installers
    is_failing = not (has_ended or holds(pod, "Ready") or is_deleting(pod))
    is_its_operator = of.kind == "ClusterOperator" and "operator" in name_of(pod)
    restarts = sum(status.get("restartCount", 0) for status in statuses)
    created = created_at(pod)
    newest = -created.timestamp() if created else 0
    return (
        not is_failing,
        not any(map(has_run, statuses)),
        has_ended,
        not is_its_operator,
        -restarts,
        newest,
    )


def has_run(status: Obj) -> bool:
    return bool(status.get("lastState")) or bool({"running", "terminated"} & set(status.get("state") or ()))


def status_of(pod: Obj, container: str) -> Obj:
    return next((status for status in container_statuses(pod) if status.get("name") == container), {})


def why_no_log(pod: Obj, container: str) -> str | None:
    if not dig(pod, "spec", "nodeName"):
        said = next(
            (one.get("message") for one in dig(pod, "status", "conditions", default=[]) if one.get("message")), ""
        )
        return f"Pod {name_of(pod)} is on no node yet, so it has no log. {said}".strip()
    if (status := status_of(pod, container)) and not has_run(status):
        waiting = dig(status, "state", "waiting", default={})
        said = ": ".join(filter(None, (waiting.get("reason"), waiting.get("message"))))
        return f"Container {container} has not started, so it has no log. {said}".strip()
    return None


def previous_run_failed(cluster: Snapshot, pod: Obj, container: str) -> bool:
    """Whether the container is in a crash loop, and the error is in the log of its previous run."""
    status = status_of(pod, container)
    last = dig(status, "lastState", "terminated", default={})
    ended = moment(last.get("finishedAt"))
    is_looping = not status.get("ready") or bool(ended and cluster.now - ended < _RECENT and status["restartCount"] > 2)
    if not last or not is_looping or dig(status, "state", "terminated"):  # an ended run has the error in its own log
        return False
    previous, current = (container_log(cluster, pod, container, previous=which) for which in (True, False))
    # A kubelet answers so, with status 200, for a run whose log it has removed.
    if not previous or previous[0].startswith("unable to retrieve container logs"):
        return False
    return bool(deciding_line(previous)) or not deciding_line(current)
