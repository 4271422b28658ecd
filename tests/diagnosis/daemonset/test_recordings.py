"""The rules against what OpenShift 4.20's own controller and admission did, and against real must-gathers."""

import json
import os
import re
from copy import deepcopy
from functools import cache
from pathlib import Path

import pytest
import yaml

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.diagnosis.admission import admit
from shiftwright.diagnosis.daemonset import DaemonSet, Verdict, explain, forecast
from shiftwright.diagnosis.scheduling import pod_from
from shiftwright.model.finding import Severity
from shiftwright.model.objects import name_of
from shiftwright.model.resources import DAEMONSETS
from shiftwright.workflows.diagnose_daemonset.fix_plan import FixPlan
from tests.diagnosis.daemonset import stage
from tests.diagnosis.daemonset.saved import NO_WORKLOADS, grant, ids, none_of, saved
from tests.lab.real_data import real_cluster, recording

FOLDER = Path(os.environ.get("SHIFTWRIGHT_RECORDINGS", "/nonexistent"), "daemonsets")
NAMES = sorted(path.stem for path in FOLDER.glob("*.yaml") if path.stem != "base") or ["none"]
# Admission's own words, kept apart from the product's table of them.
WORDS = {
    "error looking up service account": "service-account",
    "any security context constraint": "scc",
    "required SCC": "scc",
    "unable to find annotation": "scc",
    "violates PodSecurity": "pod-security",
    "unable to parse requirement": "namespace-node-selector",
}


@cache
def read(name):
    return yaml.load(recording(f"daemonsets/{name}.yaml").read_text("utf-8"), yaml.CSafeLoader)["items"]


def on_shared_nodes():
    """The cluster of the cases: their nodes, no default selector, and `privileged` granted to all."""
    rest = deepcopy([obj for obj in read("base") if obj["kind"] not in ("Node", "ServiceAccount")])
    stage.of_kind(rest, "Scheduler")[0]["spec"] = {}
    for scc in stage.of_kind(rest, "SecurityContextConstraints"):
        if name_of(scc) == "privileged":
            scc["groups"].append("system:authenticated")
    return [*stage.NODES, *rest]


def default_account(namespace):
    return {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": namespace}}


class Recording:
    """One file, and what the real cluster made of its DaemonSet."""

    def __init__(self, name):
        objects = read(name)
        [obj] = stage.of_kind(objects, "DaemonSet")
        self.daemonset, self.desired = DaemonSet(obj), obj["status"]["desiredNumberScheduled"]
        pods = stage.of_kind(objects, "Pod")
        self.bound = {pod["spec"]["nodeName"] for pod in pods if "deletionTimestamp" not in pod["metadata"]}
        failures = [event["message"] for event in stage.of_kind(objects, "Event") if event["reason"] == "FailedCreate"]
        self.refusals = {next(WORDS[words] for words in WORDS if words in message) for message in failures}
        shared = name.startswith("selector-set-later")
        base = [*on_shared_nodes(), default_account(self.daemonset.namespace)] if shared else read("base")
        self.objects = [*base, *objects]

    def cluster(self, *more, events=True):
        return saved(*(obj for obj in self.objects if events or obj["kind"] != "Event"), *more)

    def report(self, **options):
        return explain(self.cluster(**options), self.daemonset.namespace, name_of(self.daemonset.obj))


@pytest.mark.parametrize("events", [True, False], ids=["with events", "predicted"])
@pytest.mark.parametrize("name", NAMES)
def test_each_recording_gets_the_real_verdict(name, events):
    real = Recording(name)
    report = real.report(events=events)
    assert (report.desired, set(report.nodes_that_are(Verdict.PLACED))) == (real.desired, real.bound)
    assert len(report.nodes_that_are(Verdict.BLOCKED)) == real.desired - len(real.bound)
    assert not ids(report, Severity.UNKNOWN) and "disagrees" not in ids(report)
    # What the controller does at its next sync counts too, where that was recorded.
    fate = Recording(name.replace("before-resync", "after-resync"))
    assert bool(ids(report, Severity.ERROR)) == (not fate.bound or len(fate.bound) < fate.desired)
    assert real.refusals <= set(report.causes)
    if real.refusals - {"service-account"}:  # a missing account is found first, and hides the other refusals
        assert set(report.causes) - real.refusals <= {"pod-security"}
    assert (
        real.refusals or not real.desired or real.bound or report.causes in (["service-account"], ["controller-stale"])
    )


@pytest.mark.parametrize("name", [name for name in NAMES if "." not in name])
def test_what_the_real_cluster_admitted_is_foreseen_and_an_advised_scc_admits_the_pod(name):
    real = Recording(name)
    if real.bound:
        assert set(forecast(real.cluster(), real.daemonset).nodes_that_are(Verdict.PLACED)) == real.bound
    advice = " ".join(finding.fix or "" for finding in real.report().findings)
    for scc, account, namespace in re.findall(r"add-scc-to-user (\S+) -z (\S+) -n (\S+)", advice):
        refusals = admit(real.cluster(*grant(scc, namespace, account)), real.daemonset.new_pod).refusals
        assert "scc" not in {refusal.cause for refusal in refusals}
        assert f"provider {scc}:" not in json.dumps(stage.of_kind(real.objects, "Event"))


@pytest.mark.parametrize("name", ["default-ns", "kube-system", "sel-kube-system", "windows"])
def test_no_scc_is_blamed_where_real_admission_skips_them(name):
    assert "scc" not in Recording(name).report().causes


def test_the_scc_that_really_refused_a_pod_is_not_advised_for_it():
    assert "provider nonroot-v2: .containers[0].runAsNonRoot" in str(read("nonroot-false-granted"))
    assert "add-scc-to-user anyuid " in Recording("nonroot-false").report().findings[0].fix


@pytest.mark.parametrize("name", [name.removesuffix(".after-fix") for name in NAMES if name.endswith(".after-fix")])
def test_a_default_fix_gives_the_recorded_pods_and_spreads_no_daemonset(name):
    before, after = Recording(name), Recording(f"{name}.after-fix")
    remedy = FixPlan.of(before.cluster(*NO_WORKLOADS), str(before.daemonset))
    if before.daemonset.template_spec.get("nodeSelector"):
        assert set(remedy.gaining) >= after.bound and len(remedy.gaining) == after.desired
    else:  # only the namespace's selector confined it
        assert (remedy.steps(), after.desired > before.desired) == ([], True)


def test_the_cases_are_foreseen_as_openshift_placed_them():
    recorded = json.loads(recording("daemonsets/shared-cases-on-openshift.json").read_text("utf-8"))
    base = on_shared_nodes()
    assert len(recorded) == len(stage.EXPECTED)
    for (name, upstream), real in zip(stage.EXPECTED.items(), recorded.values(), strict=True):
        assert (upstream["desired"], upstream["causes"]) == (real["upstream_desired"], real["upstream_causes"])
        objects = stage.case(name)
        for quota in stage.of_kind(objects, "ResourceQuota"):
            quota["status"] = {"hard": quota["spec"]["hard"]}
        for pod in stage.of_kind(objects, "Pod"):  # with the API server's defaults
            pod["spec"] = pod_from(pod, name)["spec"]
        empty = [*none_of("v1", "PersistentVolumeClaim"), *none_of("node.k8s.io/v1", "RuntimeClass")]
        [daemonset] = stage.of_kind(objects, "DaemonSet")
        report = forecast(saved(*base, *empty, default_account(name), *objects), DaemonSet(daemonset))
        assert (name, report.desired, report.nodes_that_are(Verdict.PLACED)) == (name, real["desired"], real["placed"])
        assert not real["desired"] or report.causes == real["product_causes"]


@pytest.mark.parametrize("archive", ["healthy-4.8-aws", "healthy-4.9-metal", "healthy-4.18-gcp"])
def test_each_daemonset_of_a_healthy_cluster_is_quiet(archive):
    cluster = load_dump(real_cluster(archive))
    daemonsets = [DaemonSet(obj) for obj in cluster.collected(DAEMONSETS)]
    assert len(daemonsets) > 15
    for each in daemonsets:
        report, desired = explain(cluster, each.namespace, name_of(each.obj)), each.status("desiredNumberScheduled")
        assert (str(each), ids(report)) == (str(each), {"placed" if desired else "idle"})
        assert report.desired == len(report.nodes_that_are(Verdict.PLACED)) == desired
        # Its pods run, so admission has let them through.
        assert not desired or not admit(cluster, each.new_pod).refusals
