"""Making sure that a run stays with the cluster it was planned for."""

from shiftwright.cluster.session import Session
from shiftwright.engine.plan import ClusterIdentity
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot

WRONG_CLUSTER = declare(
    "wrong-cluster", "The kubeconfig leads to another cluster than the one that the run was planned for."
)


def identify(session: Session, cluster: Snapshot) -> ClusterIdentity | None:
    if (target := session.target) is None:
        return None
    uid = dig(cluster.attempt(cluster.get, "namespaces/kube-system"), "metadata", "uid")
    return ClusterIdentity(name=target.cluster, server=target.server, context=target.context, user=target.user, uid=uid)


def require_same(planned: ClusterIdentity | None, session: Session, cluster: Snapshot) -> None:
    """Raise unless this is the cluster that the run was planned for.

    The UID decides where both are known, so that a rebuilt cluster at the old address does not pass.
    """
    if planned is None:
        return
    now = identify(session, cluster)
    if now and (planned.uid == now.uid if planned.uid and now.uid else planned.server == now.server):
        return
    summary = f"This run belongs to cluster {planned.name}, and " + (
        "the kubeconfig leads to another" if now else "there is no kubeconfig"
    )
    sides = [("The run's", planned), *([("Connected", now)] if now else [])]
    evidence = tuple(f"{side}: {one.server}, UID {one.uid or 'not read'}" for side, one in sides)
    fix = f"Log in to {planned.server}, or name its --kubeconfig and --context."
    raise Problem(Finding(WRONG_CLUSTER, Severity.ERROR, planned.name, summary, evidence, fix))
