"""The same requests go to the practice API and to a real kube-apiserver, and must have the same outcome."""

import base64
import http.client
import json
import secrets
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
import yaml

from shiftwright.demo.credentials import node_request
from shiftwright.demo.practice import practising
from tests.lab.control_plane import ControlPlane, eventually
from tests.lab.openshift import define, definition

MERGE = "application/merge-patch+json"
SCALE = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
CONTAINERS = [{"name": "main", "image": "images.example/main"}]


class Client:
    def __init__(self, kubeconfig):
        config = yaml.safe_load(kubeconfig.read_text("utf-8"))
        cluster = config["clusters"][0]["cluster"]
        self.token, self.address = config["users"][0]["user"]["token"], urlsplit(cluster["server"]).netloc
        if path := cluster.get("certificate-authority"):
            authority = Path(path).read_text("utf-8")
        else:
            authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        self.tls = ssl.create_default_context(cadata=authority)
        self.tls.verify_flags |= ssl.VERIFY_X509_STRICT

    def raw(self, method, path, body=None, content_type="application/json", token=None, **query):
        headers = {"Authorization": f"Bearer {token or self.token}", "Content-Type": content_type}
        with closing(http.client.HTTPSConnection(self.address, context=self.tls)) as connection:
            connection.request(method, f"{path}?{urlencode(query)}", body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def ok(self, *request, **options):
        status, text = self.raw(*request, **options)
        assert status in (200, 201), text
        return json.loads(text)

    def refused(self, *request, **options):
        status, text = self.raw(*request, **options)
        return status, json.loads(text).get("reason")

    def watch(self, path, **query):
        _, text = self.raw("GET", path, watch="true", timeoutSeconds=1, **query)
        return [json.loads(line) for line in text.splitlines()]


@pytest.fixture(scope="module", params=["practice", pytest.param("real", marks=pytest.mark.slow)])
def client(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "practice":
        with practising(folder, 4, 0.05) as practice:
            yield Client(practice.kubeconfig)
        return
    with ControlPlane(folder) as plane:
        served = {"version": "v1beta1", "namespaced": True, "subresources": {"status": {}, "scale": SCALE}}
        define(plane, definition("machinesets.machine.openshift.io", "MachineSet", **served))
        yield Client(plane.kubeconfig("admin"))


@pytest.fixture
def namespace(client):
    name = client.ok("POST", "/api/v1/namespaces", {"metadata": {"generateName": "contract-"}})["metadata"]["name"]
    eventually(lambda: client.raw("GET", f"/api/v1/namespaces/{name}/serviceaccounts/default")[0] == 200)
    return name


@pytest.fixture
def maps(namespace):
    return f"/api/v1/namespaces/{namespace}/configmaps"


@pytest.fixture
def machine_set(client, namespace):
    path = f"/apis/machine.openshift.io/v1beta1/namespaces/{namespace}/machinesets"
    spec = {"replicas": 0, "template": {"spec": {"taints": [{"key": "a", "effect": "NoSchedule"}]}}}
    kind = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet"}
    client.ok("POST", path, kind | {"metadata": {"name": "one"}, "spec": spec, "status": {"replicas": 7}})
    return f"{path}/one"


def config_map(name, data=None, **metadata):
    return {"metadata": {"name": name, "labels": {"suite": "contract"}} | metadata, "data": data or {"a": "1"}}


def names(listing):
    return [item["metadata"]["name"] for item in listing["items"]]


def test_a_wrong_token_is_unauthorized(client):
    assert client.refused("GET", "/api/v1/pods", token=secrets.token_hex()) == (401, "Unauthorized")


def test_what_is_not_there_is_not_found(client, maps):
    assert client.refused("GET", f"{maps}/none") == (404, "NotFound")
    assert client.refused("GET", "/api/v1/widgets") == (404, "NotFound")
    assert client.refused("PATCH", f"{maps}/none", {"data": {}}, MERGE) == (404, "NotFound")
    assert client.refused("POST", "/api/v1/namespaces/none/configmaps", config_map("a")) == (404, "NotFound")


def test_discovery_names_kinds_scopes_and_subresources(client):
    served = {row["name"]: row for row in client.ok("GET", "/apis/apps/v1")["resources"]}
    assert [served["daemonsets"][key] for key in ("kind", "namespaced", "shortNames")] == ["DaemonSet", True, ["ds"]]
    assert served["deployments/scale"]["kind"] == "Scale"
    apps = next(group for group in client.ok("GET", "/apis")["groups"] if group["name"] == "apps")
    assert apps["preferredVersion"] == {"groupVersion": "apps/v1", "version": "v1"}


def test_create(client, maps):
    assert client.raw("POST", maps, config_map("a"))[0] == 201
    assert client.refused("POST", maps, config_map("a")) == (409, "AlreadyExists")
    assert client.refused("POST", maps, config_map("Not_A_Name")) == (422, "Invalid")
    assert client.refused("POST", maps, config_map("b", namespace="default")) == (400, "BadRequest")
    made = client.ok("POST", maps, {"metadata": {"generateName": "g" * 70}})["metadata"]
    assert (len(made["name"]), made["name"][:58]) == (63, "g" * 58)
    assert {"uid", "resourceVersion", "creationTimestamp"} <= made.keys()


def test_pages_hold_every_object_once_and_one_version(client, maps):
    for name in "dbeac":
        client.ok("POST", maps, config_map(name))
    pages = [client.ok("GET", maps, limit=2, labelSelector="suite")]
    while token := pages[-1]["metadata"].get("continue"):
        pages.append(client.ok("GET", maps, limit=2, labelSelector="suite", **{"continue": token}))
    assert [name for page in pages for name in names(page)] == list("abcde")
    assert (names(pages[0]), len({page["metadata"]["resourceVersion"] for page in pages})) == (["a", "b"], 1)
    assert client.refused("GET", maps, limit=2, **{"continue": "nonsense"}) == (400, "BadRequest")


def test_only_lists_of_custom_resources_name_each_kind(client, maps, machine_set):
    client.ok("POST", maps, config_map("a"))
    assert "kind" not in client.ok("GET", maps)["items"][0]
    assert client.ok("GET", machine_set.removesuffix("/one"))["items"][0]["kind"] == "MachineSet"


def test_selectors(client, maps):
    for name, labels in {"a": {"tier": "web"}, "b": {"tier": "db"}, "c": {"tier": ""}, "d": {}}.items():
        client.ok("POST", maps, config_map(name, labels={"suite": "contract"} | labels))
    expected = {"tier=web": "a", "tier==db": "b", "tier=": "c", "tier!=web": "bcd", "tier": "abc", "!tier": "d"}
    expected |= {"tier in (web, db)": "ab", "tier notin (web,db),tier": "c"}
    for selector, chosen in expected.items():
        assert names(client.ok("GET", maps, labelSelector=f"suite,{selector}")) == list(chosen), selector
    assert names(client.ok("GET", maps, labelSelector="suite", fieldSelector="metadata.name!=a")) == list("bcd")
    assert client.refused("GET", maps, labelSelector="tier in web") == (400, "BadRequest")
    assert client.refused("GET", maps, fieldSelector="data.a=1") == (400, "BadRequest")


def test_a_stale_version_conflicts_and_a_write_of_nothing_keeps_the_version(client, maps):
    first = client.ok("POST", maps, config_map("a"))
    assert client.ok("PATCH", f"{maps}/a", {"data": {"a": "1"}}, MERGE)["metadata"] == first["metadata"]
    client.ok("PUT", f"{maps}/a", first | {"data": {"a": "2"}})
    stale = {"metadata": {"resourceVersion": first["metadata"]["resourceVersion"]}, "data": {"a": "3"}}
    assert client.refused("PUT", f"{maps}/a", first) == (409, "Conflict")
    assert client.refused("PATCH", f"{maps}/a", stale, MERGE) == (409, "Conflict")
    assert client.ok("GET", f"{maps}/a")["data"] == {"a": "2"}


def test_a_merge_patch_deletes_by_null_and_replaces_lists(client, maps, machine_set):
    client.ok("POST", maps, config_map("a", {"a": "1", "b": "2"}, annotations={"note": ""}))
    patch = {"metadata": {"annotations": {"note": None}}, "data": {"a": None, "c": "3"}}
    patched = client.ok("PATCH", f"{maps}/a", patch, MERGE)
    assert (patched["data"], "annotations" in patched["metadata"]) == ({"b": "2", "c": "3"}, False)
    template = {"spec": {"taints": [{"key": "b", "effect": "NoExecute"}]}}
    assert client.ok("PATCH", machine_set, {"spec": {"template": template}}, MERGE)["spec"]["template"] == template


def test_only_built_in_kinds_take_a_strategic_patch(client, maps, machine_set):
    strategic, patch = "application/strategic-merge-patch+json", {"metadata": {"labels": {"a": "b"}}}
    client.ok("POST", maps, config_map("a"))
    assert client.ok("PATCH", f"{maps}/a", patch, strategic)["metadata"]["labels"]["a"] == "b"
    assert client.refused("PATCH", machine_set, patch, strategic) == (415, "UnsupportedMediaType")
    assert client.refused("PATCH", f"{maps}/a", patch, "application/json") == (415, "UnsupportedMediaType")


def test_spec_and_status_are_written_apart_and_only_spec_counts_as_a_generation(client, machine_set):
    both = {"spec": {"minReadySeconds": 5}, "status": {"replicas": 0, "errorReason": "Made"}}
    assert client.ok("GET", machine_set).get("status", {}).get("replicas") != 7
    assert "minReadySeconds" not in client.ok("PATCH", f"{machine_set}/status", both, MERGE)["spec"]
    assert client.ok("PATCH", machine_set, {"metadata": {"labels": {"a": "b"}}}, MERGE)["metadata"]["generation"] == 1
    last = client.ok("PATCH", machine_set, both | {"status": {"errorReason": "Ignored"}}, MERGE)
    assert (last["metadata"]["generation"], last["status"]["errorReason"]) == (2, "Made")


def test_scale(client, machine_set):
    scale = client.ok("PATCH", f"{machine_set}/scale", {"spec": {"replicas": 2}}, MERGE)
    assert (scale["kind"], scale["apiVersion"], scale["spec"]) == ("Scale", "autoscaling/v1", {"replicas": 2})
    assert client.ok("GET", machine_set)["spec"]["replicas"] == 2


def test_delete_honours_preconditions_and_finalizers(client, maps):
    uid = client.ok("POST", maps, config_map("a", finalizers=["example.com/hold"]))["metadata"]["uid"]
    assert client.refused("DELETE", f"{maps}/a", {"preconditions": {"uid": "other"}}) == (409, "Conflict")
    assert client.refused("DELETE", f"{maps}/a", {"preconditions": {"resourceVersion": "1"}}) == (409, "Conflict")
    assert "deletionTimestamp" in client.ok("DELETE", f"{maps}/a", {"preconditions": {"uid": uid}})["metadata"]
    client.ok("PATCH", f"{maps}/a", {"metadata": {"finalizers": None}}, MERGE)
    assert client.refused("GET", f"{maps}/a") == (404, "NotFound")


@pytest.mark.parametrize(("policy", "left"), [("Background", []), ("Foreground", []), ("Orphan", ["child"])])
def test_dependents_go_with_their_owner(client, maps, policy, left):
    uid = client.ok("POST", maps, config_map("owner"))["metadata"]["uid"]
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid}
    client.ok("POST", maps, config_map("child", ownerReferences=[owner]))
    client.ok("DELETE", f"{maps}/owner", {"propagationPolicy": policy})
    eventually(lambda: names(client.ok("GET", maps, labelSelector="suite")) == left)
    assert not any("ownerReferences" in item["metadata"] for item in client.ok("GET", maps)["items"])


def test_a_watch_tells_what_entered_changed_in_and_left_the_selection(client, maps):
    since = client.ok("POST", maps, config_map("before"))["metadata"]["resourceVersion"]
    client.ok("POST", maps, config_map("a"))
    client.ok("PATCH", f"{maps}/a", {"data": {"a": "2"}}, MERGE)
    client.ok("PATCH", f"{maps}/a", {"metadata": {"labels": None}}, MERGE)
    client.ok("DELETE", f"{maps}/before")
    client.ok("POST", maps, config_map("after"))
    events = client.watch(maps, resourceVersion=since, labelSelector="suite")
    assert [(event["type"], event["object"]["metadata"]["name"]) for event in events] == [
        ("ADDED", "a"),
        ("MODIFIED", "a"),
        ("DELETED", "a"),
        ("DELETED", "before"),
        ("ADDED", "after"),
    ]
    versions = [int(event["object"]["metadata"]["resourceVersion"]) for event in events]
    assert versions == sorted(set(versions))
    assert [event["type"] for event in client.watch(maps, resourceVersion=0, labelSelector="suite")] == ["ADDED"]


def test_a_watch_from_a_forgotten_version_gets_410(client, machine_set):
    (event,) = client.watch(machine_set.removesuffix("/one"), resourceVersion=1)
    assert (event["type"], event["object"]["code"], event["object"]["reason"]) == ("ERROR", 410, "Expired")


@pytest.mark.slow
def test_a_watch_ends_on_a_bookmark(client, maps):
    """The real server sends one only if something has changed since the watch began."""
    query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": 4, "labelSelector": "suite"}
    since = client.ok("GET", maps)["metadata"]["resourceVersion"]
    with ThreadPoolExecutor() as pool:
        watch = pool.submit(client.raw, "GET", maps, resourceVersion=since, **query)
        eventually(lambda: client.ok("POST", maps, {"metadata": {"generateName": "unselected-"}}) and watch.done())
    last = json.loads(watch.result()[1].splitlines()[-1])
    assert (last["type"], last["object"]["kind"]) == ("BOOKMARK", "ConfigMap")
    assert int(last["object"]["metadata"]["resourceVersion"]) >= int(since)


def test_an_evicted_pod_goes(client, namespace):
    pods = f"/api/v1/namespaces/{namespace}/pods"
    client.ok("POST", pods, {"metadata": {"name": "a"}, "spec": {"containers": CONTAINERS, "nodeSelector": {"n": "o"}}})
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "a"}}
    assert client.raw("POST", f"{pods}/a/eviction", eviction)[0] == 201
    eventually(lambda: not client.ok("GET", pods)["items"])


def test_a_budget_refuses_an_eviction_and_two_budgets_are_an_error(client, namespace):
    node = {
        "metadata": {"name": f"host-{namespace}"},
        "status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.9"}]},
    }
    client.ok("POST", "/api/v1/nodes", node)
    pods, budgets = (
        f"/api/v1/namespaces/{namespace}/pods",
        f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets",
    )
    spec = {"containers": CONTAINERS, "nodeName": f"host-{namespace}", "tolerations": [{"operator": "Exists"}]}
    client.ok("POST", pods, {"metadata": {"name": "a", "labels": {"app": "a"}}, "spec": spec})
    client.ok("PATCH", f"{pods}/a/status", {"status": {"phase": "Running"}}, MERGE)
    budget = {"spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "a"}}}}
    client.ok("POST", budgets, budget | {"metadata": {"name": "one"}})
    eventually(lambda: client.ok("GET", f"{budgets}/one").get("status", {}).get("expectedPods") == 1)
    status = client.ok("GET", f"{budgets}/one")["status"]
    assert (status["desiredHealthy"], status["currentHealthy"], status["disruptionsAllowed"]) == (1, 0, 0)

    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "a"}}
    code, text = client.raw("POST", f"{pods}/a/eviction", eviction)
    why = {
        "reason": "DisruptionBudget",
        "message": "The disruption budget one needs 1 healthy pods and has 0 currently",
    }
    assert (code, json.loads(text)["reason"], json.loads(text)["details"]["causes"]) == (429, "TooManyRequests", [why])
    client.ok("POST", budgets, budget | {"metadata": {"name": "two"}})
    code, text = client.raw("POST", f"{pods}/a/eviction", eviction)
    assert code == 500 and "more than one PodDisruptionBudget" in text


def test_a_request_is_approved_only_through_its_subresource_and_then_signed(client):
    path = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
    spec = {
        "request": base64.b64encode(node_request("one", [])).decode(),
        "signerName": "kubernetes.io/kube-apiserver-client",
        "usages": ["digital signature", "client auth"],
    }
    made = client.ok("POST", path, {"metadata": {"generateName": "csr-"}, "spec": spec})
    path = f"{path}/{made['metadata']['name']}"
    approved = {"status": {"conditions": [{"type": "Approved", "status": "True", "reason": "Test"}]}}
    assert not client.ok("PATCH", path, approved, MERGE).get("status")
    client.ok("PUT", f"{path}/approval", client.ok("GET", path) | approved)
    certificate = eventually(lambda: client.ok("GET", path)["status"].get("certificate"))
    assert base64.b64decode(certificate).startswith(b"-----BEGIN CERTIFICATE-----")


def test_an_administrator_is_allowed(client):
    review = {"spec": {"resourceAttributes": {"verb": "patch", "resource": "namespaces"}}}
    assert client.ok("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)["status"]["allowed"]
