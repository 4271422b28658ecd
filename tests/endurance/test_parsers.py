"""Damaged input gives a result or a clear error: never another exception, and never a hang."""

import gzip
import json
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
import trustme
import yaml

from shiftwright.cluster.api.login.kubeconfig import load_target
from shiftwright.cluster.gate import Gate
from shiftwright.cluster.options import Options
from shiftwright.cluster.settings_file import config_folder, read_settings
from shiftwright.cluster.ssh.route import Destination, route_to
from shiftwright.demo.practice import practising
from shiftwright.diagnosis.scaleup.transcript import Transcript
from shiftwright.engine.approval.plan_file import digest_of, read_plan
from shiftwright.engine.approval.verify import step_in
from shiftwright.inventory.login import Login
from shiftwright.model.finding import Problem
from shiftwright.probes import certificates, files, health, journal, processes, readiness, static_pods, stores, systemd
from shiftwright.probes import disk_usage as extents
from shiftwright.probes.probe import Output
from shiftwright.probes.vitals import ReadVitals
from shiftwright.workflows import catalogue
from shiftwright.workflows.runbooks.edits import Editor
from tests.diagnosis.units import recorded
from tests.endurance.damage import damaged, no_hang, reshaped
from tests.lab.command import ids, in_process

RUNBOOKS = sorted((Path(__file__).parents[2] / "assets/runbooks").glob("*.yaml"))
PLAN = Path(__file__).parents[1] / "formats/plan-1.json"
SHOWN = b"""\
Id=etcd.service
Names=etcd.service
LoadState=loaded
ActiveState=activating
SubState=auto-restart
NRestarts=3
InactiveExitTimestamp=Thu 2018-03-01 12:00:00 UTC
ExecMainStartTimestampMonotonic=9000000
ExecStart={ path=/bin/bash ; argv[]=/bin/bash -c etcd --name="${ETCD_NAME}" ; ignore_errors=no ; pid=7 ; status=1 }
Environment=GOTRACEBACK=crash "OPTIONS=--a \\"b c\\""
EnvironmentFile=/etc/etcd/etcd.conf (ignore_errors=yes)
Requires=basic.target -.mount

"""
LOGGED = b"""\
{"__REALTIME_TIMESTAMP":"1519905600000000","__MONOTONIC_TIMESTAMP":"9000000","_PID":"7","MESSAGE":"unknown flag"}
{"__REALTIME_TIMESTAMP":"1519905601000000","PRIORITY":"3","MESSAGE":[104,105,255],"UNIT":["a.service","b.service"]}
"""
PRINTED = {
    processes.ReadProcesses("h", (7,), ("A",)): b"\x017 S 1 7\x02/bin/a\0-b\0\x02PATH=/bin\0A=b c\0\x01end",
    processes.Listeners("h", 53): b'tcp LISTEN 0 1 127.0.0.1:53 0.0.0.0:* users:(("perl",pid=812,fd=3))\n',
    files.PathStates("h", ("/a", "/b")): b"ok\nmissing\n",
    stores.ThinPools("h"): b"vg-docker--pool: 0 409600 thin-pool 1 20/1024 1500/3200 - rw no_discard_passdown\n",
    stores.AskEtcd("h", "http://a:1", ()): (
        b'[{"Status":{"dbSize":20480}}]\n{"members":[{"name":"a","peerURLs":["http://a:2"]}]}\n'
        b"memberID:1 alarm:NOSPACE\nend\n"
    ),
    systemd.ShowUnits("h", ("etcd.service",)): SHOWN,
    systemd.UnitFiles("h"): b"etcd.service enabled\ngetty@.service enabled enabled\n",
    journal.Journal("h", "etcd.service"): LOGGED,
    ReadVitals("h"): b"disk fd00 4096 100 50 1000 900 /var\nuptime 90.5\nclock 1519905600\n",
    files.ReadFile("h", "/etc/hosts"): b"644:0:0:root:root:regular file\nsystem_u:object_r:etc_t:s0\n::1 localhost\n",
    extents.MeasurePaths("h", ("/etc",)): b"120 4096 77 /etc\nend\n",
    certificates.ReadCertificates("h"): b"\nfile /etc/etcd/ca.crt\n" + trustme.CA().cert_pem.bytes(),
    health.AskHealth("h", "https://127.0.0.1:2379/health"): b'{"health": "true"}\n200',
    static_pods.ReadStaticPods("h"): b"etcd.yaml\napiserver.yaml\n  71  500 etcd\n  72  9 openshift start master api\n",
    static_pods.PodLog("h", "api"): b'{"log":"I0301 serving\\n"}\n2018-03-01T12:00:00Z stderr F stopping\n',
    readiness.ReadReadiness("h"): b"name n1\nfull n1.lab\nmemory 8000000\naddress 192.0.2.5\ndevice eth0\nend\n",
    readiness.Resolve("h", "n1"): b"192.0.2.5 n1.example.com n1\n",
    readiness.NodePackages("h"): b"Available Packages\norigin-node.x86_64   3.9.0-1.el7   origin\n",
    readiness.NodeFromMaster("h", "n1"): b'{"metadata": {"name": "n1"}, "status": {"conditions": []}}',
}
SYSCONFIG = b"""\
# The node's settings
OPTIONS="--loglevel=2 --zebra 1 \\
  '--hostname=a b'"
CONFIG_FILE=/etc/origin/node/node-config.yaml
IMAGE_VERSION='v3.9'"-1"
"""
UNIT_FILE = b"""\
[Service]
Environment="GOTRACEBACK=crash" EXTRA=--zebra
; as packaged
ExecStart=/bin/bash -c "exec /usr/bin/openshift start node \\
  --config=${CONFIG_FILE} $OPTIONS $EXTRA 2>&1"
"""
# Nothing in it runs a command or looks a name up, so neither does a damaged copy.
SSH_CONFIG = b"""\
Include conf.d/*.conf
Host node* !node9
  HostName %h.example.com
  Port=2222
  IdentityFile "~/.ssh/key of %r"
  ProxyJump ops@jump:22
Match host *.example.com !user root
  ConnectTimeout 1m30s
  UserKnownHostsFile ${HOME}/known %d/%C
Host jump
  ProxyCommand nc %h %p # through the gateway
"""
SETTINGS = b"""\
version = 1
theme = "dark"

[contexts."prod-*"]
read_only = true
inventory = "~/hosts"
lock_namespace = "ops"
"""
KUBECONFIG = b"""\
current-context: lab
clusters: [{name: lab, cluster: {server: "https://127.0.0.1:6443", certificate-authority: ca.crt}}]
users:
- name: me
  user: {token: abc, as: carol, as-groups: [ops]}
contexts: [{name: lab, context: {cluster: lab, user: me, namespace: shop}}]
"""
PLAYED = b"""\
TASK [Install the node] ********
ok: [node1 -> localhost]
FAILED - RETRYING: Wait (3 retries left).
fatal: [node2]: FAILED! => {"changed": false, "msg": ["No package", 1]}
PLAY RECAP ********
node2                      : ok=12   changed=3    unreachable=0    failed=1
"""


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("probe", PRINTED, ids=lambda probe: type(probe).__name__)
def test_what_a_host_prints(fuzz, probe):
    fuzz(lambda printed: probe.answer(Output(0, printed, as_root=True)), PRINTED[probe], times=600, stretches=10)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "sample"),
    [(recorded.SYSCONFIG, SYSCONFIG), (f"/usr/lib/systemd/system/{recorded.NODE}", UNIT_FILE)],
    ids=["sysconfig", "unit file"],
)
def test_the_files_of_a_unit_that_refuses_a_flag(fuzz, tmp_path, path, sample):
    box = recorded.node().fail(recorded.NODE, "unknown flag: --zebra", *recorded.USAGE)
    hosts = recorded.Recorded(tmp_path, {"n1": box})

    def diagnose(content):
        box.files[path] = content.decode("utf-8", "surrogateescape")
        assert hosts.findings()

    fuzz(diagnose, sample, times=100, stretches=0.3)


def test_a_sysconfig_file_that_a_runbook_edits(fuzz):
    def edit(content):
        editor = Editor(content.decode("utf-8", "surrogateescape"), "the file")
        editor.set("DEBUG_LOGLEVEL", "a $b")
        editor.set_flag("OPTIONS", "--loglevel", "4")
        assert editor.has("DEBUG_LOGLEVEL")

    fuzz(edit, SYSCONFIG, times=100, stretches=0.3)


@pytest.mark.slow
def test_ssh_config(fuzz, tmp_path):
    node = Destination("node1", Login("node1"))
    fuzz(lambda data: route_to(node, saved(tmp_path / "ssh_config", data), Gate()), SSH_CONFIG, times=400, stretches=10)


def test_settings(fuzz):
    fuzz(lambda data: saved(config_folder() / "settings.toml", data) and read_settings(), SETTINGS)


def test_a_kubeconfig(fuzz, tmp_path):
    fuzz(lambda data: load_target(Options(saved(tmp_path / "kubeconfig", data))), KUBECONFIG)


def test_what_ansible_prints(fuzz):
    def read(printed):
        transcript = Transcript()
        transcript.feed(printed)
        return transcript.progress, [failure.message for failure in transcript.failures]

    fuzz(read, PLAYED, times=600, stretches=10)


@pytest.mark.parametrize("runbook", RUNBOOKS, ids=lambda path: path.stem)
def test_a_runbook(fuzz, effort, tmp_path, runbook):
    def read(data):
        return catalogue.read_runbook(saved(tmp_path / "runbook.yaml", data))

    fuzz(read, runbook.read_bytes(), times=40)
    for data in map(partial(reshaped, yaml.safe_load(runbook.read_bytes())), range(40 * effort)):
        with no_hang(data), suppress(Problem):
            read(yaml.safe_dump(data).encode())


def test_a_saved_plan(fuzz, effort, tmp_path):
    def read(data):
        plan = read_plan(saved(tmp_path / "plan.json", data))
        return plan.origin, list(map(step_in, plan.steps))

    fuzz(read, PLAN.read_bytes(), times=100)
    for data in map(partial(reshaped, json.loads(PLAN.read_bytes())), range(100 * effort)):
        with no_hang(data), suppress(Problem):  # with a fitting digest, so that the damage gets past that test
            read(json.dumps(data | {"digest": digest_of(data)} if isinstance(data, dict) else data).encode())


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda plan: b"", "It is empty"),
        (lambda plan: plan[:1000], "cut short"),
        (lambda plan: b"```json\n" + plan + b"```\n", "Line 1 is a Markdown fence"),
        (lambda plan: plan.replace(b"  ", "\xa0 ".encode()), "Line 2 has a no-break space"),
        (lambda plan: plan.replace(b'"kind"', "\u201ckind\u201d".encode()), "Line 2 has curly quotes"),
        (lambda plan: plan.replace(b"Mark shop", b"Mark\nshop"), "wraps long lines"),
        (gzip.compress, "unpack it"),
    ],
)
def test_the_refusal_of_a_plan_that_was_harmed_on_its_way_names_the_cause(tmp_path, harm, cause):
    with pytest.raises(Problem, match=cause):
        read_plan(saved(tmp_path / "plan.json", harm(PLAN.read_bytes())))


@pytest.mark.slow
@pytest.mark.parametrize("release", [3, 4])
def test_a_snapshot(effort, capsys, tmp_path, release):
    path = tmp_path / "snapshot.json"
    with practising(tmp_path / "practice", release, 0.02) as practice:
        hosts = ("-i", practice.kubeconfig.with_name("inventory"), "-F", practice.kubeconfig.with_name("ssh_config"))
        in_process(capsys, "diagnose", "--kubeconfig", practice.kubeconfig, *hosts * (release == 3), "--save", path)
    whole = json.loads(path.read_bytes())
    for seed in range(10 * effort):
        with no_hang(seed):
            data = json.dumps(reshaped(whole, seed)).encode() if seed % 5 else damaged(json.dumps(whole).encode(), seed)
            _, answer = in_process(capsys, "diagnose", "--from", saved(path, data))
            assert "internal-error" not in ids(answer), answer["findings"][0]
