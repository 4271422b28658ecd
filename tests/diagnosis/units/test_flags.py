"""A bad flag is named with its file and line, and only it and one blank go, however it is written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiftwright.diagnosis.units.command_line import CommandLine
from shiftwright.diagnosis.units.flags import FlagError, bad_flags, fixed_files
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.hosts import EditFile
from shiftwright.probes.systemd import EnvironmentFile
from shiftwright.workflows.repair_units import WORKFLOW
from tests.diagnosis.units.recorded import (
    API,
    CONTROLLERS,
    DOCKER,
    ETCD,
    LOOPING,
    NODE,
    NODE_CONFIG,
    SYSCONFIG,
    USAGE,
    master,
    node,
)

CONFIG = f"CONFIG_FILE={NODE_CONFIG}\n"
FRAGMENT, DROP_IN = f"/usr/lib/systemd/system/{NODE}", f"/etc/systemd/system/{NODE}.d/10-local.conf"


def refusing(box, blamed="--config", **state):
    return box.fail(NODE, f"unknown flag: {blamed}", *USAGE, **state)


def edits(recorded, **answers):
    changes = (step.do for step in recorded.steps(WORKFLOW, host="all", **answers))
    return {change.edit_file: change.content for change in changes if isinstance(change, EditFile)}


def raw(text):
    return text.encode("utf-8", "surrogateescape")


# What goes is between « and ».
WRITTEN = [
    'OPTIONS="«--master=https://m1:8443 »--loglevel=4"\n',
    'OPTIONS="--loglevel=4« --master=https://m1:8443»"\n',
    "OPTIONS='--loglevel=4  «--master=x » --hostname=n1'\n",
    "OPTIONS=«--master=x»\n",
    'OPTIONS="«--master=x»"',
    'OPTIONS="«--master https://m1:8443 »--loglevel 4"\n',
    'OPTIONS="«--insecure »--loglevel=4"\n',
    'OPTIONS="«-master=x\t»--loglevel=4"\n',
    "OPTIONS=\"«--labels='a b' »--loglevel=4\"\n",
    "OPTIONS=\"«'--master=x' »--loglevel=4\"\n",
    'OPTIONS="«--labels=\\"a b\\" »--loglevel=4"\n',
    'OPTIONS="--loglevel=4 \\\n  «--master=x »\\\n  --hostname=n1"\n',
    'OPTIONS="--loglevel=4\n  «--master=x »--hostname=n1"\n',
    '# OPTIONS="--master=x --loglevel=4"\r\nOPTIONS="«--master=x »--loglevel=4"\r\n',
    'OPTIONS="--master=x"\n  OPTIONS = "«--master=x »--loglevel=4"  \nOTHER="--master=x"\n',
    '# caf\udce9\nOPTIONS="«--master=x »--loglevel=4« --peers=a,b»"\n',
    'OPTIONS="«--master=x --master=y »--loglevel=4"\n',
    'OPTIONS="--hostname=--master« --master=--hostname»"\n',
    '\ufeff# saved on Windows\r\nOPTIONS="«--master=x »--loglevel=4"\r\n',
    'OPTIONS="--loglevel=2« --v=4»"\n',
]


@pytest.mark.parametrize("state", [{}, LOOPING], ids=["failed", "looping"])
@pytest.mark.parametrize("marked", WRITTEN)
def test_only_the_flag_and_one_blank_go(hosts, marked, state):
    box = refusing(node(), **state)
    head, tail = ("", CONFIG) if marked.startswith("\ufeff") else (CONFIG, "")
    box.files[SYSCONFIG] = head + marked.replace("«", "").replace("»", "") + tail
    kept = "".join(piece.rpartition("»")[2] for piece in marked.split("«"))
    assert edits(hosts(n1=box)) == {SYSCONFIG: raw(head + kept + tail)}


def test_the_summary_names_flag_file_and_line_and_not_the_scapegoat(hosts):
    [finding] = hosts(n1=refusing(node("'--master=x --loglevel=4'"))).findings()
    assert finding.id == "unit-bad-flag"
    assert finding.summary == f"Unknown flag --master ({SYSCONFIG}, line 1): {NODE} on n1 has failed"
    assert finding.fix.endswith("shiftwright run repair-units --set host=n1")


def test_the_last_environment_file_wins(hosts):
    files = (EnvironmentFile(SYSCONFIG), EnvironmentFile("/etc/absent", True), EnvironmentFile("/etc/local", True))
    box = refusing(node("--master=x"), environment_files=files)
    box.files["/etc/local"] = "OPTIONS=--loglevel=2 --peers=y\n"
    assert edits(hosts(n1=box)) == {"/etc/local": b"OPTIONS=--loglevel=2\n"}


@pytest.mark.parametrize(
    "marked",
    [
        "[Service]\nExecStart=\nExecStart=/usr/bin/openshift start node «--master=x »--config=${CONFIG_FILE}\n",
        "[Service]\nExecStart=\nExecStart=/usr/bin/openshift start node \\\n  «--master ${M} »\\\n  $OPTIONS\n",
        '[Service]\nEnvironment="MORE=«--master=x »--hostname=n1"\nExecStart=\nExecStart=/o start node $MORE\n',
    ],
)
def test_a_flag_in_a_drop_in_needs_a_reload(hosts, marked):
    box = refusing(node(), "--master", drop_ins=(DROP_IN,))
    box.files[DROP_IN] = marked.replace("«", "").replace("»", "")
    assert edits(hosts(n1=box)) == {DROP_IN: raw(marked.partition("«")[0] + marked.partition("»")[2])}
    assert "Have systemd on n1 read its unit files again" in hosts(n1=box).titles(WORKFLOW, host="n1")


def test_flags_in_two_files(hosts):
    box = refusing(node("--peers=y"))
    box.files[FRAGMENT] = box.files[FRAGMENT].replace("$OPTIONS", "--master=x $OPTIONS")
    assert edits(hosts(n1=box)) == {FRAGMENT: raw(node().files[FRAGMENT]), SYSCONFIG: raw("OPTIONS=\n" + CONFIG)}


def test_a_file_that_two_units_read_is_written_once(hosts):
    box = master()
    box.files["/etc/shared"] = "OPTIONS=--peers=y --loglevel=2\n"
    for name in (API, CONTROLLERS):
        box.fail(name, "unknown flag: --peers", *USAGE, environment_files=(EnvironmentFile("/etc/shared"),))
    assert sum(isinstance(step.do, EditFile) for step in hosts(m1=box).steps(WORKFLOW, host="m1")) == 1
    assert edits(hosts(m1=box)) == {"/etc/shared": b"OPTIONS=--loglevel=2\n"}


def test_docker_behind_a_shell_prints_no_options(hosts):
    line = "/bin/sh -c '/usr/bin/docker-current daemon \\\n $OPTIONS 2>&1 | /usr/bin/forward-journald -tag docker'"
    box = node().add(DOCKER, line, "OPTIONS='--selinux-enabled --turbo'\n").stop(NODE)
    box.fail(DOCKER, "flag provided but not defined: --turbo", "See 'docker daemon --help'.")
    assert edits(hosts(n1=box)) == {"/etc/sysconfig/docker": b"OPTIONS='--selinux-enabled'\n"}


def test_etcd_takes_one_dash_or_two(hosts):
    box = master().add(ETCD, '/bin/bash -c "GOMAXPROCS=$(nproc) /usr/bin/etcd --name=a --peers=b -data-dir=c"')
    box.fail(ETCD, "flag provided but not defined: -peers", "usage: etcd [flags]", "  --name 'x'", "  --data-dir 'x'")
    [text] = edits(hosts(m1=box)).values()
    assert text.endswith(b'/usr/bin/etcd --name=a -data-dir=c"\n')


def test_the_flags_of_docker_run_are_not_the_daemons(hosts):
    box = node().add(
        NODE, "/usr/bin/docker run --rm -v /:/rootfs --net=host ose start node $OPTIONS", "OPTIONS=--master=x"
    )
    assert edits(hosts(n1=refusing(box, "--master"))) == {SYSCONFIG: b"OPTIONS="}


def test_a_list_that_lacks_a_working_flag_condemns_only_the_blamed_one(hosts):
    box = refusing(node("--deprecated=1 --master=x --hidden=2"), "--master")
    assert edits(hosts(n1=box))[SYSCONFIG].startswith(b"OPTIONS=--deprecated=1 --hidden=2\n")


def test_without_a_list_the_first_flag_is_not_taken_out(hosts):
    recorded = hosts(n1=node("--master=x").fail(NODE, "unknown flag: --config"))
    assert not edits(recorded)
    assert recorded.checks(WORKFLOW, host="n1")["unit-bad-flag"].severity == "error"


def test_a_flag_that_was_taken_out_by_hand_is_not_blamed_again(hosts):
    recorded = hosts(n1=refusing(node()))
    assert [finding.id for finding in recorded.findings()] == ["unit-failed"]
    assert recorded.titles(WORKFLOW, host="n1") == [f"Start {NODE} on n1"]


@pytest.mark.parametrize("typed", ["--loglevle", "--log-level", "-loglevel", "--LogLevel"])
def test_a_near_miss_is_asked_about_before_anything_changes(hosts, typed):
    recorded = hosts(n1=refusing(node(f"{typed}=4")))
    assert isinstance(recorded.steps(WORKFLOW, host="n1")[0].do, Ask)
    assert edits(recorded)[SYSCONFIG].startswith(b"OPTIONS=--loglevel=4\n")
    assert not isinstance(recorded.steps(WORKFLOW, host="n1", misspelt="correct")[0].do, Ask)
    assert edits(recorded, misspelt="remove")[SYSCONFIG].startswith(b"OPTIONS=\n")


def test_no_secret_is_in_a_finding(hosts):
    box = refusing(node("--token hunter2 --password=hunter2"))
    box.files[SYSCONFIG] += "AWS_SECRET_ACCESS_KEY=hunter2\n"
    assert "hunter2" not in repr(hosts(n1=box).findings())


def test_a_kubelet_argument_on_3_10_belongs_to_the_config_map(hosts):
    box = node().add(NODE, "/usr/local/bin/openshift-node", "BOOTSTRAP_CONFIG_NAME=node-config-compute\n")
    box.files[NODE_CONFIG] = "kind: NodeConfig\nkubeletArguments:\n  turbo:\n  - 'true'\n"
    recorded = hosts("3.11", n1=box.fail(NODE, "F0301 12:00:00.0 7 server.go:148] unknown flag: --turbo", **LOOPING))
    finding = recorded.checks(WORKFLOW, host="n1")["unit-bad-flag"]
    assert finding.severity == "error" and f"--turbo ({NODE_CONFIG}, line 3)" in finding.summary
    assert "ConfigMap node-config-compute in the namespace openshift-node" in finding.fix
    assert not edits(recorded)


def test_a_kubelet_flag_on_4_belongs_to_a_machine_config(hosts):
    box = node()
    box.units.clear()
    box.add("kubelet.service", "/usr/bin/kubelet --hostname=n1 --turbo")
    recorded = hosts(n1=box.fail("kubelet.service", *USAGE, "unknown flag: --turbo"))
    assert "MachineConfig" in recorded.checks(WORKFLOW, host="n1")["unit-bad-flag"].fix
    assert not edits(recorded)


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["--loglevel=2", "--hostname n", "--bad=1", "--worse 2", "'--worst=a b'"]), max_size=5),
    st.sampled_from([" ", "\t", "  ", " \\\n "]),
)
def test_the_good_flags_stay_in_order(flags, blank):
    box = node(f'"{blank.join(flags)}"')
    command = CommandLine(box.units[NODE], box.files)
    refusal = FlagError("", "--config", frozenset({"--config", "--loglevel", "--hostname"}), False)
    texts = fixed_files(command, bad_flags(command, refusal), respell=False)
    good = [word for flag in flags if flag.startswith(("--l", "--h")) for word in flag.split()]
    assert command.with_files(texts).argv[4:] == good
