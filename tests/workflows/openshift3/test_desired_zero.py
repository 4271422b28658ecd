"""One listing, DESIRED 0 beside a node that matches, and the three things that it can mean."""

import json

import pytest

from shiftwright.diagnosis.daemonset import explain
from shiftwright.model.address import Address
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from shiftwright.workflows.diagnose_daemonset import WORKFLOW
from tests.diagnosis.units import recorded
from tests.lab.command import ids, in_process
from tests.workflows.openshift3 import catalog
from tests.workflows.openshift3.catalog import DAEMONSETS, MASTER, NAMESPACE, NODE

SCC = 'Error creating: pods "" is forbidden: unable to validate against any security context constraint: [hostPath]'
CONFLICT = "Error creating: pods is forbidden: pod node label selector conflicts with its project node label selector"
APISERVER = f"{NAMESPACE}/apiserver"


@pytest.fixture
def diagnose(tmp_path, capsys):
    def from_dump(name, selector, *events, observed=False):
        daemonsets = [catalog.at_zero(each, observed=observed) for each in DAEMONSETS]
        items = [*catalog.nodes(), *catalog.project(selector), *daemonsets, *events]
        (tmp_path / "dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}), "utf-8")
        return in_process(capsys, "diagnose", "daemonset", f"{NAMESPACE}/{name}", "--from", tmp_path / "dump.json")

    return from_dump


@pytest.mark.parametrize("name", DAEMONSETS)
@pytest.mark.parametrize("observed", [True, False])
@pytest.mark.parametrize(
    ("selector", "refusal", "cause"),
    [
        ("router=enabled", None, "namespace-node-selector"),
        ("openshift-infra=other", CONFLICT, "namespace-node-selector"),
        (None, CONFLICT, "cluster-node-selector"),
        ("", SCC, "scc"),
        (None, SCC, "scc"),
        ("", None, "controller-stale"),
    ],
)
def test_each_reading_has_its_own_cause(diagnose, name, observed, selector, refusal, cause):  # openshift-ansible 4781
    events = [catalog.event(name, "FailedCreate", refusal)] if refusal else []
    code, answer = diagnose(name, selector, *events, observed=observed)
    assert (code, answer["causes"], ids(answer, "error")) == (1, [cause], {cause})
    assert answer["nodes"][MASTER]["causes"] == [cause]
    assert answer["nodes"][NODE]["verdict"] == "excluded"
    assert f"The cordon on {MASTER} is not a cause" in json.dumps(answer)


def test_a_count_of_zero_is_unknown_without_the_masters_default(diagnose):
    code, answer = diagnose("apiserver", None, observed=True)
    assert (code, answer["causes"]) == (3, [])
    assert "master-config.yaml" in json.dumps(answer["findings"])


def test_a_status_never_written_says_what_else_it_could_be(diagnose):
    _, answer = diagnose("apiserver", None)
    assert (answer["causes"], ids(answer, "unknown")) == (["controller-stale"], {"not-collected"})
    said = json.dumps(answer["findings"])
    assert "A refused pod leaves the same status" in said and "master-config.yaml" in said


class Cluster(recorded.Recorded):
    """The same objects beside masters that answer. A resource that is not among them has no object."""

    def __init__(self, folder, boxes, default="", holder=None):
        for box in filter(None, boxes.values()):
            box.files[recorded.MASTER_CONFIG] += f"projectConfig: {{defaultNodeSelector: '{default}'}}\n"
        namespace, account = catalog.project(None)
        lease = json.dumps({"holderIdentity": f"master-{holder}-10.0.0.2-abcdefgh", "renewTime": str(recorded.NOW)})
        marks = {"control-plane.alpha.kubernetes.io/leader": lease}
        lock = {"metadata": {"name": "openshift-master-controllers", "namespace": "kube-system", "annotations": marks}}
        self.objects = {
            "nodes": catalog.nodes("m1"),
            "namespaces": [namespace],
            "serviceaccounts": [account],
            "daemonsets.apps": [catalog.at_zero("apiserver", observed=False)],
            "configmaps": [lock] if holder else [],
        }
        super().__init__(folder, boxes, "3.6", {WhichPlatform(): Platform(Flavour.OPENSHIFT3, catalog.KUBELET, "3.6")})

    def evaluate(self, rule):
        def with_objects(cluster):
            for source in cluster.asked:
                if isinstance(source, Address):
                    cluster.record(Address(source.resource), self.objects.get(source.resource, []))
                elif isinstance(source, ServedAs):
                    cluster.record(source, "v1" if source.resource in self.objects else None)
            return rule(cluster)

        return super().evaluate(with_objects)

    def report(self):
        return self.evaluate(lambda cluster: explain(cluster, NAMESPACE, "apiserver"))


@pytest.mark.parametrize(
    ("default", "cause"),
    [("router=enabled", "cluster-node-selector"), ("role=node", "controller-stale"), ("", "controller-stale")],
)
def test_the_default_selector_comes_from_the_first_master_that_answers(tmp_path, default, cause):
    report = Cluster(tmp_path, {"m1": None, "m2": recorded.master()}, default).report()
    assert report.causes == [cause]
    assert ("projectConfig.defaultNodeSelector" in str(report.findings)) == (cause != "controller-stale")


@pytest.mark.parametrize(
    ("written", "cause"), [("\tregion=primary", "cluster-node-selector"), (" null", "controller-stale")]
)
def test_the_default_selector_is_read_as_the_master_reads_it(tmp_path, written, cause):
    cluster = Cluster(tmp_path, {"m1": recorded.master()})
    cluster.boxes["m1"].files[recorded.MASTER_CONFIG] = f"projectConfig:\n  defaultNodeSelector:{written}\n"
    assert cluster.report().causes == [cause]


@pytest.mark.parametrize(
    ("masters", "holder", "restarts", "said"),
    [
        ([recorded.master(recorded.MASTER)], None, [f"{recorded.MASTER} on m1"], "single master, so the API goes down"),
        ([recorded.master()], None, [f"{recorded.CONTROLLERS} on m1"], "no standby takes over"),
        ([recorded.master(), recorded.master()], "m2", [f"{recorded.CONTROLLERS} on m2"], "until they are back"),
        ([recorded.pod_master(), recorded.pod_master()], "m1", ["controllers pod on m1"], "until they are back"),
        (
            [recorded.master(), recorded.master(), None],
            None,
            [f"{recorded.CONTROLLERS} on m{number}" for number in (1, 2)],
            "each is restarted in turn, but for m3",
        ),
    ],
    ids=["one process", "one master", "a lease", "static pods", "no lease"],
)
def test_the_active_controllers_restart_only_when_asked_by_name(tmp_path, masters, holder, restarts, said):
    cluster = Cluster(tmp_path, {f"m{number}": box for number, box in enumerate(masters, 1)}, holder=holder)
    assert cluster.steps(WORKFLOW, daemonset=APISERVER) == []
    offer = cluster.checks(WORKFLOW, daemonset=APISERVER)["risky-fix"]
    assert said in " ".join(offer.evidence) and offer.fix.endswith("fix=controller-stale")
    steps = cluster.steps(WORKFLOW, daemonset=APISERVER, fix="controller-stale")
    assert [step.title.removeprefix("Restart ").removeprefix("the ") for step in steps] == restarts
    assert steps[-1].until[-1].bound_on == ("m1",)


def test_with_no_master_that_answers_the_restart_is_advice(tmp_path):
    cluster = Cluster(tmp_path, {"m1": None})
    refusal = cluster.checks(WORKFLOW, daemonset=APISERVER, fix="controller-stale")["no-fix"]
    assert refusal.severity == "error" and "Restart the active master's controllers" in refusal.fix
