"""How to restore OpenShift 4, by the scripts that this cluster's masters have."""

import json
from collections.abc import Iterator
from shlex import quote

from shiftwright.workflows.backups.guide import Guide, Section, on
from shiftwright.workflows.backups.layout import BACKUP_SCRIPTS, DISABLE_ETCD

_MANIFESTS = "/etc/kubernetes/manifests"
_MANUAL = 'Read "Restoring to a previous cluster state" in the manual of this release first: it has the last word.'


def sections(guide: Guide) -> Iterator[Section]:
    (piece,), layout = guide.contents.pieces, guide.contents.layout
    seat = next(seat for seat in layout.masters if seat.name == piece.host)
    others = [host for host in (*(one.name for one in layout.masters), *layout.silent) if host != seat.name]
    yield "Before you start", [_MANUAL, "Open an SSH session to every master now. `oc debug` will not work later."]
    if BACKUP_SCRIPTS[0] not in seat.has:
        yield from _before_4_4(guide, [seat.name, *others], list(piece.yields))
        return
    yield guide.sending({seat.name: list(piece.yields)})
    restore = on(seat.name, f"/usr/local/bin/cluster-restore.sh {guide.landing}")
    proxy = "Behind a cluster-wide proxy, export HTTP_PROXY, HTTPS_PROXY and NO_PROXY first."
    if DISABLE_ETCD in seat.has:
        yield "Stop etcd", [on(host, DISABLE_ETCD) for host in (seat.name, *others)]
        yield "Restore", [proxy, restore]
        settle = [_guard(off=True), "oc adm wait-for-stable-cluster", _guard(off=False)]
        yield "Once the API answers, let the operators rebuild the other members", [on(None, *settle)]
    else:
        if others:
            yield "Stop the other masters' control plane", [on(host, *_stop(guide)) for host in others]
        yield "Restore", [proxy, restore]
        yield "Restart the kubelets", [on(host, "systemctl restart kubelet.service") for host in (seat.name, *others)]
        operators = ("etcd", "kubeapiserver", "kubecontrollermanager", "kubescheduler")
        reason = {"spec": {"forceRedeploymentReason": f"restore-{guide.stamp}"}}
        between = (
            "Approve the nodes' pending certificate requests (`oc get csr`). Later releases also have you restart the "
            "network's pods and replace the other masters' Machines here; the manual says whether this one does. "
            "Then run these one at a time, each once every master is at the latest revision."
        )
        yield "Redeploy the control plane", [between, *(on(None, _patch(one, reason)) for one in operators)]
    yield guide.tidying([seat.name])


def _before_4_4(guide: Guide, masters: list[str], files: list[str]) -> Iterator[Section]:
    yield guide.sending(dict.fromkeys(masters, files))
    source = guide.landing if len(files) > 1 else f"{guide.landing}/{files[0]}"
    members = (
        "Each master knows its own name and address. Join the lines that these print with commas, "
        "and set that as INITIAL_CLUSTER on every master."
    )
    own = '. /run/etcd/environment && echo "etcd-member-$(hostname)=https://$ETCD_DNS_NAME:2380"'
    yield "List the members", [members, *(on(host, own) for host in masters)]
    restore = f'/usr/local/bin/etcd-snapshot-restore.sh {source} "${{INITIAL_CLUSTER:?}}"'
    yield "Restore, on every master at about the same time", [on(host, "cd /home/core", restore) for host in masters]
    yield guide.tidying(masters)


def _stop(guide: Guide) -> list[str]:
    aside = f"/var/lib/replaced-{guide.stamp}"
    return [
        f"mkdir -p {aside}",
        f"mv {_MANIFESTS}/etcd-pod.yaml {_MANIFESTS}/kube-apiserver-pod.yaml {aside}/",
        "while crictl ps -q --name '^(etcd|kube-apiserver)$' | grep -q .; do sleep 2; done",
        f"mv /var/lib/etcd/member {aside}/",
    ]


def _guard(*, off: bool) -> str:
    overrides = {"useUnsupportedUnsafeNonHANonProductionUnstableEtcd": True} if off else None
    return _patch("etcd", {"spec": {"unsupportedConfigOverrides": overrides}})


def _patch(operator: str, merge: object) -> str:
    return f"oc patch {operator}/cluster --type=merge -p {quote(json.dumps(merge))}"
