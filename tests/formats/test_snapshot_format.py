"""Every later release has to open the snapshots of the earlier ones. Add files; never edit one."""

import gzip
import json
from pathlib import Path

import pytest

from tests.builders import tree
from tests.lab.command import ids, in_process

FIRST = Path(__file__).with_name("snapshot-1.json.gz")  # of the OpenShift 3 practice cluster


@pytest.fixture
def edited(tmp_path, capsys):
    def diagnosed(edit):
        edit(document := json.loads(gzip.decompress(FIRST.read_bytes())))
        (tmp_path / "edited.json").write_text(json.dumps(document))
        return in_process(capsys, "diagnose", "--from", tmp_path / "edited.json")

    return diagnosed


def test_version_1(capsys):
    code, answer = in_process(capsys, "diagnose", "--from", FIRST)
    errors = [finding for finding in answer["findings"] if finding["severity"] == "error"]
    assert code == 1 and tree(errors) == [
        ("unit-bad-flag", [("node-not-ready", ["pods-stranded"])]),
        ("cluster-node-selector", ["cluster-node-selector"]),
    ]
    assert "--master (/etc/sysconfig/atomic-openshift-node, line 2)" in errors[0]["summary"]


def test_what_a_later_release_adds_is_passed_over(edited):
    code, answer = edited(lambda file: file["sources"].append({"source": "Later", "of": {}, "answer": 1, "new": 2}))
    assert code == 1 and "unit-bad-flag" in ids(answer)


def test_a_later_format_is_refused_by_name(edited):
    code, answer = edited(lambda file: file.update(shiftwright_snapshot=2))
    assert code == 2 and "snapshot of format 2" in answer["findings"][0]["summary"]


@pytest.mark.parametrize("answer", [7, [7], [{}], [{"metadata": 7}]])
def test_a_damaged_answer_is_refused(edited, answer):
    def damage(file):
        next(one for one in file["sources"] if one["of"].get("resource") == "nodes")["answer"] = answer

    assert edited(damage)[0] == 2
