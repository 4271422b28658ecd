"""The doctor's checks of the kubeconfig, the login and its permissions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.diagnosis.units.host_checks import clock_skew
from shiftwright.engine.lock import NO_LOCK, lock_address
from shiftwright.model import resources
from shiftwright.model.address import Access, Address
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote

KUBECONFIG_OK = declare("kubeconfig-ok", "The API server answers, and knows the user.")
NOT_LOGGED_IN = declare("not-logged-in", "The API server sees an anonymous user.")
RIGHTS_MISSING = declare(
    "rights-missing", "The user lacks permissions to read the cluster, or to make the usual changes."
)
RIGHTS_OK = declare("rights-ok", "The user has the permissions that the doctor asked about.")
TLS_UNVERIFIED = declare(
    "tls-unverified", "The kubeconfig has `insecure-skip-tls-verify`, so the server's certificate is not verified."
)

_NAMESPACED = ("pods", "events", resources.DAEMONSETS, resources.DEPLOYMENTS, "configmaps")
_CLUSTER_WIDE = ("nodes", "namespaces")
_ADMIN = "Log in as a cluster administrator, or ask one for: oc adm policy add-cluster-role-to-user"


@dataclass(frozen=True)
class _User(Lookup[str]):
    async def look_up(self, session: Session) -> str:
        return await session.kube.whoami()

    def __str__(self) -> str:
        return "who is logged in"


def login(cluster: Snapshot, session: Session) -> Iterator[Finding]:
    try:
        target = session.kube.target
    except Problem as absent:
        yield replace(absent.finding, severity=Severity.WARNING) if session.inventory else absent.finding
        return
    platform = cluster.platform
    user = cluster.read(_User())
    if user == "system:anonymous":
        summary, fix = f"Context {target.context} is not logged in", f"oc login {quote(target.server)}"
        yield Finding(NOT_LOGGED_IN, Severity.UNKNOWN, "kubeconfig", summary, fix=fix)
        return
    yield Finding(KUBECONFIG_OK, Severity.INFO, "kubeconfig", f"{user} on {target.server}, {platform}")
    if skew := clock_skew("the API server", session.server_ahead.total_seconds()):
        yield replace(skew, evidence=("Findings go by the API server's clock; panes and journals by this one.",))
    if target.cluster_entry.insecure_skip_tls_verify:
        summary = f"The certificate of {target.server} is not verified, so the login could go to an impostor"
        fix = f"Log in again with: oc login {quote(target.server)} --certificate-authority=FILE"
        yield Finding(TLS_UNVERIFIED, Severity.WARNING, "kubeconfig", summary, fix=fix)


def permissions(cluster: Snapshot, session: Session, may_write: bool) -> Iterator[Finding]:
    """Check the general permissions. Each plan checks those that its own steps need."""
    lock = lock_address(session.options)
    own_pods = Access("list", Address("pods", session.kube.target.namespace or "default"))
    reads = [Access(verb, Address(kind)) for kind in (*_NAMESPACED, *_CLUSTER_WIDE) for verb in ("list", "watch")]
    writes = [Access("patch", Address(kind)) for kind in (*_CLUSTER_WIDE, resources.DAEMONSETS)]
    writes += [Access("delete", Address("pods"))]
    locking = [Access("create", lock.collection), *(Access(verb, lock) for verb in ("get", "update", "delete"))]
    if not may_write:
        writes = locking = []
    cluster.want(own_pods, *reads, *writes, *locking)
    no_reads, no_writes, no_lock = (
        tuple(f"You may not {access}" for access in group if not cluster.read(access))
        for group in (reads, writes, locking)
    )
    if no_reads and not cluster.read(own_pods):
        summary = f"You may list pods neither in the whole cluster nor in {own_pods.address.namespace}"
        fix = f"{_ADMIN} cluster-reader USER. If you have a project, choose it: oc project NAME"
        yield Finding(RIGHTS_MISSING, Severity.UNKNOWN, "rights", summary, fix=fix)
        return
    if no_reads:
        summary = "You may not read the whole cluster, so some checks will end as unknown"
        yield Finding(RIGHTS_MISSING, Severity.WARNING, "rights", summary, no_reads, f"{_ADMIN} cluster-reader USER")
    if no_writes:
        summary = "You may not make the changes of most workflows"
        fix = "Diagnosis needs none of these. To change something, ask for the permissions that its --plan names."
        yield Finding(RIGHTS_MISSING, Severity.WARNING, "rights", summary, no_writes, fix)
    if no_lock:
        fix = "Set lock_namespace in the settings file, to one in which the whole team may write ConfigMaps."
        yield Finding(NO_LOCK, Severity.WARNING, "rights", "You may not take the cluster lock", no_lock, fix)
    elif locking and cluster.attempt(cluster.get, Address("namespaces", name=lock.namespace)) is None:
        summary = f"The lock's namespace {lock.namespace} does not exist"
        fix = "Create it, or correct lock_namespace in the settings file."
        yield Finding(NO_LOCK, Severity.ERROR, "rights", summary, fix=fix)
    if not (no_reads or no_writes or no_lock):
        summary = "You may read the cluster" + (", change it and take its lock" if may_write else "")
        yield Finding(RIGHTS_OK, Severity.INFO, "rights", summary)
