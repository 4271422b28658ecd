"""A name that someone else chose stays one word of an advised command, and one input of the wizard."""

import shlex
from datetime import UTC, datetime

import pytest

from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.rules.csrs import other_requests
from shiftwright.engine.lock import lock_is_free
from shiftwright.model.address import Address
from shiftwright.model.snapshot import Missing
from shiftwright.screens.remedy import remedy_of
from shiftwright.text import quote
from tests.diagnosis.machines.samples import request, snapshot, worker_set

NAMES = ["w1", "w1; echo hello", "w1 --set labels=a=b", "it's $(id)", "a' shiftwright run add-node --set count=9"]


@pytest.mark.parametrize("name", [*NAMES, "--all"])
def test_a_csr_that_is_not_a_nodes_is_named_as_one_argument(name):
    csr = request("client", "w1", username="someone", signerName="example.com/own")
    csr["metadata"]["name"] = name
    csr["spec"]["request"] = ""
    [finding] = other_requests.check(snapshot(csr))
    assert shlex.split(finding.fix) == ["oc", "describe", "csr", *["--"] * name.startswith("-"), name]
    assert ";" not in list(shlex.shlex(finding.fix, posix=True, punctuation_chars=True))
    assert remedy_of(finding) is None


@pytest.mark.parametrize("name", NAMES[:4])
def test_the_node_that_a_csr_claims_fills_one_input_of_the_wizard(name):
    findings = machine_findings(snapshot(worker_set(replicas=0), request("client", name)))
    [remedy] = filter(None, map(remedy_of, findings))
    assert remedy.answers == {"host": name}


@pytest.mark.parametrize("run", NAMES)
def test_the_run_in_a_lock_is_one_argument(run):
    at = Address("configmaps", "kube-system", "shiftwright-lock")
    data = {"holder": "someone", "run": run, "heartbeat": datetime.now(UTC).isoformat()}
    lock = {"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": at.name, "namespace": at.namespace}}
    (cluster := snapshot()).record(at, [lock | {"data": data}])
    [held] = lock_is_free(cluster, at, inherits_from=None)
    assert shlex.split(held.fix.partition("(")[2].rpartition(")")[0]) == ["shiftwright", "resume", run]
    assert remedy_of(held) is None


def test_a_namespace_from_saved_objects_is_one_argument():
    fix = Missing(Address("pods", "a; echo hello", "web")).finding.fix
    assert shlex.split(fix.partition(": ")[2]) == ["oc", "get", "pods", "-n", "a; echo hello"]


def test_a_value_never_becomes_an_option():
    assert not shlex.split(quote("--all"))[0].startswith("-")
