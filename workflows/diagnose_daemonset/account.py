"""Creating the service account that the pod template names."""

from collections.abc import Iterator

from shiftwright.diagnosis.admission.bindings import CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, names_account, user_name
from shiftwright.diagnosis.admission.references import account_of
from shiftwright.diagnosis.admission.scc import SCCS
from shiftwright.diagnosis.causes import SERVICE_ACCOUNT
from shiftwright.diagnosis.daemonset import DaemonSet, Report
from shiftwright.engine.changes.api import Create
from shiftwright.engine.step import Step
from shiftwright.model import resources
from shiftwright.model.address import Address
from shiftwright.model.objects import dig, name_of, qualified_name
from shiftwright.model.resources import DAEMONSETS
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some
from shiftwright.workflows.diagnose_daemonset.fix import Fix

_USERS = {"DaemonSet": DAEMONSETS, "Deployment": resources.DEPLOYMENTS, "StatefulSet": resources.STATEFUL_SETS}


def account_fixes(cluster: Snapshot, daemonset: DaemonSet, report: Report) -> Iterator[Fix]:
    if SERVICE_ACCOUNT not in report.causes:
        return
    namespace, name = daemonset.namespace, account_of(daemonset.template_spec)
    title = f"Create the service account {namespace}/{name}"
    manifest = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}}
    create = Create(create=Address("serviceaccounts", namespace, name), manifest=manifest)
    try:
        grants = list(_grants(cluster, namespace, name))
        risks = (f"the account would at once have the permissions of {some(grants)}",) if grants else ()
    except Unread as unread:
        risks = (f"which permissions the account would have is not known: {unread.finding.summary}",)
    users = list(_other_users(cluster, daemonset, name))
    affects = (f"It also lets {some(users)} start pods",) if users else ()
    step = Step(title=title, do=create, watch=daemonset.pods_address)
    yield Fix(SERVICE_ACCOUNT, title, (step,), affects=affects, risks=risks)


def _grants(cluster: Snapshot, namespace: str, name: str) -> Iterator[str]:
    cluster.want(CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, SCCS)
    group = f"system:serviceaccounts:{namespace}"
    for kind, resource in (("ClusterRoleBinding", CLUSTER_ROLE_BINDINGS), ("RoleBinding", ROLE_BINDINGS)):
        for binding in cluster.all(resource):
            role, subjects = dig(binding, "roleRef", "name"), binding.get("subjects") or []
            # Every OpenShift project lets all its accounts pull its own images.
            by_group = role != "system:image-puller" and any(subject.get("name") == group for subject in subjects)
            if by_group or names_account(binding, namespace, name):
                yield f"{kind} {qualified_name(binding)} (role {role})"
    for scc in cluster.all(SCCS):
        if user_name(namespace, name) in (scc.get("users") or []) or group in (scc.get("groups") or []):
            yield f"SCC {name_of(scc)}"


def _other_users(cluster: Snapshot, daemonset: DaemonSet, account: str) -> Iterator[str]:
    for kind, resource in _USERS.items():
        found = cluster.attempt(cluster.all, Address(resource, daemonset.namespace))
        for each in found if isinstance(found, list) else ():
            is_other = Address.of(resource, each) != daemonset.address
            if is_other and account_of(dig(each, "spec", "template", "spec", default={})) == account:
                yield f"{kind} {name_of(each)}"
