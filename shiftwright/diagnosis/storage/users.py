"""The pods that name a PVC."""

from shiftwright.diagnosis.namespaces import pods_in
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.model.address import Obj
from shiftwright.model.snapshot import Snapshot


def users_of(cluster: Snapshot, scope: str | None, namespace: str, pvc: str) -> list[Obj]:
    """`scope` is the namespace of `-n`, or None, so that the pods are those that the other rules read."""
    return cluster.once(_users, scope).get((namespace, pvc), [])


def _users(cluster: Snapshot, scope: str | None) -> dict[tuple[str, str], list[Obj]]:
    users: dict[tuple[str, str], list[Obj]] = {}
    for pod in pods_in(cluster, scope).objects:
        for name in claim_names(pod):
            users.setdefault((pod["metadata"].get("namespace", ""), name), []).append(pod)
    return users
