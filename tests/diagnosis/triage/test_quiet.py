"""What is normal raises no alarm, and its broken look-alike does."""

import base64
import json
import warnings
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from shiftwright.cluster.slim.lists import TlsSecret, certificate_of
from shiftwright.cluster.slim.pods import PodParts, slim_pod
from tests.builders import APART, ago, alarms, node, operator, pod, replica, running, said, unschedulable
from tests.diagnosis.triage.test_causes import found

KEY = ec.generate_private_key(ec.SECP256R1())
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
CSR_SIGNER = "kube-csr-signer_@1700000000"


def secret(name, life, left, *, issuer=None, owner=None, annotations=None):
    """As the live reader keeps it."""
    ends = datetime.now(UTC) + left
    with warnings.catch_warnings(action="ignore"):
        subject, signer = (
            x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, one, _validate=False)]) for one in (name, issuer or name)
        )
    signed = x509.CertificateBuilder(signer, subject, KEY.public_key(), 1, ends - life, ends).sign(KEY, hashes.SHA256())
    owners = [{"kind": owner, "name": "owner"}] if owner else None
    metadata = {"name": "tls", "namespace": "openshift-any", "ownerReferences": owners, "annotations": annotations}
    data = {"tls.crt": base64.b64encode(signed.public_bytes(serialization.Encoding.PEM)).decode()}
    kept = certificate_of(msgspec.json.decode(json.dumps({"metadata": metadata, "data": data}), type=TlsSecret))
    return kept | {"kind": "Secret"}


@pytest.mark.parametrize(
    ("name", "life", "normal", "overdue", "marks"),
    [
        (CSR_SIGNER, 30 * DAY, 16 * DAY, 2 * DAY, {"issuer": "kubelet-signer"}),
        ("client", 30 * DAY, 16 * DAY, 2 * DAY, {"issuer": "openshift-some-operator_client-signer@1700000000"}),
        ("client", 30 * DAY, 7 * DAY, DAY, {"annotations": {"auth.openshift.io/certificate-issuer": "x"}}),
        ("profiler", HOUR, HOUR * 0.75, -HOUR, {"owner": "ClusterVersion"}),
        ("profiler", DAY, HOUR / 6, -HOUR, {"owner": "ClusterVersion"}),
        ("packageserver", 730 * DAY, 2 * DAY, HOUR, {"owner": "ClusterServiceVersion"}),
    ],
)
def test_a_rotated_certificate_is_told_only_when_its_renewal_is_overdue(name, life, normal, overdue, marks):
    assert found(node("a"), secret(name, life, normal, **marks)) == []
    (finding,) = found(node("a"), secret(name, life, overdue, **marks))
    assert finding["severity"] == "warning" and "Leave the Secret" in finding["fix"]


def test_a_short_life_keeps_a_certificate_quiet_but_does_not_show_that_anything_renews_it():
    assert found(node("a"), secret("apps.example", 7 * DAY, 2 * DAY)) == []
    (finding,) = found(node("a"), secret("apps.example", 7 * DAY, -HOUR))
    assert finding["fix"].startswith("Have it issued again")


@pytest.mark.parametrize(
    ("life", "issuer"), [(30 * DAY, None), (90 * DAY, "R11"), (730 * DAY, "ingress-operator@1700000000")]
)
def test_a_certificate_that_a_person_renews_gets_a_month_in_any_namespace(life, issuer):
    (finding,) = found(node("a"), secret("apps.example", life, 25 * DAY, issuer=issuer))
    assert finding["id"] == "certificate-expiring" and "delete" not in finding["fix"]


@pytest.mark.filterwarnings("error")
def test_a_name_of_over_64_characters_is_read_without_a_python_warning():
    (finding,) = found(node("a"), secret("n" * 78, 365 * DAY, DAY))
    assert "n" * 78 in finding["evidence"][0]


def rollout(*, grace_ends=-30, waited=10, pending=1, old_of="web", **wishes):
    """Two replicas that keep apart on two nodes. Times are seconds ago."""
    old = replica(old_of, "old", "0", running(), nodeName="a", affinity=APART)
    if grace_ends is not None:
        old["metadata"]["deletionTimestamp"] = ago(seconds=grace_ends)
    new = [replica("web", "new", f"p{n}", unschedulable(), affinity=APART, **wishes) for n in range(pending)]
    for one in new:
        one["metadata"]["creationTimestamp"] = ago(seconds=waited)
    return [old, replica("web", "new", "0", running(), nodeName="b", affinity=APART), *new]


def outlined(whole):
    return slim_pod(msgspec.json.decode(json.dumps(whole), type=PodParts)) | {"kind": "Pod"}


@pytest.mark.parametrize("read", [dict, outlined])
@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({}, []),
        ({"grace_ends": -1800, "waited": 1800}, [("rollout-waiting", "warning")]),
        ({"grace_ends": 900}, [("pod-affinity", "error"), ("pod-terminating", "warning")]),
        ({"grace_ends": None}, [("pod-affinity", "error")]),
        ({"pending": 3}, [("pod-affinity", "error")]),
        ({"old_of": "other"}, [("pod-affinity", "error")]),
        ({"nodeSelector": {"kubernetes.io/hostname": "b"}}, [("pod-affinity", "error")]),
    ],
)
def test_a_rolling_update_may_wait_for_its_own_terminating_pod(read, state, expected):
    assert alarms(found(node("a"), node("b"), *map(read, rollout(**state)))) == expected


def test_a_terminating_pod_on_a_lost_node_frees_nothing():
    findings = found(node("a", ready=False), node("b"), *rollout())
    assert "rollout-waiting" not in str(findings) and "Pending" in str(findings)


def guard(status):
    made = pod("etcd-guard-a", status, namespace="openshift-etcd", nodeName="a")
    made["metadata"]["labels"] = {"app": "guard"}
    return made


def test_guards_failed_installers_and_a_cordon_are_quiet():
    ended = {"name": "main", "ready": False, "state": {"terminated": {"exitCode": 1, "reason": "Error"}}}
    failed = {"phase": "Failed", "conditions": [said("Ready", False)], "containerStatuses": [ended]}
    installer = pod("installer-5-a", failed, namespace="openshift-etcd", nodeName="a")
    pruner = pod("revision-pruner-5-a", failed | {"phase": "Succeeded"}, namespace="openshift-etcd", nodeName="a")
    pool = {"kind": "MachineConfigPool", "metadata": {"name": "worker"}, "spec": {}}
    pool["status"] = {"conditions": [said("Updating", True)], "machineCount": 1, "unavailableMachineCount": 1}
    cordoned = node("b") | {"spec": {"unschedulable": True}}
    assert found(node("a"), cordoned, pool, guard(running()), installer, pruner) == []


def test_an_unready_guard_points_at_its_static_pod():
    (finding,) = found(node("a"), guard(running() | {"conditions": [said("Ready", False)]}))
    assert "static pod" in finding["fix"] and "spec.nodeName=a" in finding["fix"]


@pytest.mark.parametrize(
    ("reason", "seconds", "expected"),
    [
        ("Error", 120, [("operator-retrying", "error")]),
        ("NodeCADaemonUnavailable::Error", 120, [("operator-retrying", "error")]),
        ("Error", 2, [("operator-retrying", "warning")]),
        ("DeploymentNotCompleted", 120, []),
        ("NodeCADaemonUnavailable::Ready", 120, []),
        ("OAuthServerDeployment_PodsUpdating", 120, []),
    ],
)
def test_an_error_under_progressing_is_told_and_progress_is_not(reason, seconds, expected):
    progress = said("Progressing", True, "its own words", reason) | {"lastTransitionTime": ago(seconds=seconds)}
    findings = found(node("a"), operator("image-registry", said("Available", True), progress))
    assert alarms(findings) == expected and all("its own words" in one["summary"] for one in findings)
