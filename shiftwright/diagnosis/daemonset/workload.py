"""A DaemonSet as the cluster holds it: its template, its status, its pods and its events."""

import re
from dataclasses import dataclass
from functools import cached_property

from shiftwright.diagnosis.scheduling import is_finished, node_of, pod_from
from shiftwright.diagnosis.scheduling.node_labels import REQUIRED
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import BadInput, Finding, Ref, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.objects import annotations_of, controller_of, dig, is_deleting, labels_of, name_of
from shiftwright.model.resources import DAEMONSETS
from shiftwright.model.selectors import selector_text
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

NAME_PATTERN = r"^[a-z0-9][a-z0-9-]*/[a-z0-9][a-z0-9.-]*$"


def split_name(text: str) -> tuple[str, str]:
    if not re.fullmatch(NAME_PATTERN, text):
        raise BadInput(text, f"{text!r} is not NAMESPACE/NAME", "List the DaemonSets with: oc get daemonsets -A")
    namespace, _, name = text.partition("/")
    return namespace, name


@dataclass(frozen=True)
class DaemonSet:
    obj: Obj

    @classmethod
    def read(cls, cluster: Snapshot, namespace: str, name: str) -> "DaemonSet":
        return cls(cluster.one(Address(DAEMONSETS, namespace, name)))

    def __str__(self) -> str:
        return f"{self.namespace}/{name_of(self.obj)}"

    @property
    def namespace(self) -> str:
        return str(self.obj["metadata"].get("namespace", "default"))

    @property
    def uid(self) -> str | None:
        uid: str | None = self.obj["metadata"].get("uid")
        return uid

    @property
    def address(self) -> Address:
        return Address(DAEMONSETS, self.namespace, name_of(self.obj))

    @property
    def ref(self) -> Ref:
        return Ref("DaemonSet", name_of(self.obj), self.namespace)

    @property
    def pods_address(self) -> Address:
        selector = dig(self.obj, "spec", "selector") or {"matchLabels": labels_of(self.new_pod)}
        return Address("pods", self.namespace, labels=selector_text(selector) or None)

    @property
    def template_spec(self) -> Obj:
        return dict(dig(self.obj, "spec", "template", "spec", default={}))

    @cached_property
    def new_pod(self) -> Obj:
        """The pod that the controller sends. Mirrors AddOrUpdateDaemonPodTolerations."""
        pod = pod_from(dig(self.obj, "spec", "template", default={}), self.namespace)
        states = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"]
        states += ["network-unavailable"] if pod["spec"].get("hostNetwork") else []
        effects = {"not-ready": "NoExecute", "unreachable": "NoExecute"} | dict.fromkeys(states, "NoSchedule")
        added = [
            {"key": f"node.kubernetes.io/{state}", "operator": "Exists", "effect": effect}
            for state, effect in effects.items()
        ]
        own = pod["spec"].get("tolerations") or []
        pod["spec"]["tolerations"] = [t for t in own if {k: t[k] for k in t if k != "tolerationSeconds"} not in added]
        pod["spec"]["tolerations"] += added
        return pod

    def status(self, field: str) -> int:
        return int(dig(self.obj, "status", field, default=0))

    @property
    def is_manifest(self) -> bool:
        """Whether it is a file that no cluster has seen."""
        return not (self.uid or self.obj.get("status"))

    @property
    def is_behind(self) -> bool:
        """Whether the status is not about the present spec. A sync that fails writes counts, but no generation."""
        if not self.status("observedGeneration") and self.status("desiredNumberScheduled"):
            return False
        return self.status("observedGeneration") < int(self.obj["metadata"].get("generation") or 0)

    @property
    def counted(self) -> int | None:
        """DESIRED, if the controller has counted for the present spec."""
        return None if self.is_behind or not self.obj.get("status") else self.status("desiredNumberScheduled")

    def owns(self, pod: Obj) -> bool:
        owner = controller_of(pod)
        if owner is None:
            return True  # the controller adopts an orphan that has its labels
        same = not (owner.get("uid") and self.uid) or owner["uid"] == self.uid
        return same and (owner.get("kind"), owner.get("name")) == ("DaemonSet", name_of(self.obj))

    def is_outdated(self, pod: Obj) -> bool:
        """Whether the pod was made from an earlier template."""
        made, now = labels_of(pod).get("pod-template-generation"), self._template_generation
        return bool(made and now and made != now)

    @property
    def _template_generation(self) -> str:
        annotated = annotations_of(self.obj).get("deprecated.daemonset.template.generation")
        return str(annotated or dig(self.obj, "spec", "templateGeneration", default=""))

    def pods(self, cluster: Snapshot) -> dict[str, Obj]:
        """For each node, the pod that has got furthest there."""
        has_some = self.status("currentNumberScheduled") or self.status("numberMisscheduled")
        try:
            own = list(filter(self.owns, cluster.all(self.pods_address)))
        except Unread:
            if cluster.live or has_some:
                raise
            return {}
        if has_some and not own and not cluster.live and not self.is_behind:
            fix = f"Add them to the saved objects: oc get pods -n {quote(self.namespace)} -o yaml"
            raise Unread(Finding(NOT_COLLECTED, Severity.UNKNOWN, str(self), "Not collected: its pods", fix=fix))
        own.sort(key=lambda pod: (is_placed(pod), is_waiting(pod)))
        return {target_of(pod): pod for pod in own if target_of(pod)}

    def last_refusal(self, cluster: Snapshot) -> str | None:
        """What the API server last said when it refused one of the pods."""
        fields = f"involvedObject.name={name_of(self.obj)},reason=FailedCreate"
        events = [
            event
            for event in cluster.all(Address("events", self.namespace, fields=fields))
            if event["involvedObject"].get("kind") == "DaemonSet"
            and event["involvedObject"].get("uid") in (None, self.uid)
        ]
        last = max(events, key=lambda event: str(event.get("lastTimestamp") or ""), default={})
        return str(last.get("message") or "").removeprefix("Error creating: ") or None


def target_of(pod: Obj) -> str:
    """The node that a daemon pod is on, or that the controller pinned it to."""
    terms = dig(pod, "spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", default=[])
    pins = (name for term in terms for field in term.get("matchFields") or [] for name in field.get("values") or [])
    return node_of(pod) or next(pins, "")


def pinned(pod: Obj, node: str) -> Obj:
    """The pod with its required node affinity replaced by one node's name, as the controller does."""
    pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    affinity = (pod["spec"].get("affinity") or {}) | {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [pin]}}}
    return pod | {"spec": pod["spec"] | {"affinity": affinity}}


def is_placed(pod: Obj | None) -> bool:
    return pod is not None and bool(node_of(pod)) and not is_finished(pod) and not is_deleting(pod)


def is_waiting(pod: Obj | None) -> bool:
    return pod is not None and not node_of(pod) and not is_finished(pod) and not is_deleting(pod)


def status_problem(obj: Obj) -> str | None:
    """A few words when the status alone shows that something is wrong."""
    daemonset = DaemonSet(obj)
    desired, made, ready = map(daemonset.status, ("desiredNumberScheduled", "currentNumberScheduled", "numberReady"))
    if not desired:
        return "DESIRED 0"
    if made < desired:
        return f"{made} of {desired} pods created"
    if ready < desired:
        return f"{ready} of {desired} pods ready"
    return "its controller is behind" if daemonset.is_behind else None
