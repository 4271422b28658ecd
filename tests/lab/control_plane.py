"""A real Kubernetes control plane on loopback. No kubelet runs, so a bound pod stays in phase Pending."""

import json
import socket
import subprocess
import time
from pathlib import Path

import trustme
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.lab.parts import part

# admin sets tests up and is not audited. operator may do anything; viewer and tenant start with no rights.
USERS = {"admin": "system:masters", "operator": "system:masters", "viewer": "viewers", "tenant": "tenants"}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "Metadata", "users": ["operator", "viewer", "tenant"]}, {"level": "None"}],
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(observe, what="the expected state", seconds=120):
    """Poll until `observe()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (seen := observe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return seen


class ControlPlane:
    """Use it as a context manager. `api_flags` add to or replace the API server's flags."""

    def __init__(self, folder, *, controllers=True, api_flags=None, etcd_flags=None, names=()):
        self.folder = Path(folder)
        self.controllers = controllers
        self.api_flags, self.etcd_flags = api_flags or {}, etcd_flags or {}
        self.names = ("127.0.0.1", "localhost", *names)
        self.port, self.etcd_port = free_port(), free_port()
        self.server = f"https://127.0.0.1:{self.port}"
        self.ca = trustme.CA()
        self.processes = {}

    def __enter__(self):
        self._write_credentials()
        try:
            self.start_etcd()
            self.start_api_server()
            if self.controllers:
                self.start_controller_manager()
                self.start_scheduler()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for program in reversed(list(self.processes)):
            self.stop(program)

    def kubeconfig(self, user="operator"):
        return self.folder / f"{user}.kubeconfig"

    def kubectl(self, *arguments, stdin=None, check=True):
        command = [part("kubectl"), f"--kubeconfig={self.kubeconfig('admin')}", f"--cache-dir={self.folder}/cache"]
        done = subprocess.run([*command, *arguments], input=stdin, capture_output=True, encoding="utf-8")
        assert not (check and done.returncode), f"kubectl {' '.join(arguments)}: {done.stderr}"
        return done

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "-o", "json").stdout)

    def create(self, *objects):
        self.kubectl("create", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def audit(self):
        """Every request so far of operator, viewer and tenant."""
        log = self.folder / "audit.log"
        return [json.loads(line) for line in log.read_text("utf-8").split("\n")[:-1]] if log.exists() else []

    def writes(self, since=0):
        """The audited requests, from number `since` on, that could have changed something."""
        return [
            f"{entry['verb']} {entry['requestURI']}"
            for entry in self.audit()[since:]
            if entry["verb"] not in ("get", "list", "watch") and "/selfsubject" not in entry["requestURI"]
        ]

    def stop(self, program):
        process = self.processes.pop(program)
        process.kill()
        process.wait()

    def start_api_server(self):
        flags = {
            "etcd-servers": f"http://127.0.0.1:{self.etcd_port}",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "kubelet-preferred-address-types": "InternalIP",  # so that asking for a log looks up no node's name
            "endpoint-reconciler-type": "none",
            "tls-cert-file": "api.pem",
            "tls-private-key-file": "api.pem",
            "client-ca-file": "ca.crt",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "allow-privileged": "true",
            "service-account-key-file": "sa.key",
            "service-account-signing-key-file": "sa.key",
            "service-account-issuer": "https://127.0.0.1",
            "service-cluster-ip-range": "172.30.0.0/16",
            "enable-admission-plugins": "PodNodeSelector,PodTolerationRestriction",
            "disable-admission-plugins": "TaintNodesByCondition",
            "audit-policy-file": "audit.yaml",
            "audit-log-path": "audit.log",
        }
        self._start("kube-apiserver", flags | self.api_flags)
        eventually(self._is_ready, "the API server")

    def start_controller_manager(self):
        flags = {
            "service-account-private-key-file": "sa.key",
            "root-ca-file": "ca.crt",
            "cluster-signing-cert-file": "ca.crt",
            "cluster-signing-key-file": "ca.key",
            # With no kubelets, the node lifecycle controller would taint every node as unreachable.
            "controllers": "*,-nodelifecycle",
        }
        self._start_client("kube-controller-manager", flags)
        default_account = ("get", "serviceaccount", "default")
        eventually(lambda: not self.kubectl(*default_account, check=False).returncode, "the controller manager")

    def start_scheduler(self):
        self._start_client("kube-scheduler", {})

    def _start_client(self, program, flags):
        common = {"kubeconfig": self.kubeconfig("admin"), "secure-port": 0, "leader-elect": "false"}
        self._start(program, common | {"kube-api-qps": 200, "kube-api-burst": 400} | flags)

    def start_etcd(self):
        client, peer = f"http://127.0.0.1:{self.etcd_port}", f"http://127.0.0.1:{free_port()}"
        flags = {
            "data-dir": "etcd",
            "listen-client-urls": client,
            "advertise-client-urls": client,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        self._start("etcd", flags | self.etcd_flags)

    def _start(self, program, flags):
        command = [part(program), *(f"--{flag}={value}" for flag, value in flags.items())]
        with (self.folder / f"{program}.log").open("ab") as log:
            self.processes[program] = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _is_ready(self):
        assert self.processes["kube-apiserver"].poll() is None, f"see {self.folder}/kube-apiserver.log"
        return not self.kubectl("get", "--raw", "/readyz", check=False).returncode

    def _write_credentials(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.ca.cert_pem.write_to_path(self.folder / "ca.crt")
        self.ca.private_key_pem.write_to_path(self.folder / "ca.key")
        self.ca.issue_cert(*self.names).private_key_and_cert_chain_pem.write_to_path(self.folder / "api.pem")
        pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        (self.folder / "sa.key").write_bytes(rsa.generate_private_key(65537, 2048).private_bytes(*pem))
        (self.folder / "audit.yaml").write_text(yaml.safe_dump(AUDIT_POLICY), "utf-8")
        tokens = "".join(f"{user}-token,{user},{user},{group}\n" for user, group in USERS.items())
        (self.folder / "tokens.csv").write_text(tokens, "utf-8")
        cluster = {"server": self.server, "certificate-authority": str(self.folder / "ca.crt")}
        for user in USERS:
            config = {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": "lab", "cluster": cluster}],
                "users": [{"name": user, "user": {"token": f"{user}-token"}}],
                "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": user}}],
                "current-context": "lab",
            }
            self.kubeconfig(user).write_text(yaml.safe_dump(config), "utf-8")
