"""What is said of a new global pull secret."""

import json
from base64 import b64encode
from datetime import UTC, datetime

import pytest

from shiftwright.diagnosis.pull_secret import SECRET, replacement_findings
from shiftwright.model.address import Address
from shiftwright.model.platform import Flavour, Platform, WhichPlatform
from shiftwright.model.snapshot import Snapshot


def encoded(text):
    return b64encode(text.encode()).decode()


def secret(**logins):
    return json.dumps({"auths": {f"{name}.example": {"auth": encoded(login)} for name, login in logins.items()}})


PRESENT = secret(kept="me:planted", changed="me:planted", lost="me:planted")


def found(text, version="4.20.2", policies=()):
    cluster = Snapshot(datetime.now(UTC))
    cluster.record(SECRET, [{"data": {".dockerconfigjson": encoded(PRESENT)}}])
    cluster.record(WhichPlatform(), Platform(Flavour.OPENSHIFT4, None, version))
    operator = Address("machineconfigurations.operator.openshift.io", name="cluster")
    cluster.record(operator, [{"spec": {"nodeDisruptionPolicy": {"files": list(policies)}}}])
    findings = list(replacement_findings(cluster, text))
    assert "planted" not in repr(findings) and encoded("me:planted") not in repr(findings)
    return {finding.id: finding for finding in findings}


def test_the_registries_are_compared_and_a_lost_one_blocks():
    findings = found(secret(kept="me:planted", changed="me:planted-2", added="me:planted"))
    said = ("Added: added.example", "Changed: changed.example", "LOST: lost.example", "Unchanged: kept.example")
    assert findings["registries"].evidence == said
    assert [(one.id, one.subject) for one in findings.values() if one.severity == "error"] == [
        ("registry-lost", "lost.example")
    ]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("planted", "is not JSON: see line 1"),
        ('{"auths": {"a": NaN}}', "is not JSON"),
        ('["planted"]', "has no registry"),
        ('{"auths": {}}', "has no registry"),
        ('{"auths": {"a": {"auth": "planted"}, "a": {}}}', "twice"),
        ('{"auths": {"a": {}}, "credsStore": "desktop"}', 'has no "auth"'),
        ('{"auths": {"a": {"auth": "me:planted"}}}', "not base64"),
        (secret(a="planted"), "not USER:PASSWORD"),
        (secret(a="me:planted\n"), "line break"),
    ],
)
def test_a_file_that_nodes_could_not_pull_with_is_refused(text, told):
    assert told in found(text)["pull-secret-invalid"].summary


def test_other_spacing_would_start_no_rollout():
    assert [found(text)["not-applicable"].severity for text in (PRESENT, PRESENT + "\n")] == ["info", "error"]


def test_the_effect_on_nodes_goes_by_release_and_policy():
    def effect(*arguments):
        return found(secret(a="me:planted"), *arguments)["pull-secret-rollout"].summary

    assert effect("4.6.62").endswith("drained and rebooted in turn") and effect("4.7.3").endswith("drained in turn")
    assert effect("4.7.4") == effect("4.10.0") and effect("4.7.4").endswith("no drain and no reboot")
    policy = {"path": "/var/lib/kubelet/config.json", "actions": [{"type": "Reboot"}]}
    assert effect("4.20.2", [policy]).endswith("to every node: Reboot")
