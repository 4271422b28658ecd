"""`for_each`, inner runbooks, `list`, `secret` and `file` inputs, and the wait for a pool, on a real API server."""

import itertools
import json
import re
from base64 import b64decode, b64encode

import pytest
import yaml

from shiftwright.cluster.state_files import state_folder
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import read_run
from shiftwright.text import span
from shiftwright.workflows.runbooks import model
from tests.engine.scenario import config_map
from tests.lab.command import ids, in_process
from tests.lab.openshift import define, definition, set_status

_numbers = itertools.count()
ASK = {"title": "Ask", "do": {"ask": "Now?"}}


def mark(key="seen", value="${item}", name="${item}"):
    return {"title": f"Set {key}", "do": {"patch": "${ns}/configmaps/" + name, "merge": {"data": {key: value}}}}


def each(*steps, **more):
    return {"for_each": "${ns}/configmaps/*?labels=turn=yes", "steps": list(steps)} | more


class Bench:
    """A namespace with the selected ConfigMaps a, b and c, and one that is not selected."""

    def __init__(self, api, capsys, folder):
        self.api, self.capsys, self.folder, self.ns = api, capsys, folder, f"loop-{next(_numbers)}"
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.ns}}
        api.create(namespace, *map(self.selected, "cab"), config_map(self.ns, "other"))

    def selected(self, name):
        made = config_map(self.ns, name)
        return made | {"metadata": made["metadata"] | {"labels": {"turn": "yes"}}}

    def write(self, *steps, name="mine", **inputs):
        runbook = {"id": name, "inputs": {"ns": {"default": self.ns}} | inputs, "steps": list(steps)}
        (path := self.folder / f"{name}.yaml").write_text(yaml.safe_dump(runbook), "utf-8")
        return path

    def ask(self, *arguments):
        return in_process(self.capsys, *arguments, "--kubeconfig", self.api.kubeconfig())

    def kubectl(self, *arguments):
        self.api.kubectl(*arguments, "-n", self.ns)

    def data(self):
        found = self.api.get("configmaps", "-n", self.ns)["items"]
        return {one["metadata"]["name"]: one["data"] for one in found if one.get("data")}


@pytest.fixture
def bench(api, capsys, tmp_path):
    return Bench(api, capsys, tmp_path)


def said(answer, id):
    return [finding["summary"] for finding in answer["findings"] if finding["id"] == id]


class Killed(BaseException):
    pass


def test_a_loop_that_is_killed_at_every_journal_line_writes_once_and_in_order_and_is_undone(bench, monkeypatch):
    """Each runner dies at its next line: first before the line is written, and then directly after."""
    append, deaths, seen = Journal.append, [], len(bench.api.audit())

    def dying(journal, record):
        if record.event in ("approved", "started"):
            append(journal, record)
            return
        deaths.append(line := (record.event, getattr(record, "step", None)))
        if deaths.count(line) > 1:
            append(journal, record)
        if deaths.count(line) <= 2:
            raise Killed

    with monkeypatch.context() as patched:
        patched.setattr(Journal, "append", dying)
        with pytest.raises(Killed):
            bench.ask("run", bench.write(each(mark("first"), mark("second"))), "--yes")
        [run] = [folder.name for folder in (state_folder() / "runs").iterdir()]
        for _ in range(2 * (6 * 3 + 2 + 1) - 1):  # six writes, the step that names new items, and the end
            with pytest.raises(Killed):
                bench.ask("resume", run)
    assert read_run(Journal(run)).status == "done"
    written = [write for write in bench.api.writes(seen) if bench.ns in write]
    assert [re.search(r"configmaps/(.)", write)[1] for write in written] == list("aabbcc")
    assert bench.data() == {name: {"first": name, "second": name} for name in "abc"}
    assert (bench.ask("undo", run, "--yes")[0], bench.data()) == (0, {})


def test_only_the_items_of_the_plan_are_touched_and_the_others_are_named(bench):
    bench.api.create(bench.selected("d"))
    run = bench.ask("run", bench.write(ASK, each(mark("first"), mark("second"))), "--yes")[1]["run"]
    bench.kubectl("delete", "configmap", "a", "b")
    bench.kubectl("label", "configmap", "c", "turn-")
    bench.api.create(bench.selected("b"), bench.selected("late"))
    code, done = bench.ask("resume", run, "--answer=yes")
    assert (code, done["status"], bench.data()) == (0, "done", {"d": {"first": "d", "second": "d"}})
    fates = sorted(summary.split("/configmaps/", 1)[1][:12] for summary in said(done, "item-left-out"))
    assert fates == ["a is gone, s", "b is another", "c is being d"]
    assert said(done, "item-not-planned") == ["New since the plan, and not touched by the loop: b, late"]
    assert (bench.ask("undo", run, "--yes")[0], bench.data()) == (0, {})


def test_an_item_that_goes_halfway_needs_consent_unless_the_loop_deleted_it(bench):
    path = bench.write(each(mark("${item}", name="other"), ASK, mark()))
    run = bench.ask("run", path, "--yes")[1]["run"]
    bench.kubectl("delete", "configmap", "a")
    [question] = said(bench.ask("resume", run)[1], "needs-answer")
    assert "Leave out the rest?" in question
    assert len(said(bench.ask("resume", run, "--answer=leave-out")[1], "item-left-out")) == 1
    assert bench.data() == {"other": {"a": "a", "b": "b"}}

    delete = {"title": "Delete", "do": {"delete": "${ns}/configmaps/${item}"}}
    code, done = bench.ask("run", bench.write(each(delete, mark("${item}", "gone", "other"))), "--yes")
    assert (code, ids(done, "warning"), bench.data()) == (0, set(), {"other": {"a": "a", "b": "gone", "c": "gone"}})


def test_the_guards_run_again_for_each_item(bench):
    def node(name):
        return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {"loop": bench.ns}}}

    bench.api.create(node("one"), node("two"))
    loop = {"for_each": "nodes/*?labels=loop=${ns}", "steps": [{"title": "Go", "do": {"delete": "nodes/${item}"}}]}
    run = bench.ask("run", bench.write(ASK, loop), "--yes")[1]["run"]
    spec = {"nodeName": "two", "containers": [{"name": "app", "image": "app"}]}
    bench.kubectl("create", "serviceaccount", "default")
    bench.api.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": bench.ns}, "spec": spec}
    )
    held = bench.ask("resume", run, "--answer=yes")[1]
    assert (held["status"], "no-drain" in ids(held, "error")) == ("paused", True)
    assert [one["metadata"]["name"] for one in bench.api.get("nodes")["items"]] == ["two"]


def test_no_item_and_too_many_block_the_plan(bench, monkeypatch):
    def verdict(loop, *more):
        code, answer = bench.ask("run", bench.write(loop), "--yes", *more)
        return code, ids(answer, "error"), ids(answer, "warning")

    nothing = each(mark(), for_each="${ns}/configmaps/*?labels=turn=no")
    assert verdict(nothing) == verdict(each(mark(), for_each="${ns}/configmap/*")) == (1, {"no-items"}, set())
    assert verdict(nothing, "--accept=no-items") == verdict(nothing | {"optional": True}) == (0, set(), {"no-items"})
    assert verdict(each(mark(), for_each="configmaps/*"))[0] == 1
    for limit in ("MAX_ITEMS", "MAX_PLANNED_STEPS"):
        with monkeypatch.context() as patched:
            patched.setattr(model, limit, 2)
            assert verdict(each(mark())) == (1, {"runbook-too-large"}, set())
    assert bench.data() == {}


def test_the_items_of_a_list_stay_text(bench):
    words = {"for_each": "${words}", "as": "word", "steps": [mark("${item}", "${word}", "other")]}
    path, odd = bench.write(each(words), words={"type": "list"}), "$(x) ${ns} '{a: b}'"
    assert bench.ask("run", path, f"--set=words=first,{odd}", "--yes")[0] == 0
    assert bench.data() == {"other": dict.fromkeys("abc", odd)}
    path = bench.write({"for_each": "${words}", "steps": [mark()]}, words={"type": "list"})
    for word in ("*", "a?labels=x", "../secrets/a"):
        code, refused = bench.ask("run", path, f"--set=words=a,{word}", "--yes")
        assert code == 1 and "cannot be a part of an address" in refused["findings"][0]["summary"]


def test_a_runbook_in_a_loop_is_in_the_plan_and_its_file_is_not_read_again(bench):
    inner = bench.write(mark(value="reviewed", name="${which}"), name="inner", which={})
    step = {"title": "Inner", "do": {"workflow": "inner.yaml", "with": {"which": "${item}"}}}
    paused = bench.ask("run", bench.write(ASK, each(step)), "--yes")[1]
    assert [step["title"] for step in paused["steps"][1:4]] == [f"Inner: Set seen ({name})" for name in "abc"]
    assert all("+  seen: reviewed" in step["diff"] for step in paused["steps"][1:4])
    inner.write_text(inner.read_text("utf-8").replace("reviewed", "slipped-in"), "utf-8")
    assert bench.ask("resume", paused["run"], "--answer=yes")[0] == 0
    assert bench.data() == {name: {"seen": "reviewed"} for name in "abc"}
    assert (bench.ask("undo", paused["run"], "--yes")[0], bench.data()) == (0, {})


def test_a_secret_and_a_secret_file_reach_no_record_also_through_an_inner_runbook(bench, tmp_path, monkeypatch):
    content, word = "first: planted-line-of-the-file\nsecond: another-planted-line\n", "planted-word"
    (file := tmp_path / "key.txt").write_text(content, "utf-8")
    manifest = {"apiVersion": "v1", "kind": "Secret", "stringData": {"key": "${text}"}}
    create = {"title": "Create", "do": {"create": "${ns}/secrets/key", "manifest": manifest}}
    steps = create, mark("copy", "${text} and ${word}", "other")
    bench.write(*steps, name="inner", text={"type": "file"}, word={"type": "secret"})
    step = {"title": "Inner", "do": {"workflow": "./inner.yaml", "with": {"text": "${notes}", "word": "${plain}"}}}
    path = bench.write(ASK, step, notes={"type": "file"}, plain={})
    log, script = ("--debug-log", tmp_path / "log"), ("--script", tmp_path / "script")
    answers = [bench.ask("run", path, f"--set=notes={file}", f"--set=plain={word}", "--yes", *script, *log)]
    run = answers[0][1]["run"]
    file.write_text("changed", "utf-8")
    for command in (("resume", run, "--answer=yes"), ("report", run), ("undo", run, "--plan")):
        monkeypatch.setattr("shiftwright.model.secret_values._known", set())  # as in a new process
        answers.append(bench.ask(*command, *log))
    assert [code for code, _ in answers] == [1, 0, 0, 0]
    assert b64decode(bench.api.get("secret", "key", "-n", bench.ns)["data"]["key"]).decode() == content
    assert bench.data() == {"other": {"copy": f"{content} and {word}"}}
    shown = json.dumps(answers) + "".join(one.read_text("utf-8") for one in (log[1], script[1], Journal(run).path))
    assert "planted" not in shown and b64encode(content.encode()).decode()[:24] not in shown
    assert str(file) in shown


CONFIG = "machineconfiguration.openshift.io"


@pytest.fixture(scope="module")
def pools(api):
    define(api, definition(f"machineconfigpools.{CONFIG}", "MachineConfigPool"))


class Pool:
    """A pool of two nodes, whose status the test writes as the machine-config controller does."""

    def __init__(self, bench):
        self.api, self.name = bench.api, bench.ns
        spec = {"configuration": {"name": "old"}, "nodeSelector": {"matchLabels": {"pool": self.name}}}
        kind = {"apiVersion": f"{CONFIG}/v1", "kind": "MachineConfigPool"}
        self.api.create(kind | {"metadata": {"name": self.name}, "spec": spec})
        self.report("old", 2, "Updated")

    def specify(self, **spec):
        self.api.kubectl("patch", "machineconfigpool", self.name, "--type=merge", "-p", json.dumps({"spec": spec}))

    def report(self, has, updated, *true):
        generation = self.api.get("machineconfigpool", self.name)["metadata"]["generation"]
        conditions = [{"type": kind, "status": "True", "message": f"{kind} says why"} for kind in true]
        status = {"configuration": {"name": has}, "machineCount": 2, "updatedMachineCount": updated}
        status |= {"observedGeneration": generation, "conditions": conditions}
        set_status(self.api, "machineconfigpool", self.name, status)

    def roll_out(self, name):
        self.specify(configuration={"name": name})
        self.report(name, 2, "Updated")


WAIT = {"until": [{"pool_updated": "${ns}"}]}
BRIEFLY = "--timeout=0.01"


def test_the_wait_for_a_pool_passes_only_after_a_rollout_that_began_after_the_write(bench, pools):
    pool = Pool(bench)
    path = bench.write(ASK, mark("first", "1", "a") | WAIT, mark("second", "2", "a"), {"title": "Wait"} | WAIT)
    run = bench.ask("run", path, "--yes")[1]["run"]

    def waits(*more):
        code, answer = bench.ask("resume", run, BRIEFLY, *more)
        assert (code, answer["status"]) == (1, "failed")
        return said(answer, "timeout")[0], ids(answer, "warning")

    pool.roll_out("of-someone-else")
    assert "has not begun a rollout" in waits("--answer=yes")[0]
    pool.specify(configuration={"name": "new"})  # the status still says Updated
    assert "0 of 2 nodes updated" in waits()[0]
    pool.report("of-someone-else", 1, "Updating", "NodeDegraded", "Degraded")
    assert waits() == (
        f"'Set first' was not verified within {span(0.01)}: pool {pool.name} is degraded",
        {"pool-degraded"},
    )
    assert bench.data() == {"a": {"first": "1"}}
    pool.report("new", 2, "Updated")
    assert "'Wait' was not verified" in waits()[0] and "still new" in waits()[0]
    pool.roll_out("newer")
    assert bench.ask("resume", run, BRIEFLY)[0] == 0
    assert "still newer" in said(bench.ask("undo", run, "--yes", BRIEFLY)[1], "timeout")[0]


def test_a_paused_pool_is_named_by_the_plan_and_by_the_wait_and_an_unpause_is_waited_for(bench, pools):
    pool = Pool(bench)
    pool.specify(paused=True, configuration={"name": "new"})
    pool.report("old", 0)
    path = bench.write(mark(value="1", name="a") | WAIT)
    assert ids(bench.ask("run", path, "--yes")[1], "error") == {"pool-paused"}
    failed = bench.ask("run", path, "--yes", "--accept=pool-paused")[1]
    assert (failed["status"], ids(failed, "error")) == ("failed", {"pool-paused"})
    undo = bench.ask("undo", failed["run"], "--yes")[1]["run"]
    pool.roll_out("old")  # its nodes never left this one
    assert bench.ask("resume", undo, BRIEFLY)[0] == 0
    pool.specify(configuration={"name": "new"})
    pool.report("old", 0)

    do = {"patch": f"machineconfigpools.{CONFIG}/{pool.name}", "merge": {"spec": {"paused": False}}}
    waiting = bench.ask("run", bench.write({"title": "Unpause", "do": do} | WAIT), "--yes", BRIEFLY)[1]
    assert ids(waiting, "error") == {"timeout"}
    pool.report("new", 2, "Updated")
    assert bench.ask("resume", waiting["run"], BRIEFLY)[0] == 0
