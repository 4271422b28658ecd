"""What RBAC gives to a service account, whether or not the account exists."""

from collections.abc import Iterator

from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot

ROLE_BINDINGS = "rolebindings.rbac.authorization.k8s.io"
CLUSTER_ROLE_BINDINGS = "clusterrolebindings.rbac.authorization.k8s.io"


def user_name(namespace: str, account: str) -> str:
    return f"system:serviceaccount:{namespace}:{account}"


def group_names(namespace: str) -> set[str]:
    return {"system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{namespace}"}


def names_account(binding: Obj, namespace: str, account: str) -> bool:
    """Whether the binding is for this very account, rather than for a group that it is in."""
    home = binding["metadata"].get("namespace")
    return any(
        (subject.get("name"), subject.get("namespace") or home) == (account, namespace)
        if subject.get("kind") == "ServiceAccount"
        else (subject.get("kind"), subject.get("name")) == ("User", user_name(namespace, account))
        for subject in binding.get("subjects") or []
    )


def rules_for(cluster: Snapshot, namespace: str, account: str) -> Iterator[Obj]:
    """The policy rules that hold for the account in its own namespace."""
    bindings = (Address(CLUSTER_ROLE_BINDINGS), Address(ROLE_BINDINGS, namespace))
    roles = {
        "ClusterRole": Address("clusterroles.rbac.authorization.k8s.io"),
        "Role": Address("roles.rbac.authorization.k8s.io", namespace),
    }
    cluster.want(*bindings, roles["ClusterRole"])
    for binding in (each for address in bindings for each in cluster.all(address)):
        groups = {each.get("name") for each in binding.get("subjects") or [] if each.get("kind") == "Group"}
        if groups & group_names(namespace) or names_account(binding, namespace, account):
            for role in cluster.all(roles[dig(binding, "roleRef", "kind", default="ClusterRole")]):
                if name_of(role) == dig(binding, "roleRef", "name"):
                    yield from role.get("rules") or []
