"""A secret input is hidden wherever it lands, also by the processes that resume and undo its run."""

import json
from base64 import b64decode, b64encode

import pytest

from shiftwright.demo.practice import practising
from shiftwright.workflows import catalogue
from tests.demo.kubectl import Kubectl
from tests.lab.command import ids, in_process, shiftwright
from tests.lab.pilot import operating

MARK = "Zq7planted"
SECRET = f"{MARK}'\"$x\\é{MARK}"
LOGIN = """\
id: login
inputs: {password: {}, word: {}, colour: {}}
steps:
  - title: Store ${word}
    do:
      create: default/secrets/login
      manifest: {apiVersion: v1, kind: Secret, stringData: {word: "${word}"}}
  - title: Note ${password} in ${colour}
    instructions: Log in with ${password}
    do:
      patch: default/configmaps/notes
      merge: {data: {dsn: "db ${password} ${word}", colour: "${colour}"}}
    until:
      - shows: default/configmaps/notes
        fields: {data: {dsn: "db ${password} ${word}"}}
  - title: Try it
    do: {ask: "Does ${password} work?"}
  - title: Label it
    do:
      patch: default/configmaps/notes
      merge: {metadata: {labels: {login: "${password}"}}}
"""


def runbook(folder, text):
    (path := folder / "runbook.yaml").write_text(text, "utf-8")
    return path


def test_no_process_shows_or_journals_a_secret_input(api, tmp_path):
    api.kubectl("create", "configmap", "notes", "--from-literal=dsn=old")
    said = []

    def call(*arguments):
        done = shiftwright(*arguments, "--kubeconfig", api.kubeconfig(), "--debug-log", tmp_path / "debug.log")
        said.append(done.stdout + done.stderr)
        return done

    settings = (f"--set=password={SECRET}", f"--set=word=other-{MARK}", "--set=colour=turquoise")
    call("run", runbook(tmp_path, LOGIN), *settings, "--yes", "--script", tmp_path / "plan.sh")
    assert "Note <redacted> in turquoise" in said[0]
    assert api.get("configmap", "notes")["data"]["dsn"] == f"db {SECRET} other-{MARK}"
    assert b64decode(api.get("secret", "login")["data"]["word"]).decode() == f"other-{MARK}"
    [run] = (tmp_path / "state/shiftwright/runs").iterdir()

    refused = json.loads(call("resume", run.name, "--answer=yes", "--take-over", "--json").stdout)
    assert refused["status"] == "failed"
    assert 'Invalid value: "<redacted>"' in refused["findings"][0]["summary"]
    call("report", run.name)
    assert call("undo", run.name, "--yes", "--script", tmp_path / "undo.sh").returncode == 0
    assert api.get("configmap", "notes")["data"] == {"dsn": "old"}

    files = [*tmp_path.glob("*.sh"), tmp_path / "debug.log", *run.parent.glob("*/journal.jsonl")]
    assert len(files) == 5
    for text in (*said, *(file.read_text("utf-8") for file in files)):
        assert MARK not in text
        assert b64encode(f"other-{MARK}".encode()).decode() not in text


NESTING = """\
id: nesting
inputs: {token: {}}
steps:
  - {title: Ask, do: {ask: "Now?"}}
  - {title: Add a set, do: {workflow: infra-machineset, with: {instance_type: "${token}", replicas: 0}}}
"""


def test_a_nested_workflow_gets_the_real_value_and_shows_none(tmp_path):
    with practising(tmp_path / "practice", 4, 0.02) as practice:
        at = ("--kubeconfig", practice.kubeconfig)
        paused = shiftwright("run", runbook(tmp_path, NESTING), f"--set=token={MARK}", "--yes", *at)
        [run] = (tmp_path / "state/shiftwright/runs").iterdir()
        done = shiftwright("resume", run.name, "--answer=yes", *at)
        assert done.returncode == 0, done.stdout
        assert MARK in json.dumps(Kubectl(practice.kubeconfig).get("machinesets", "-n", "openshift-machine-api"))
    journals = [file.read_text("utf-8") for file in run.rglob("journal.jsonl")]
    assert len(journals) == 2
    assert MARK not in "".join([paused.stdout, paused.stderr, done.stdout, done.stderr, *journals])


@pytest.mark.parametrize(
    ("name", "action", "is_secret"),
    [
        ("password", {"run": ["echo", "${password}"], "host": "a"}, True),
        ("password2", {"run": ["echo", "${password2}"], "host": "a"}, True),
        ("tls_key", {"run": ["echo", "${tls_key}"], "host": "a"}, True),
        ("label_key", {"run": ["echo", "${label_key}"], "host": "a"}, False),
        ("it", {"run": ["login", "--password", "${it}"], "host": "a"}, True),
        ("it", {"edit": "/etc/a", "host": "a", "set": {"DB_PASSWORD": "${it}"}}, True),
        ("it", {"patch": "a/secrets/b", "merge": {"stringData": {"c": "${it}"}}}, True),
        ("it", {"edit": "/etc/a", "host": "a", "set": {"LEVEL": "${it}"}}, False),
        ("it", {"patch": "${it}/secrets/b", "merge": {"stringData": {"url": "db.${it}.svc"}}}, False),
        ("secret", {"delete": "a/secrets/${secret}"}, False),
    ],
)
def test_an_input_is_secret_by_its_name_or_place_unless_it_names_a_target(tmp_path, name, action, is_secret):
    text = json.dumps({"id": "a", "inputs": {name: {}}, "steps": [{"title": "A", "do": action}]})
    [field] = catalogue.find(str(runbook(tmp_path, text))).inputs.form()
    assert field.secret is is_secret


SETTING = """\
id: setting
inputs: {key: {}, value: {}}
steps:
  - title: Set ${key} to ${value}
    do:
      create: default/configmaps/setting
      manifest: {apiVersion: v1, kind: ConfigMap, data: {"${key}": "${value}"}}
"""


@pytest.mark.parametrize(
    ("key", "value", "shown", "warnings"),
    [
        ("password", "chosen-at-run-time", "<redacted>", set()),
        ("password", "x9q", "x9q", {"secret-too-short"}),
        ("colour", "ultramarine", "ultramarine", set()),
    ],
)
def test_another_input_may_decide_that_one_is_secret(api, capsys, tmp_path, key, value, shown, warnings):
    settings = (f"--set=key={key}", f"--set=value={value}", "--kubeconfig", api.kubeconfig())
    _, plan = in_process(capsys, "run", runbook(tmp_path, SETTING), "--plan", *settings)
    assert (plan["steps"][0]["title"], ids(plan, "warning")) == (f"Set {key} to {shown}", warnings)


ASKING = "id: asking\ninputs: {password: {pattern: '\\w+'}, colour: {}}\nsteps: [{title: 'Use ${password} ${colour}'}]"


@pytest.mark.parametrize(
    ("settings", "reason"), [((), "password: is needed"), ((f"--set=password={MARK}!",), "the value does not match")]
)
def test_a_refused_secret_gets_a_reason_and_no_echo(capsys, tmp_path, settings, reason):
    code, answer = in_process(capsys, "run", runbook(tmp_path, ASKING), "--set=colour=red", *settings)
    assert code == 2
    assert reason in answer["findings"][0]["summary"]
    assert MARK not in str(answer)


async def test_the_wizard_masks_a_secret_and_nothing_else(tmp_path, monkeypatch):
    workflow = catalogue.find(str(runbook(tmp_path, ASKING)))
    monkeypatch.setattr(catalogue, "read_catalogue", lambda: catalogue.Catalogue([workflow], []))
    async with operating() as operator:
        await operator.sees("asking")
        await operator.press("enter")
        await operator.sees("(needed)")
        await operator.press(*"typed1", "!")
        await operator.sees("•••••••")
        await operator.sees("password the value does not match")
        await operator.press("backspace", "tab", *"red")
        await operator.sees("password  <redacted>")
        await operator.sees("> red")
