"""The edit of the text, the plan on several masters, and a run on the practice cluster."""

import pytest

from shiftwright.demo.practice import practising
from shiftwright.model.finding import BadInput
from shiftwright.probes.health import Reply
from shiftwright.workflows.edit_master_config import WORKFLOW
from shiftwright.workflows.edit_master_config.editing import REMOVE, DoesNotFit, edited, keys_of
from tests.demo.conftest import QUICK_BEAT
from tests.diagnosis.units.recorded import API, CONTROLLERS, MASTER_CONFIG, master
from tests.lab.command import SHIFTWRIGHT, shiftwright, shiftwright_json
from tests.lab.tmux import Terminal

TEXT = """\
# Ours.
admissionConfig:
  pluginConfig:
    openshift.io/ImagePolicy: {disable: false}
corsAllowedOrigins:
- a  # the first
- b

# Serving.
servingInfo:
  bindAddress: 0.0.0.0:8443  # all
  namedCertificates:
  - certFile: a.crt
    names: [x]
volumeConfig:
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("key", "value", "old", "new"),
    [
        ("servingInfo.bindAddress", "0.0.0.0:443", ":8443", ":443"),
        ("servingInfo.bindAddress", "0.0.0.0:8443", "", ""),
        ("servingInfo.bindAddress", REMOVE, "  bindAddress: 0.0.0.0:8443  # all\n", ""),
        ("servingInfo.absent.key", REMOVE, "", ""),
        ("servingInfo.limit", 5, "[x]\n", "[x]\n  limit: 5\n"),
        ("servingInfo.namedCertificates.0.certFile", "b.crt", "a.crt", "b.crt"),
        ("corsAllowedOrigins", ["c"], "- a  # the first\n- b", "- c"),
        ("auditConfig.enabled", True, "volumeConfig:\n", "volumeConfig:\nauditConfig:\n  enabled: true\n"),
        ("volumeConfig.dynamic", "true", "volumeConfig:\n", "volumeConfig:\n  dynamic: 'true'\n"),
        (
            'admissionConfig.pluginConfig."openshift.io/ImagePolicy".disable',
            True,
            " {disable: false}",
            "\n      disable: true",
        ),
    ],
)
def test_only_the_setting_changes(key, value, old, new, newline):
    assert edited(TEXT.replace("\n", newline), keys_of(key), value) == TEXT.replace(old, new).replace("\n", newline)


@pytest.mark.parametrize("key", ["corsAllowedOrigins.2", "corsAllowedOrigins.name", "servingInfo.bindAddress.port"])
def test_a_key_that_leads_nowhere(key):
    with pytest.raises(DoesNotFit):
        edited(TEXT, keys_of(key), 1)


def test_an_anchor_does_not_carry_the_change_elsewhere():
    with pytest.raises(DoesNotFit):
        edited("a: &both\n  b: 1\nc: *both\n", ["a", "b"], 2)


@pytest.mark.parametrize(
    "answers",
    [
        {"key": "a"},
        {"key": "a", "value": "1", "remove": "true"},
        {"key": "a..b", "value": "1"},
        {"key": "a", "value": "[1"},
        {"key": "a", "value": "[&x 1, *x]"},
        {"key": "provider.bindPassword", "value": "hunter22"},
        {"key": "provider", "value": "{clientSecret: hunter22}"},
    ],
)
def test_bad_inputs(answers):
    with pytest.raises(BadInput) as refused:
        WORKFLOW.inputs.from_text(answers)
    assert "hunter22" not in repr(refused.value.finding)


def test_all_are_validated_before_one_is_changed_and_the_active_controllers_come_last(hosts):
    boxes = {"m1": master(), "m2": master(), "m3": master()}
    boxes["m1"].won_lease = True
    boxes["m3"].files[MASTER_CONFIG] += "  limit: 5\n"
    rounds = [
        title
        for host in ("m2", "m1")
        for title in (
            f"Set servingInfo.limit on {host}",
            f"Restart {API} on {host}",
            f"Restart {CONTROLLERS} on {host}",
        )
    ]
    titles = hosts(**boxes).titles(WORKFLOW, key="servingInfo.limit", value="5")
    assert titles == ["Validate the new file on m2", "Validate the new file on m1", *rounds]


@pytest.mark.parametrize(
    ("key", "value", "severity"),
    [
        ("servingInfo.bindAddress", "0.0.0.0:8443", None),
        ("servingInfo.bindAddress", "0.0.0.0:844", "error"),
        ("servingInfo", "{certFile: a}", "error"),
        ("servingInfo", "{bindAddress: '0.0.0.0:8443', certFile: a}", None),
        ("servingInfo.bindNetwork", "tcp4", "warning"),
        ("servingInfo.bindAdress", "0.0.0.0:443", "error"),
        ("servingInfo", "0.0.0.0:443", "error"),
    ],
)
def test_a_doubtful_setting(hosts, key, value, severity):
    found = hosts(m1=master()).checks(WORKFLOW, key=key, value=value)
    assert {id: one.severity for id, one in found.items()} == ({"setting-doubtful": severity} if severity else {})


def test_a_master_that_is_not_well_blocks(hosts):
    unwell = master()
    unwell.reply = Reply(False, "does not answer")
    found = hosts(m1=master(), m2=unwell).checks(WORKFLOW, key="servingInfo.limit", value="5")
    assert found["unit-unhealthy"].severity == "error"


@pytest.mark.slow
def test_the_wizard_with_relative_paths_and_the_undo_that_is_suggested(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with practising(tmp_path / "c", 3, QUICK_BEAT):
        way = ["--kubeconfig", "c/kubeconfig", "-i", "c/inventory", "-F", "c/ssh_config"]
        with Terminal([*SHIFTWRIGHT, *way]) as terminal:
            terminal.walk(("", "Master config"), (":", "part of a name"), ("edit-master Enter", "bindAddress"))
            terminal.walk(("maxRequests", "500"), ("Enter", "─ value ─"), ("800 Enter", "last-api-server"))
            terminal.walk(("w y", "is ready"), ("Enter", "[Plan]"), ("NPage", "+  maxRequestsInFlight: 800"))
            terminal.walk(("Enter", "> No <"))
            terminal.walk(("y", "Done and verified", " ".join(way)))
        run = shiftwright_json("runs")[1]["runs"][0]["run"]
        undoing = shiftwright("undo", run, "--accept=last-api-server", "--plan", *way).stdout
        assert "+  maxRequestsInFlight: 500" in undoing and "Restart atomic-openshift-master" in undoing
