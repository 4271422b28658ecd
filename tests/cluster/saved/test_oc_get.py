"""Saved objects, as people really save them."""

import gzip
import json
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from shiftwright.cluster.saved import files as dump_files
from shiftwright.cluster.saved.objects import resource_of
from shiftwright.cluster.saved.opening import load_dump
from shiftwright.cluster.saved.snapshot_file import save_snapshot
from shiftwright.model.finding import BadInput
from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.snapshot import Unread
from tests.lab.command import in_process


def made(kind, name="a", api_version="v1", status=None, **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name} | metadata, "status": status or {}}


def node(kubelet, image="", **metadata):
    return made("Node", status={"nodeInfo": {"kubeletVersion": kubelet, "osImage": image}}, **metadata)


def listed(*items, kind="List"):
    return {"apiVersion": "v1", "items": list(items), "kind": kind}


@pytest.fixture
def load(tmp_path):
    def saved_and_loaded(content):
        text = json.dumps(content) if isinstance(content, dict) else content
        (tmp_path / "saved").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_dump(tmp_path / "saved")

    return saved_and_loaded


def test_kubectl_s_formats_give_the_server_s_objects(api, load):
    tricky = ["yes", "n", "1.10", "0755", "1e3", "null", "", "~", "2020-01-01", "12:30", "0x1f", "é\n\x1b ü", "<<"]
    annotations = {f"k{number}": text for number, text in enumerate(tricky)}
    api.create(made("Node", annotations=annotations, labels={"on": "true", "80": "80"}))
    kinds = "nodes,clusterroles,priorityclasses,services"
    expected = api.get(kinds)["items"]
    for output in ("yaml", "json"):
        cluster = load(api.kubectl("get", kinds, "-o", output).stdout)
        resources = ("nodes", "clusterroles.rbac.authorization.k8s.io", "priorityclasses.scheduling.k8s.io", "services")
        assert [obj for resource in resources for obj in cluster.all(resource)] == expected


def test_every_kind_gets_the_server_s_name_for_it(api):
    served = json.loads(api.kubectl("api-resources", "--verbs=list", "-o", "json").stdout)["resources"]
    for each in (each for each in served if each["kind"] != "Event"):
        group = each.get("group", "")
        assert resource_of(f"{group}/v1".lstrip("/"), each["kind"]) == f"{each['name']}.{group}".rstrip(".")
    assert resource_of("v1", "SecurityContextConstraints") == "securitycontextconstraints.security.openshift.io"
    assert resource_of("config.openshift.io/v1", "Proxy") == "proxies.config.openshift.io"


ONE, TWO = made("Node", "one", annotations={"note": "é"}), made("Node", "two")
YAML = yaml.safe_dump(listed(ONE, TWO), allow_unicode=True)
FORMS = {
    "documents": "# saved\n---\n" + yaml.safe_dump_all([ONE, None, TWO]),
    "appended yaml": yaml.safe_dump(listed(ONE)) + yaml.safe_dump(TWO),
    "appended json": json.dumps(ONE, indent="\t") + "\n" + json.dumps(listed(TWO)),
    "json documents": json.dumps(ONE) + "\n---\n" + json.dumps(TWO),
    "json array": json.dumps([ONE, TWO]),
    "typed list": listed(*({"metadata": obj["metadata"], "status": {}} for obj in (ONE, TWO)), kind="NodeList"),
    "after a warning": "Warning: v1 ComponentStatus is deprecated in v1.19+\n" + YAML,
    "pasted": f"```yaml\n{YAML}```\n",
    "bom and crlf": YAML.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": YAML.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no bom": YAML.encode("utf-16-le"),
    "code page": YAML.encode("cp1252"),
}


@pytest.mark.parametrize("form", FORMS)
def test_ways_of_saving(load, form):
    assert load(FORMS[form]).all("nodes") == [ONE, TWO]


def test_a_folder_with_other_files_and_an_older_copy(tmp_path):
    (tmp_path / "saved/deeper").mkdir(parents=True)
    files = {
        "a.YML": yaml.safe_dump(made("Node", resourceVersion="10")),
        "deeper/a.json": json.dumps(made("Node", resourceVersion="9")),
        "deeper/namespaces": yaml.safe_dump(made("Namespace")),
        "empty.yaml": "",
        "notes.txt": "[what I tried",
        "values.yaml": "replicas: 2",
    }
    for name, text in files.items():
        (tmp_path / "saved" / name).write_text(text)
    cluster = load_dump(tmp_path / "saved")
    assert cluster.one("nodes/a")["metadata"]["resourceVersion"] == "10"
    assert cluster.get("namespaces/a")


ON_TOP = [
    "[root@bastion ~]# oc get nodes -o yaml",
    "ops@bastion:~/case$ oc get nodes -o yaml",
    "(venv) [ops@bastion ~]$ cat nodes.yaml",
    "\x1b]0;ops@bastion: ~\a\x1b[01;32mops@bastion\x1b[00m:~$ cat nodes.yaml",
    "$ kubectl get nodes -o yaml",
    "sh-5.1# oc get nodes -o yaml",
    "➜  case git:(main) oc get nodes -o yaml",
    "PS C:\\Users\\ops> oc get nodes -o yaml",
    "PS C:\\Users\\Jo Doe> ",
    "C:\\Users\\ops>",
    "ops@laptop MINGW64 ~",
    'Script started on 2024-10-24 14:00:00+00:00 [TERM="xterm"]',
    "exit",
    "Connection to master-0 closed.",
    "=~=~=~=~=~= PuTTY log 2024.10.24 14:00:00 =~=~=~=~=~=",
    "==> nodes.yaml <==",
    "---------- nodes ----------",
    "No resources found in shop namespace.",
    "Warning: apps.openshift.io/v1 DeploymentConfig is deprecated in v4.14+, unavailable in v4.10000+",
    "Warning: metadata.name: this is used in the Pod's hostname",
    "I1024 14:43:32.750360   41 request.go:697] Waited for 1.1s due to client-side throttling, request: GET",
]


@pytest.mark.parametrize("name", ["nodes.txt", "nodes.yaml", ""])
@pytest.mark.parametrize("line", ON_TOP)
def test_a_terminal_s_lines_are_passed_over(tmp_path, line, name):
    for text in (YAML, json.dumps(listed(ONE, TWO), indent=4) + "\n"):
        (file := tmp_path / (name or "alone")).write_text(f"{line}\n{text}{line}\n{text}[root@bastion ~]# ", "utf-8")
        assert load_dump(tmp_path if name else file).all("nodes") == [ONE, TWO]


def test_a_prompt_inside_a_value_stays(load):
    obj = made("Node", annotations={"how": "$ oc get nodes\nWarning: x\n[root@a ~]# oc whoami\n"})
    for text in (yaml.safe_dump(obj), yaml.safe_dump(obj, default_style="|"), json.dumps(obj), json.dumps([obj])):
        assert load(text).all("nodes") == [obj]


@pytest.mark.parametrize("name", ["nodes.yaml.gz", "nodes.out.gz", "nodes.gz"])
def test_a_gzipped_file_in_a_folder(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(YAML.encode()))
    assert load_dump(tmp_path).all("nodes") == [ONE, TWO]
    (tmp_path / name).write_bytes(gzip.compress(YAML.encode())[:-20])
    with pytest.raises(BadInput, match="damaged or cut short"):
        load_dump(tmp_path)


def test_a_gzipped_file_counts_with_its_unpacked_size(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / f"{name}.yaml.gz").write_bytes(gzip.compress(YAML.encode() + b"#" * 6000))
    monkeypatch.setattr(dump_files, "MAX_BYTES", 10_000)
    with pytest.raises(BadInput, match="larger than"):
        load_dump(tmp_path)


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "archive"])
@pytest.mark.parametrize("subject", [(), ("machines",), ("daemonset", "a/b")])
def test_skipped_files_are_named(tmp_path, capsys, subject, packed):
    (folder := tmp_path / "saved").mkdir()
    skipped = {"table.txt": "NAME STATUS\na NotReady\n", "values.yaml": "replicas: 2", "more.tar.gz": "", "a.log": YAML}
    for name, text in (skipped | {"nodes.yaml": YAML, ".hidden": ""}).items():
        (folder / name).write_text(text, "utf-8")
    path = shutil.make_archive(tmp_path / "case", "gztar", folder) if packed else folder
    answer = in_process(capsys, "diagnose", *subject, "--from", path)[1]
    (told,) = [one["summary"] for one in answer["findings"] if one["id"] == "file-skipped"]
    assert told.startswith("Skipped 4 files") and all(name in told for name in skipped)


def test_absent_is_not_empty(load):
    cluster = load(listed(node("v1.34.3"), listed(kind="PodList"), listed()))
    assert cluster.all("pods") == [] and cluster.get("nodes/b") is None and not cluster.live
    assert cluster.serves("nodes") and not cluster.serves("machines.machine.openshift.io")
    assert cluster.get("schedulers.config.openshift.io/cluster") is None
    with pytest.raises(Unread):
        cluster.all("resourcequotas")
    with pytest.raises(Unread):
        load(node("v1.33.5+a1b2c3d")).get("schedulers.config.openshift.io/cluster")
    with pytest.raises(Unread, match="do not show"):
        _ = load(made("Pod")).platform


def test_other_names_for_the_same_things(load):
    event = made("Event", api_version="events.k8s.io/v1") | {"note": "no room", "regarding": {"name": "agent"}}
    cluster = load(listed(made("DaemonSet", api_version="extensions/v1beta1"), made("Project"), event))
    assert cluster.get("daemonsets.apps/a") and cluster.get("namespaces/a")
    assert cluster.one("events/a")["message"] == "no room"
    assert cluster.one("events/a")["involvedObject"] == {"name": "agent"}


def test_now_is_the_newest_thing_that_happened(load):
    cluster = load(
        "apiVersion: v1\nkind: Node\n"
        "metadata: {name: a, creationTimestamp: 2020-01-01T00:00:00Z, deletionTimestamp: 2030-01-01T00:00:00Z}\n"
        "status: {conditions: [{lastHeartbeatTime: 2021-01-01T00:00:00Z}]}"
    )
    assert cluster.now == datetime(2021, 1, 1, tzinfo=UTC)
    assert cluster.one("nodes/a")["metadata"]["creationTimestamp"] == "2020-01-01T00:00:00Z"


PROJECT = made("Namespace", annotations={"openshift.io/sa.scc.uid-range": "1000/10"})
BY_HAND = made("Namespace", annotations={"openshift.io/node-selector": ""}, labels={"openshift-infra": "apiserver"})
RHDE = {"node.openshift.io/os_id": "rhel", "node.kubernetes.io/instance-type": "rhde"}
MICROSHIFT = made("ConfigMap", "microshift-version", namespace="kube-public") | {"data": {"version": "4.20.1"}}
UPDATING = {"history": [{"state": "Partial", "version": "4.20.3"}, {"state": "Completed", "version": "4.20.2"}]}


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([BY_HAND, node("v1.34.3")], (Flavour.KUBERNETES, "v1.34.3")),
        ([node("v1.30.2+k3s1")], (Flavour.KUBERNETES, "v1.30.2+k3s1")),
        ([node("v1.6.1+5115d708d7")], (Flavour.OPENSHIFT3, "v1.6.1+5115d708d7", "3.6")),
        ([PROJECT, made("DaemonSet", api_version="extensions/v1beta1")], (Flavour.OPENSHIFT3,)),
        ([PROJECT, node("v1.33.5")], (Flavour.OPENSHIFT4, "v1.33.5")),
        ([PROJECT, node("v1.33.5", labels=RHDE)], (Flavour.MICROSHIFT, "v1.33.5")),
        ([PROJECT, MICROSHIFT], (Flavour.MICROSHIFT, None, "4.20.1")),
        ([PROJECT, made("ConfigMap", "microshift-version", namespace="shop")], (Flavour.OPENSHIFT4,)),
        ([node("", "Red Hat Enterprise Linux CoreOS 9.6")], (Flavour.OPENSHIFT4,)),
        ([node("", annotations={"machineconfiguration.openshift.io/state": "Done"})], (Flavour.OPENSHIFT4,)),
        ([made("ClusterVersion", "version", "config.openshift.io/v1", UPDATING)], (Flavour.OPENSHIFT4, None, "4.20.2")),
    ],
)
def test_the_flavour_comes_from_evidence(load, objects, expected):
    assert load(listed(*objects)).platform == Platform(*expected)


def test_microshift_has_sccs_but_no_operators(load):
    cluster = load(MICROSHIFT)
    assert cluster.all("clusteroperators.config.openshift.io") == []
    with pytest.raises(Unread):
        cluster.all("securitycontextconstraints.security.openshift.io")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
BROKEN = {
    "holds no Kubernetes objects": "NAME STATUS\nmaster-0 Ready\n",
    "saved is not valid YAML or JSON: line 3": "kind: Node\nmetadata:\n\tname: a\n",
    "line 2: Expecting value": '{"items":\n[',
    "cut short": YAML[: YAML.index("kind: List")],
    "first page": listed(ONE) | {"metadata": {"continue": "x"}},
    "line 1, item 2: the object has no metadata.name": listed(ONE, {"apiVersion": "v1", "kind": "Node"}),
    "is not a kind": made("Node."),
    "in quotes": made("Node", labels={"infra": True}),
    "taints is not a list": made("Node") | {"spec": {"taints": "none"}},
    "is an archive that is damaged": gzip.compress(YAML.encode())[:-20],
    "is not text": bytes(64),
    "within a pipe, a folder or another archive": gzip.compress(gzip.compress(YAML.encode())),
    "compressed with 7-Zip": b"7z\xbc\xaf\x27\x1c",
    "compressed with RAR": b"Rar!\x1a\x07",
    "a snapshot and more after it": '{"shiftwright_snapshot": 1}\n' * 2,
    "aliases repeat": LAUGHS,
    "an alias": "a: &a [*a]",
    "nested": "[" * 100_000,
}


@pytest.mark.parametrize("why", BROKEN)
def test_what_cannot_be_read_is_explained(load, why):
    with pytest.raises(BadInput, match=why):
        load(BROKEN[why])


JSON = json.dumps(listed(ONE, TWO), indent="\t") + "\n"
FORBIDDEN = 'Error from server (Forbidden): pods is forbidden: User "ops" cannot list resource "pods"\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "It is empty"),
        (FORBIDDEN + YAML, "Line 1 is an error from oc"),
        (JSON + FORBIDDEN, "is an error from oc"),
        ("error: You must be logged in to the server (Unauthorized)\n", "Line 1 is an error from oc"),
        ({"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure"}, "is an error from oc"),
        ("$ oc get nodes\nNAME   STATUS\none    Ready\n", "Line 2 begins a table"),
        ("Name:     one\nLabels:   a=b\n          c: d\n", "oc describe"),
        ("<!DOCTYPE html>\n<title>Log in</title>", "web page"),
        ("{\\rtf1\\ansi kind: Node}", "rich text"),
        (bytes(range(1, 256)), "split archive"),
        (YAML.encode() + YAML.encode("utf-16-le"), "another encoding"),
        (YAML + JSON, "JSON and YAML are joined"),
        (JSON + YAML, "JSON and YAML are joined"),
        (YAML.replace("items:\n", "items:\n--More--\n"), "Line 3 is not part of an object"),
        (YAML.replace("  ", "\xa0\xa0"), "no-break spaces"),
        (JSON[: JSON.index("two")], "cut short"),
        (YAML[: YAML.index("status") + 3], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_a_file_is_instead_is_named(load, content, cause):
    with pytest.raises(BadInput) as refused:
        load(content)
    assert cause in refused.value.finding.evidence[0]


def test_an_archive_in_an_archive_has_to_be_unpacked(tmp_path):
    (folder := tmp_path / "case").mkdir()
    (folder / "gather.tar.gz").write_bytes(b"")
    with pytest.raises(BadInput) as refused:
        load_dump(Path(shutil.make_archive(folder, "zip", folder)))
    assert "gather.tar.gz" in refused.value.finding.evidence[0] and "unpack case.zip" in refused.value.finding.fix


def test_a_snapshot_that_was_renamed_to_be_attached(load, tmp_path):
    (folder := tmp_path / "case").mkdir()
    (cluster := load(YAML)).all("nodes")
    save_snapshot(cluster, folder / "snapshot.txt")
    assert load_dump(folder).get("nodes/two")


def test_a_missing_or_oversized_file(load, tmp_path, monkeypatch):
    with pytest.raises(BadInput, match="No such file"):
        load_dump(tmp_path / "absent")
    monkeypatch.setattr(dump_files, "MAX_BYTES", 10)
    with pytest.raises(BadInput, match="larger than"):
        load(YAML)


KEYS = st.sampled_from(["apiVersion", "kind", "items", "metadata", "name", "labels", "status", "history", "nodeInfo"])
LEAVES = st.sampled_from(
    [None, 1, True, "", "v1", "List", "Node", "Project", "ClusterVersion", "config.openshift.io/v1"]
)
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12)


@given(st.dictionaries(KEYS, VALUES, max_size=3), st.integers(0, len(YAML)), st.binary(max_size=4))
def test_anything_gives_a_snapshot_or_bad_input(tmp_path_factory, fields, at, noise):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    for content in (json.dumps(ONE | fields).encode(), YAML[:at].encode() + noise + YAML[at:].encode()):
        path.write_bytes(content)
        with suppress(BadInput):
            assert load_dump(path).now.tzinfo
