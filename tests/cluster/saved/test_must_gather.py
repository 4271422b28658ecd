"""Must-gathers and Insights archives, in the layouts that oc and the Insights Operator give them."""

import base64
import json
import shutil
from datetime import UTC, datetime

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Unread
from tests.lab.command import ids, in_process, shiftwright
from tests.lab.real_data import real_cluster

WORKLOADS = {"pods": ("v1", "Pod"), "events": ("v1", "Event"), "daemonsets.apps": ("apps/v1", "DaemonSet")}


def thing(api_version, kind, name, namespace=None, **rest):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **rest}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def inspect(root, namespace):
    write(root / f"namespaces/{namespace}/{namespace}.yaml", thing("v1", "Namespace", namespace))
    for resource, (version, kind) in WORKLOADS.items():
        plural, _, group = resource.partition(".")
        items = [thing(version, kind, "one", namespace, spec={})]
        listed = {"apiVersion": version, "kind": f"{kind}List", "items": items}
        write(root / f"namespaces/{namespace}/{group or 'core'}/{plural}.yaml", listed)


@pytest.fixture
def gather(tmp_path):
    inspect(tmp_path, "openshift-dns")
    inspect(tmp_path, "openshift-machine-api")
    group = thing("operators.coreos.com/v1", "OperatorGroup", "global-operators", "openshift-operators")
    write(tmp_path / "namespaces/openshift-operators/operators.coreos.com/operatorgroups/global-operators.yaml", group)
    machine = thing("machine.openshift.io/v1beta1", "Machine", "m", "openshift-machine-api")
    write(tmp_path / "namespaces/openshift-machine-api/machine.openshift.io/machines/m.yaml", machine)
    return tmp_path


def test_two_must_gathers_are_not_merged_but_a_plug_ins_folder_is(tmp_path):
    def main_folder(root):
        write(root / "cluster-scoped-resources/core/nodes/a.yaml", thing("v1", "Node", "a"))
        for kind in ("ClusterOperator", "ClusterVersion"):
            path = root / f"cluster-scoped-resources/config.openshift.io/{kind.lower()}s/one.yaml"
            write(path, thing("config.openshift.io/v1", kind, "one"))

    main_folder(tmp_path / "monday/main")
    inspect(tmp_path / "monday/storage", "openshift-storage")
    write(tmp_path / "monday/storage/cluster-scoped-resources/core/nodes/a.yaml", thing("v1", "Node", "a"))
    assert len(load_dump(tmp_path).all("openshift-storage/pods/*")) == 1
    main_folder(tmp_path / "tuesday/main")
    with pytest.raises(BadInput, match=r"2 must-gathers.*monday/main, tuesday/main"):
        load_dump(tmp_path)


@pytest.mark.parametrize("resource", WORKLOADS)
def test_a_folder_with_only_olm_objects_leaves_the_rest_known(gather, resource):
    cluster = load_dump(gather)
    assert len(cluster.all(resource)) == 2
    with pytest.raises(Unread):
        cluster.all(f"openshift-operators/{resource}/*")


def test_machines_need_no_file_in_every_namespace(gather):
    assert [*map(name_of, load_dump(gather).all("machines.machine.openshift.io"))] == ["m"]


def test_a_list_that_an_inspected_namespace_lacks_is_unknown_and_named(gather):
    (gather / "namespaces/openshift-dns/core/events.yaml").unlink()
    with pytest.raises(Unread) as unread:
        load_dump(gather).all("events")
    assert unread.value.finding.fix.endswith("oc adm inspect ns/openshift-dns")


def test_events_of_one_reason_leave_the_others_readable_and_show_damage(gather):
    reasons = ["Pulled", "Pulled", "FailedCreate", "Pulled", "Pulled"]
    items = [thing("v1", "Event", f"e{n}", "openshift-dns", reason=reason) for n, reason in enumerate(reasons)]
    text = yaml.safe_dump({"apiVersion": "v1", "items": items, "kind": "EventList"})
    write(path := gather / "namespaces/openshift-dns/core/events.yaml", text)
    cluster, refused = load_dump(gather), Address("events", fields="reason=FailedCreate")
    assert cluster.all(refused) == [items[2]] and cluster.all("openshift-dns/events/*") == items
    for damaged, why in ((text.removesuffix("kind: EventList\n"), "cut short"), (text.replace("e2", "''"), "item 3")):
        write(path, damaged)
        with pytest.raises(Unread, match=why):
            load_dump(gather).all(refused)


def test_an_empty_file_is_not_an_empty_list(gather):
    write(gather / "namespaces/openshift-dns/core/pods.yaml", "")
    cluster = load_dump(gather)
    assert cluster.all("openshift-machine-api/pods/*")
    with pytest.raises(Unread, match="is empty"):
        cluster.all("pods")


def test_objects_saved_beside_a_must_gather_are_named_as_skipped(tmp_path):
    inspect(tmp_path / "image", "openshift-dns")
    write(tmp_path / "timestamp", "2024-10-24 14:43:32.75 +0000 UTC m=+0.3\n")
    write(tmp_path / "image/etcd_info/member_list.json", {})
    write(tmp_path / "shop.yaml", thing("v1", "Pod", "web", "shop"))
    assert load_dump(tmp_path).skipped == ["shop.yaml"]


def test_a_snapshot_of_a_must_gather_says_what_that_left_out(gather, capsys):
    in_process(capsys, "diagnose", "--from", gather, "--save", gather / "snapshot.json")
    assert load_dump(gather / "snapshot.json").left_out == ("any namespace but the 2 gathered",)


def node(name, ready="True"):
    condition = {"type": "Ready", "status": ready, "lastHeartbeatTime": "2024-10-24T14:00:00Z"}
    metadata = {"name": name, "labels": {"node.openshift.io/os_id": "rhcos"}}
    return {"metadata": metadata, "spec": {}, "status": {"conditions": [condition]}}


def test_hosts_of_a_must_gather_are_not_blamed_on_permissions(gather, capsys):
    for name, ready in (("up", "True"), ("down", "Unknown")):
        path = gather / f"cluster-scoped-resources/core/nodes/{name}.yaml"
        write(path, {"apiVersion": "v1", "kind": "Node"} | node(name, ready))
    answer = in_process(capsys, "diagnose", "hosts", "--from", gather)[1]
    assert [one["id"] for one in answer["findings"]] == ["node-not-ready", "not-collected"]
    assert "nodes/proxy" not in str(answer) and "serves no log" not in str(answer)


@pytest.mark.filterwarnings("ignore:Attribute's length")
def test_a_certificate_with_a_long_name_prints_no_warning(tmp_path, monkeypatch):
    key, day = Ed25519PrivateKey.generate(), datetime(2024, 1, 1, tzinfo=UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "a" * 71, _validate=False)])
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, day, day).sign(key, None)
    data = {"tls.crt": base64.b64encode(made.public_bytes(serialization.Encoding.PEM)).decode()}
    write(tmp_path / "secret.json", thing("v1", "Secret", "tls", "shop", type="kubernetes.io/tls", data=data))
    monkeypatch.delenv("PYTHONWARNINGS", raising=False)
    done = shiftwright("diagnose", "--from", tmp_path)
    assert "a" * 71 in done.stdout and not done.stderr


def report(archive, **errors):
    reports = [{"name": f"clusterconfig/{name}", "errors": said, "panic": None} for name, said in errors.items()]
    write(archive / "insights-operator/gathers.json", {"status_reports": reports})


@pytest.fixture
def insights(tmp_path):
    root = tmp_path / "insights"
    write(root / "config/id", "0f3a")
    write(root / "config/version.json", {"metadata": {"name": "version"}, "status": {"desired": {"version": "4.16.9"}}})
    write(root / "config/node/up.json", node("up"))
    write(root / "config/node/down.example.json", node("down.example", "Unknown"))
    write(root / "config/clusteroperator/operator.openshift.io/etcd/cluster.json", {"name": "cluster", "spec": {}})
    write(root / "config/certificatesigningrequests/csr-1.json", {"TypeMeta": {}, "ObjectMeta": {"name": "csr-1"}})
    crashing = {"name": "dns", "restartCount": 9, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    pod = {
        "metadata": {"name": "dns-1", "namespace": "openshift-dns"},
        "spec": {"nodeName": "up", "containers": [{"name": "dns"}]},
        "status": {"phase": "Running", "containerStatuses": [crashing]},
    }
    write(root / "config/pod/openshift-dns/dns-1.json", pod)
    event = {"namespace": "openshift-dns", "lastTimestamp": "2024-10-24T14:01:00Z", "reason": "BackOff"}
    write(root / "events/openshift-dns.json", {"items": [event, event]})
    role = thing("rbac.authorization.k8s.io/v1", "ClusterRole", "admin")
    write(root / "cluster-scoped-resources/rbac.authorization.k8s.io/clusterroles/admin.json", role)
    return root


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "archive"])
def test_an_insights_archive_opens(insights, capsys, packed):
    path = shutil.make_archive(insights, "gztar", insights) if packed else insights
    code, answer = in_process(capsys, "diagnose", "--from", path)
    assert (code, ids(answer, "error")) == (1, {"node-not-ready", "crash-loop"})
    assert ids(answer, "unknown") == {"not-collected"}


def test_the_pods_and_events_of_an_insights_archive_are_not_all(insights):
    cluster = load_dump(insights)
    assert str(cluster.platform) == "OpenShift 4.16.9" and len(cluster.collected("events")) == 2
    for address in ("pods", "openshift-dns/pods/*", "events", "certificatesigningrequests.certificates.k8s.io"):
        with pytest.raises(Unread):
            cluster.all(address)


def test_the_gatherers_reports_tell_none_from_unknown(insights):
    report(insights, machines=None, nodes=["record config/node/c.json(size=9) exceeds the archive size limit"])
    cluster = load_dump(insights)
    assert cluster.all("machines.machine.openshift.io") == []
    with pytest.raises(Unread, match="size limit"):
        cluster.all("nodes")
    with pytest.raises(Unread):
        cluster.all("machinesets.machine.openshift.io")


@pytest.mark.parametrize("content", ["", '{"metadata": {"na', "[]", '{"spec": {}}'])
def test_a_damaged_file_of_an_insights_archive_makes_its_kind_unknown(insights, content):
    write(insights / "config/node/up.json", content)
    cluster = load_dump(insights)
    assert cluster.all("clusterversions.config.openshift.io")
    with pytest.raises(Unread, match=r"up\.json"):
        cluster.all("nodes")


def test_two_insights_archives_are_not_mixed(insights, tmp_path):
    shutil.copytree(insights, tmp_path / "later")
    with pytest.raises(BadInput, match="2 Insights archives"):
        load_dump(tmp_path)


def test_a_must_gather_wins_over_an_insights_archive_inside_it(gather, insights):
    assert len(load_dump(gather).all("pods")) == 2


@pytest.mark.parametrize(
    ("name", "expected"),
    [("healthy-4.18-gcp", [6, 6, 314]), ("healthy-4.8-aws", [6, 6, 239]), ("healthy-4.9-metal", [6, 0, 235])],
)
def test_a_real_must_gather_opens_whole(name, expected):
    cluster = load_dump(real_cluster(name))
    counts = [len(cluster.all(resource)) for resource in ("nodes", "machines.machine.openshift.io", "pods")]
    assert counts == expected and cluster.all("daemonsets.apps") and not cluster.skipped


def test_the_insights_operator_s_own_sample_opens(capsys):
    answer = in_process(capsys, "diagnose", "--from", real_cluster("insights-sample"))[1]
    assert "ClusterOperator ingress is degraded" in str(answer)
