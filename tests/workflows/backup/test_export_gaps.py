"""What an export could leave out, on a real API server."""

import pytest
import yaml

from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.snapshot import findings_of
from shiftwright.workflows.export_projects import WORKFLOW, can_be_read
from tests.lab.command import ids, in_process
from tests.lab.control_plane import eventually
from tests.workflows.backup.saved_masters import SavedMasters


def service(name, **spec):
    metadata = {"name": name, "namespace": "shop"}
    return {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": 5432}], **spec}}


def endpoint_slice(name, manager):
    labels = {"kubernetes.io/service-name": name, "endpointslice.kubernetes.io/managed-by": manager}
    return {
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {"name": f"{name}-1", "namespace": "shop", "labels": labels},
        "addressType": "IPv4",
        "endpoints": [{"addresses": ["192.0.2.7"]}],
        "ports": [{"port": 5432}],
    }


@pytest.fixture(scope="module")
def shop(api):
    api.kubectl("create", "namespace", "shop")
    api.create(
        *(service("db"), endpoint_slice("db", "staff"), service("lost")),
        *(service("web", selector={"app": "web"}), endpoint_slice("web", "endpointslice-controller.k8s.io")),
    )
    return api


@pytest.fixture
def export(shop, capsys, tmp_path):
    inputs = ("--set=projects=shop", f"--set=to={tmp_path}", "--kubeconfig", shop.kubeconfig())
    return lambda *more: in_process(capsys, "run", "export-projects", *inputs, "--yes", *more)


def test_a_service_keeps_the_back_ends_that_were_listed_by_hand(shop, export, tmp_path):
    code, answer = export()
    assert (code, ids(answer, "warning")) == (0, set())
    [file] = tmp_path.glob("shop/*-endpointslices.yaml")
    assert [one["metadata"]["name"] for one in yaml.safe_load_all(file.read_text("utf-8"))] == ["db-1"]
    shop.kubectl("delete", "endpointslice", "db-1", "-n", "shop")
    shop.kubectl("apply", "-f", str(file))
    checklist = (tmp_path / "shop/CHECKLIST.md").read_text("utf-8")
    assert "Service db leads to 192.0.2.7" in checklist and "Service lost has no selector" in checklist
    assert "Service web" not in checklist


def test_a_broken_api_service_is_named_and_no_other_login_is_advised(shop, export, tmp_path):
    spec = {"group": "route.openshift.io", "version": "v1", "groupPriorityMinimum": 9900, "versionPriority": 15}
    spec["service"] = {"namespace": "shop", "name": "absent"}  # so the server answers 503 without dialling anything
    name = "v1.route.openshift.io"
    shop.create(
        {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": name}, "spec": spec}
    )
    try:
        eventually(lambda: "ServiceNotFound" in str(shop.get("apiservice", name)))
        code, answer = export()
        [finding] = [finding for finding in answer["findings"] if finding["severity"] == "error"]
        assert (code, finding["id"]) == (1, "export-incomplete")
        assert "API group route.openshift.io could not be read" in finding["summary"]
        assert "Log in" not in finding["fix"] and "apiservices" in finding["fix"]
        assert export("--accept=export-incomplete")[0] == 0
        assert "- [ ] routes.route.openshift.io: " in (tmp_path / "shop/CHECKLIST.md").read_text("utf-8")
    finally:
        shop.kubectl("delete", "apiservice", name)


def in_memory(mode="HighlyAvailable"):
    cluster = SavedMasters(20, mode=mode)
    cluster.objects["namespaces"] = [{"metadata": {"name": "shop"}}]
    return cluster, WORKFLOW.inputs(projects=("shop",), to="/export")


def test_forbidden_endpoint_slices_warn_and_do_not_block():
    cluster, given = in_memory()
    cluster.forbidden = ("endpointslices.discovery.k8s.io",)
    assert [finding.severity for finding in findings_of(can_be_read, given, cluster)] == ["warning"]


@pytest.mark.parametrize("mode", ["SingleReplica", "HighlyAvailableArbiter", "DualReplica", "External", "MicroShift"])
def test_every_layout_of_openshift_4_is_exported_alike(mode):
    cluster, given = in_memory(mode)
    if mode == "MicroShift":
        cluster.kind = Platform(Flavour.MICROSHIFT)
    assert (WORKFLOW.why_not_applicable(cluster), findings_of(can_be_read, given, cluster)) == (None, [])
    assert [step.do.for_openshift4 for step in WORKFLOW.plan(given, cluster)] == [True]
