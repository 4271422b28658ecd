"""How to restore OpenShift 4, by the scripts that this cluster's masters have."""

import json
from collections.abc import Iterator
from shlex import quote

from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.files import ReadFile
from shiftwright.workflows.backup_control_plane.artifacts import EXPORT_PROXY
from shiftwright.workflows.backup_control_plane.guide import Guide, Section, on
from shiftwright.workflows.backup_control_plane.layout import (
    BACKUP_SCRIPTS,
    DISABLE_ETCD,
    KEEPALIVED,
    PROXY_ENV,
    ControlPlaneHost,
)
from shiftwright.workflows.backup_control_plane.members import Members, read_members

_MANIFESTS = "/etc/kubernetes/manifests"
_STATIC_PODS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
_RESTORE = "/usr/local/bin/cluster-restore.sh"
_OVERRIDE = "useUnsupportedUnsafeNonHANonProductionUnstableEtcd"
_WAIT = "oc adm wait-for-stable-cluster"
_MANUAL = 'Read "Restoring to a previous cluster state" in the manual of this release first: it has the last word.'
_KUBECONFIG = (
    "The `oc` commands need a cluster-admin kubeconfig with a client certificate, such as the installer's "
    "`auth/kubeconfig`: `oc login` and its tokens do not work until the OAuth server is back. Without one, run them "
    "as root on the restored master, with `KUBECONFIG=/etc/kubernetes/static-pod-resources/kube-apiserver-certs/"
    "secrets/node-kubeconfigs/localhost.kubeconfig`."
)
_FORCED = (
    "**This backup was forced**, so its files are named `__POSSIBLY_DIRTY__`. If a rollout was under way, the static "
    "pods' resources may not fit the snapshot. If etcd had no quorum, the snapshot may lack the last writes."
)
_GUARD = (
    "The etcd operator rolls out nothing while etcd has one member, so the quorum guard is turned off for now. "
    "Until it is on again, nothing keeps a rollout from breaking quorum: do not skip that command. "
    "Where it sets `unsupportedConfigOverrides` to null, any other override there is removed too, so look first."
)


def sections(guide: Guide, *, forced: bool) -> Iterator[Section]:
    (artifact,), layout = guide.contents.artifacts, guide.contents.layout
    server = next(server for server in layout.masters if server.name == artifact.host)
    members = read_members(guide.cluster, layout, server)
    hosts = f"Open an SSH session to {', '.join(members.hosts)} now. `oc debug` will not work later."
    if BACKUP_SCRIPTS[0] not in server.has:
        yield "Before you start", [_MANUAL, hosts]
        yield from _before_4_4(guide, members.hosts, list(artifact.yields))
        return
    yield "Before you start", [_MANUAL, *([_FORCED] if forced else []), _KUBECONFIG, hosts, *_unknown_hosts(members)]
    yield guide.copy_section({server.name: list(artifact.yields)})
    if members.has_fencing:
        yield from _with_fencing(guide, server, members)
    elif DISABLE_ETCD in server.has:
        yield from _from_4_18(guide, server, members)
    else:
        yield from _before_4_18(guide, server, members)
    yield guide.cleanup_section([server.name])


def _unknown_hosts(members: Members) -> Iterator[str]:
    if len(members.nodes) > len(members.hosts):
        yield (
            f"**etcd also runs on a host that this guide does not name.** Its members are {', '.join(members.nodes)}. "
            "Stop etcd on each of them in the same way, or those that are left may keep the old cluster running."
        )


def _restore(guide: Guide, server: ControlPlaneHost) -> Section:
    command = f"{_RESTORE} {guide.remote_folder}"
    if PROXY_ENV in server.has:
        return "Restore", [on(server.name, EXPORT_PROXY, command)]
    proxy = "Behind a cluster-wide proxy, export HTTP_PROXY, HTTPS_PROXY and NO_PROXY first."
    return "Restore", [proxy, on(server.name, command)]


def _from_4_18(guide: Guide, server: ControlPlaneHost, members: Members) -> Iterator[Section]:
    if members.is_single:
        yield _restore(guide, server)
        yield "Once the API answers, wait for the operators", [on(None, _WAIT)]
        return
    yield "Stop etcd", [on(host, DISABLE_ETCD) for host in members.hosts]
    yield _restore(guide, server)
    settle = on(None, _guard_off(), _WAIT, _guard_on(guide.cluster))
    yield "Once the API answers, let the operators rebuild the other members", [_GUARD, settle]


def _with_fencing(guide: Guide, server: ControlPlaneHost, members: Members) -> Iterator[Section]:
    """The restore of a two-node cluster.

    The etcd operator installs scripts for Pacemaker under the usual names, but not in the first such releases.
    """
    script = guide.cluster.read(ReadFile(server.name, _RESTORE))
    if not script or "pcs " not in script.text:
        why = (
            f"Pacemaker runs etcd on this two-node cluster, and this release's `{_RESTORE}` does not stop it. "
            "**Do not run that script.** Ask the vendor's support how to restore these files."
        )
        yield "Restore", [why]
        return
    yield "Stop etcd", [on(host, DISABLE_ETCD) for host in members.hosts]
    yield _restore(guide, server)
    leave = "Pacemaker manages the members of this two-node cluster. Do not change the etcd operator's quorum guard."
    yield "Once the API answers, wait for the operators", [leave, on(None, _WAIT)]


def _before_4_18(guide: Guide, server: ControlPlaneHost, members: Members) -> Iterator[Section]:
    others, aside = members.hosts[1:], f"/var/lib/replaced-{guide.stamp}"
    if others:
        yield "Stop the other masters' control plane", [on(host, *_stop(aside)) for host in others]
    yield _restore(guide, server)
    yield "Restart the kubelets", [on(host, "systemctl restart kubelet.service") for host in members.hosts]
    if has_virtual_ip := bool(others) and KEEPALIVED in server.has:
        why = f"This leaves the virtual IPs to {server.name}. The other masters are Degraded until the file is back."
        moves = (on(host, f"mv {KEEPALIVED} {aside}/") for host in others)
        yield f"Only if the API answers on {server.name} but not at its virtual IP: stop keepalived", [why, *moves]
    between = (
        "Check the nodes' pending CSRs (`oc get csr`), and approve those that your own nodes sent. Later releases also "
        "have you restart the network's pods and replace the other masters' Machines here; the manual says whether "
        "this one does. Then run these one at a time. After each redeployment, wait until the operator's condition "
        "NodeInstallerProgressing has the reason AllNodesAtLatestRevision, with every master at one new revision."
    )
    reason = {"spec": {"forceRedeploymentReason": f"restore-{guide.stamp}"}}
    etcd, *rest = (on(None, _patch(pod.replace("-", ""), reason)) for pod in _STATIC_PODS)
    release = guide.contents.layout.platform and guide.contents.layout.platform.openshift_release
    if members.is_single or (release and release < (4, 8)):
        yield "Redeploy the control plane", [between, etcd, *rest]
    else:
        off, back = on(None, _guard_off()), on(None, _guard_on(guide.cluster))
        yield "Redeploy the control plane", [between, _GUARD, off, etcd, back, *rest]
    if has_virtual_ip:
        moves = (on(host, f"mv {aside}/keepalived.yaml {KEEPALIVED}") for host in others)
        yield "Only if you stopped keepalived: start it again", list(moves)


def _before_4_4(guide: Guide, masters: list[str], files: list[str]) -> Iterator[Section]:
    yield guide.copy_section(dict.fromkeys(masters, files))
    source = guide.remote_folder if len(files) > 1 else f"{guide.remote_folder}/{files[0]}"
    members = (
        "Each master knows its own name and address. Join the lines that these print with commas, "
        "and set that as INITIAL_CLUSTER on every master."
    )
    own = '. /run/etcd/environment && echo "etcd-member-$(hostname)=https://$ETCD_DNS_NAME:2380"'
    yield "List the members", [members, *(on(host, own) for host in masters)]
    restore = f'/usr/local/bin/etcd-snapshot-restore.sh {source} "${{INITIAL_CLUSTER:?}}"'
    yield "Restore, on every master at about the same time", [on(host, "cd /home/core", restore) for host in masters]
    yield guide.cleanup_section(masters)


def _stop(aside: str) -> list[str]:
    """Move the static pods and etcd's data aside. A damaged master may lack any of them."""
    manifests = " ".join(f"{pod}-pod.yaml" for pod in _STATIC_PODS)
    return [
        f"mkdir -p {aside}",
        f"cd {_MANIFESTS}",
        f'(for f in {manifests}; do test ! -e "$f" || mv "$f" {aside}/ || exit; done)',
        f"while crictl ps -q --name '^({'|'.join(_STATIC_PODS)})$' | grep -q .; do sleep 2; done",
        f"{{ test ! -e /var/lib/etcd/member || mv /var/lib/etcd/member {aside}/; }}",
    ]


def _guard_off() -> str:
    return _patch("etcd", {"spec": {"unsupportedConfigOverrides": {_OVERRIDE: True}}})


def _guard_on(cluster: Snapshot) -> str:
    """Put back the overrides that the backup holds. With none the field has to go: even `{}` blocks upgrades."""
    etcd = cluster.attempt(cluster.get, "etcds.operator.openshift.io/cluster")
    overrides = None if isinstance(etcd, Unread) else dig(etcd, "spec", "unsupportedConfigOverrides")
    has_others = overrides and overrides.keys() - {_OVERRIDE}
    return _patch("etcd", {"spec": {"unsupportedConfigOverrides": {_OVERRIDE: None} if has_others else None}})


def _patch(operator: str, merge: object) -> str:
    return f"oc patch {operator}/cluster --type=merge -p {quote(json.dumps(merge))}"
