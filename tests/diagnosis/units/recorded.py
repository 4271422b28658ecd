"""Hosts as data, with a journal worded as systemd 219 words it, for calling rules without a process."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.cluster.gate import Gate
from shiftwright.diagnosis.units.survey import host_findings
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.probes.certificates import ReadCertificates
from shiftwright.probes.files import HostFile, ListBackups, PathStates, ReadFile
from shiftwright.probes.health import AskHealth, Reply
from shiftwright.probes.journal import Entry, Journal, WonLease
from shiftwright.probes.probe import Probe
from shiftwright.probes.processes import OomKill, ReadProcesses
from shiftwright.probes.static_pods import PodLog, ReadStaticPods, StaticPod
from shiftwright.probes.stores import AskEtcd, EtcdMember, EtcdState, ThinPools
from shiftwright.probes.systemd import Command, EnvironmentFile, ShowUnits, Unit, UnitFiles
from shiftwright.probes.vitals import Disk, ReadVitals, Vitals

NOW = datetime(2018, 3, 1, 12, tzinfo=UTC)
UPTIME = 90_000
NODE, MASTER, API, CONTROLLERS = (f"origin-{n}.service" for n in ("node", "master", "master-api", "master-controllers"))
ETCD, DOCKER = "etcd.service", "docker.service"
SYSCONFIG, NODE_CONFIG = "/etc/sysconfig/origin-node", "/etc/origin/node/node-config.yaml"
MASTER_CONFIG = "/etc/origin/master/master-config.yaml"
USAGE = (
    *("Usage:", "  openshift start node [options]", "Options:", '  --config="": A file.', '  --hostname="": A name.'),
    *(
        "  --latest-images=false: As with --master.",
        "Global Options:",
        "  -h, --help=false: help",
        "  --loglevel=0: 0-5",
    ),
)
LOOPING = {"active": "activating", "sub": "auto-restart", "result": "exit-code", "became_active_at": 0}


@dataclass
class Box:
    units: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    journals: dict = field(default_factory=dict)
    pods: dict = field(default_factory=dict)
    certificates: tuple = ()
    free: int = 2**33
    ahead: int = 0
    won_lease: bool = False
    paths: dict = field(default_factory=dict)  # those that are not ok
    processes: dict = field(default_factory=dict)
    oom_kill: str = ""
    pools: tuple = ()
    etcd: EtcdState | None = None  # by default, small and with a member for each host of [etcd]
    reply: Reply = field(default_factory=lambda: Reply(True, "answers ok"))

    def add(self, name, line, settings=None, path=None, **fields):
        path, fragment = path or f"/etc/sysconfig/{name.removesuffix('.service')}", f"/usr/lib/systemd/system/{name}"
        self.files[fragment] = f"[Service]\nExecStart={line}\n"
        if settings is not None:
            self.files[path], fields["environment_files"] = settings, (EnvironmentFile(path),)
        running = {"active": "active", "sub": "running", "last_pid": 7, "started_at": 9, "became_active_at": 10}
        program = (Command(line.split()[0], line),)
        self.units[name] = Unit(name, file_state="enabled", exec_start=program, fragment=fragment, **running | fields)
        return self

    def change(self, name, **fields):
        self.units[name] = replace(self.units[name], **fields)
        return self

    def stop(self, name, **fields):
        return self.change(name, active="inactive", sub="dead", **fields)

    def log(self, name, *lines):
        """A line that starts with `systemd: ` is systemd's own."""
        journal = self.journals.setdefault(name, [])
        for line in lines:
            seconds, pid = UPTIME - 50 + len(journal) / 10, 1 if line.startswith("systemd: ") else 7
            at = NOW - timedelta(seconds=UPTIME - seconds)
            journal.append(Entry(at, line.removeprefix("systemd: "), name, pid, since_boot=seconds))
        return self

    def fail(self, name, *lines, **fields):
        ending = (f"{name}: main process exited, code=exited, status=1/FAILURE", f"Unit {name} entered failed state.")
        self.log(name, "systemd: Starting A daemon...", *lines, *(f"systemd: {line}" for line in ending))
        return self.change(name, **{"active": "failed", "sub": "failed", "result": "exit-code"} | fields)

    def answer(self, probe):
        match probe:
            case UnitFiles():
                asked = (name for name in self.units if any(fnmatchcase(name, word) for word in probe.argv()))
                return {name: self.units[name].file_state for name in asked}
            case ShowUnits():
                return {name: self.units.get(name, Unit(name, load="not-found")) for name in probe.units}
            case ReadFile():
                text = self.files.get(probe.path)
                return None if text is None else HostFile(probe.path, text.encode("utf-8", "surrogateescape"))
            case Journal():
                return tuple(self.journals.get(probe.unit, ()))
            case PathStates():
                return {path: self.paths.get(path, "ok") for path in probe.paths}
            case ListBackups():
                return tuple(path for path in self.files if path.startswith(f"{probe.path}."))
            case WonLease():
                return self.won_lease
            case PodLog():
                return tuple(entry.message for entry in self.journals.get(probe.pod, ()))
            case ReadVitals():
                disk = Disk(("/var",), 2**34, self.free, 1000, 900)
                return Vitals(NOW + timedelta(seconds=self.ahead), self.ahead, UPTIME, (disk,))
        return {
            ReadCertificates: self.certificates,
            ReadStaticPods: self.pods,
            AskHealth: self.reply,
            ReadProcesses: self.processes,
            OomKill: self.oom_kill,
            ThinPools: self.pools,
            AskEtcd: self.etcd,
        }[type(probe)]


def node(options="--loglevel=2"):
    box = Box(files={NODE_CONFIG: "kind: NodeConfig\n"}).add(DOCKER, "/usr/bin/dockerd-current $OPTIONS", "")
    line = "/usr/bin/openshift start node --config=${CONFIG_FILE} $OPTIONS"
    return box.add(NODE, line, f"OPTIONS={options}\nCONFIG_FILE={NODE_CONFIG}\n", requires=(DOCKER,))


def etcd(box=None):
    return (box or Box()).add(
        ETCD, "/usr/bin/etcd", "ETCD_LISTEN_CLIENT_URLS=https://10.0.0.1:2379\n", "/etc/etcd/etcd.conf"
    )


def master(*units):
    box = etcd(node())
    box.files[MASTER_CONFIG] = "servingInfo:\n  bindAddress: 0.0.0.0:8443\n"
    for name in units or (API, CONTROLLERS):
        role = name.removeprefix("origin-").removesuffix(".service").replace("-", " ")
        box.add(name, f"/usr/bin/openshift start {role} --config={MASTER_CONFIG} $OPTIONS", "", after=(ETCD,))
    return box


def pod_master(**pods):
    box = node()
    box.files[MASTER_CONFIG] = master().files[MASTER_CONFIG]
    box.files["/etc/etcd/etcd.conf"] = master().files["/etc/etcd/etcd.conf"]
    box.pods = {name: StaticPod(pods.get(name, 7), 500) for name in ("etcd", "api", "controllers")}
    return box


class Recorded:
    """A host's name says its groups: m* is a master with etcd, e* runs only etcd. A host that is None is silent."""

    def __init__(self, folder, boxes, release="3.9", answers=None):
        self.boxes, self.answers = boxes, answers or {}
        groups = {"masters": "m", "etcd": "me", "nodes": "mn"}
        lines = [line for group, its in groups.items() for line in (f"[{group}]", *(h for h in boxes if h[0] in its))]
        members = tuple(EtcdMember(host, f"https://{host}:2380") for host in boxes if host[0] in "me")
        for box in filter(None, boxes.values()):
            box.etcd = box.etcd or EtcdState(2**20, members, ())
        path = folder / "inventory"
        path.write_text(
            "\n".join(["[OSEv3:children]", *groups, "[OSEv3:vars]", f"openshift_release=v{release}", *lines])
        )
        self.answers[TheInventory()] = load_inventory(path, Gate())

    def evaluate(self, rule):
        cluster = Snapshot(NOW, live=True)
        while True:
            cluster.wanted.clear()
            try:
                result = cluster.attempt(rule, cluster)
            except Problem:
                if not cluster.wanted:
                    raise
            if not cluster.wanted:
                return result
            for source in list(cluster.wanted):
                if source in self.answers:
                    cluster.record(source, self.answers[source])
                elif isinstance(source, Probe) and self.boxes[source.host]:
                    cluster.record(source, self.boxes[source.host].answer(source))
                else:
                    id = "host-unreachable" if isinstance(source, Probe) else "api-unreachable"
                    cluster.record_failure(source, Finding(id, Severity.UNKNOWN, str(source), f"No answer: {source}"))

    def findings(self):
        return [finding for finding in self.evaluate(host_findings) if finding.severity is not Severity.INFO]

    def checks(self, workflow, **answers):
        """The findings of a workflow's own checks that are more than evidence, by id."""
        given = workflow.inputs.from_text(answers)
        found = self.evaluate(lambda cluster: [f for c in workflow.checks for f in findings_of(c, given, cluster)])
        return {finding.id: finding for finding in reversed(found) if finding.severity is not Severity.INFO}

    def steps(self, workflow, **answers):
        return self.evaluate(lambda cluster: list(workflow.plan(workflow.inputs.from_text(answers), cluster)))

    def titles(self, workflow, **answers):
        return [step.title for step in self.steps(workflow, **answers)]
