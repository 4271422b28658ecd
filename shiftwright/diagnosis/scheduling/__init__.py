"""Which nodes can take a pod, and what stops it on the others. Mirrors the filters of kube-scheduler.

pod = pod_from(deployment["spec"]["template"], namespace)
obstacles(NodeIndex(cluster), pod)                       # {node: [Obstacle]}, empty where it fits
place(NodeIndex(cluster, ignoring=old_pods), pod, 2)     # where two replicas would go
"""

from shiftwright.diagnosis.scheduling.fit import RULES, Placement, obstacles, place
from shiftwright.diagnosis.scheduling.node_index import NodeIndex
from shiftwright.diagnosis.scheduling.node_labels import label_obstacles
from shiftwright.diagnosis.scheduling.obstacle import Obstacle, grouped
from shiftwright.diagnosis.scheduling.pods import is_finished, limits_of, node_of, pod_from, requests_of
from shiftwright.diagnosis.scheduling.taints import taint_text, tolerates, toleration_text, untolerated

__all__ = [
    "RULES",
    "NodeIndex",
    "Obstacle",
    "Placement",
    "grouped",
    "is_finished",
    "label_obstacles",
    "limits_of",
    "node_of",
    "obstacles",
    "place",
    "pod_from",
    "requests_of",
    "taint_text",
    "tolerates",
    "toleration_text",
    "untolerated",
]
