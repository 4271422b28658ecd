"""Saved objects without a file, for the tests of OpenShift's own rules."""

from datetime import UTC, datetime

from shiftwright.cluster.saved.flavour import flavour_of
from shiftwright.cluster.saved.oc_get import SavedObjects, by_resource
from tests.builders import api_object

RBAC = "rbac.authorization.k8s.io/v1"


def saved(*objects, platform=None):
    found = by_resource([("objects", list(objects))])
    return SavedObjects(datetime.now(UTC), found, platform or flavour_of(found))


def none_of(api, *kinds):
    """Lists that say that the cluster has no object of these kinds."""
    return [{"apiVersion": api, "kind": f"{kind}List", "items": []} for kind in kinds]


NO_WORKLOADS = [
    *none_of("apps/v1", "Deployment", "StatefulSet"),
    *none_of("batch/v1", "CronJob"),
    *none_of("apps.openshift.io/v1", "DeploymentConfig"),
]


def grant(scc, namespace, account):
    """What `oc adm policy add-scc-to-user` leaves."""
    name = f"system:openshift:scc:{scc}"
    use = {"verbs": ["use"], "apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"]}
    subject = {"kind": "ServiceAccount", "name": account, "namespace": namespace}
    return [
        api_object(RBAC, "ClusterRole", name, rules=[use | {"resourceNames": [scc]}]),
        api_object(
            RBAC, "RoleBinding", name, namespace, roleRef={"kind": "ClusterRole", "name": name}, subjects=[subject]
        ),
    ]


def ids(report, severity=None):
    return {finding.id for finding in report.findings if severity in (None, finding.severity)}
