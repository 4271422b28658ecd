"""Where RHEL 7's systemd differs from the guest's."""

import json
from fnmatch import fnmatchcase

import pytest

from shiftwright.diagnosis.units.roles import _SERVICES
from shiftwright.model.finding import Problem
from shiftwright.probes.journal import FollowJournal, FollowSystemd, Journal, WonLease
from shiftwright.probes.probe import Output
from shiftwright.probes.systemd import ShowUnits, UnitFiles
from tests.lab.played_hosts import show_219

NODE, DOCKER = "origin-node.service", "docker.service"
NEWER = ("--value", "--timestamp", "--wait", "--grep", "--output-fields", "--no-hostname", "--cursor-file", "--json")


def test_no_probe_uses_a_newer_option_or_asks_for_a_property():
    probes = [UnitFiles("h"), ShowUnits("h", (NODE,)), Journal("h", NODE), WonLease("h", NODE, 7)]
    for probe in (*probes, FollowJournal("h", NODE), FollowSystemd("h")):
        assert not [word for word in " ".join(probe.argv()).split() if word.startswith((*NEWER, "-p", "--property"))]


def test_every_known_service_is_among_those_listed():
    assert all(any(fnmatchcase(f"{name}.service", word) for word in UnitFiles("h").argv()) for name in _SERVICES)


def test_environment_files_have_another_key_and_restarts_are_not_counted():
    unit = ShowUnits("h", (NODE,)).parse(Output(0, show_219(NODE).encode()))[NODE]
    assert unit.is_up and unit.restarts is None and unit.invocation is None
    assert unit.environment_files[0].path.startswith("/etc/sysconfig/") and unit.exec_start


def test_a_show_that_stops_after_the_first_unit_is_unknown():
    with pytest.raises(Problem, match=f"did not show {DOCKER}"):
        ShowUnits("h", (NODE, DOCKER)).parse(Output(1, show_219(NODE).encode()))


def test_a_message_may_be_null_or_bytes_and_no_entries_prove_nothing_without_root():
    lines = [json.dumps({"__REALTIME_TIMESTAMP": "1", "MESSAGE": said}) for said in (None, [104, 105, 255], "plain")]
    probe, none = Journal("h", NODE), b"-- No entries --\n"
    assert [one.message for one in probe.parse(Output(0, "\n".join(lines).encode()))] == ["", "hi\ufffd", "plain"]
    assert probe.parse(Output(0, none, as_root=True)) == ()
    with pytest.raises(Problem, match="may lack permission"):
        probe.parse(Output(0, none))
