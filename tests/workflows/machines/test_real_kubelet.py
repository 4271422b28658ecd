"""A real kubelet, in an emulated guest, joins through add-node."""

import json
from pathlib import Path

import pytest

from tests.diagnosis.machines.samples import approved, let_anyone_ask, request, send
from tests.lab.command import shiftwright_json
from tests.lab.control_plane import ControlPlane, eventually
from tests.lab.guest import Guest
from tests.lab.openshift import become_openshift
from tests.lab.parts import part

API_IN_GUEST = "10.0.2.100"
OWN_ADDRESS = "10.0.2.15"
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "cgroupDriver": "systemd",
    "rotateCertificates": True,
    "serverTLSBootstrap": True,
    "makeIPTablesUtilChains": False,
    "resolvConf": "",
}
NETWORK = {"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "loopback"}]}


def relay_to(plane, folder):
    """QEMU starts this for each connection of the guest to the API server's address."""
    script = folder / "relay"
    script.write_text(f"#!/bin/bash\nexec 9<>/dev/tcp/127.0.0.1/{plane.port}\ncat <&9 &\ncat >&9\nkill $!\n", "utf-8")
    script.chmod(0o755)
    return f"guestfwd=tcp:{API_IN_GUEST}:6443-cmd:{script}"


def bootstrap_kubeconfig(plane):
    namespace = "openshift-machine-config-operator"
    plane.kubectl("create", "namespace", namespace)
    plane.kubectl("create", "serviceaccount", "node-bootstrapper", "-n", namespace)
    token = plane.kubectl("create", "token", "node-bootstrapper", "-n", namespace).stdout.strip()
    cluster = {"server": f"https://{API_IN_GUEST}:6443", "certificate-authority": "/etc/kubernetes/ca.crt"}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": {"token": token}}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        "current-context": "lab",
    }


def start_kubelet(guest, plane):
    guest.write("/usr/bin/kubelet", Path(part("kubelet")), mode=0o755)
    guest.write("/etc/kubernetes/ca.crt", plane.folder / "ca.crt")
    guest.write("/etc/kubernetes/bootstrap", json.dumps(bootstrap_kubeconfig(plane)))
    guest.write("/etc/kubernetes/kubelet.json", json.dumps(KUBELET))
    guest.write("/etc/cni/net.d/lab.conflist", json.dumps(NETWORK))
    guest.run(
        "systemctl start containerd && systemd-run --unit=kubelet -p Restart=always kubelet"
        " --bootstrap-kubeconfig=/etc/kubernetes/bootstrap --kubeconfig=/etc/kubernetes/kubeconfig"
        f" --config=/etc/kubernetes/kubelet.json --node-ip={OWN_ADDRESS}"
    )


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_real_kubelet_joins_while_forged_requests_stay_pending(tmp_path):
    flags = {"authorization-mode": "Node,RBAC", "enable-admission-plugins": "NodeRestriction"}
    with (
        ControlPlane(tmp_path / "plane", api_flags=flags, names=[API_IN_GUEST]) as plane,
        Guest(tmp_path, "worker1", memory=1024, nic=relay_to(plane, tmp_path)) as guest,
    ):
        become_openshift(plane)
        let_anyone_ask(plane)
        forged = {
            send(plane, request("client", "worker2")),
            send(plane, request("client", "worker1", organizations=("system:nodes", "system:masters"))),
            send(plane, request("client", "worker1", username="mallory")),
            send(plane, request("serving", "worker1", "worker1", username="mallory")),
            send(plane, request("serving", "worker1", "worker1", OWN_ADDRESS, "10.0.0.1")),
        }
        start_kubelet(guest, plane)
        inputs = ["--set=host=worker1", f"--set=addresses={OWN_ADDRESS}", "--set=labels=rack=7", "--timeout=600"]
        code, answer = shiftwright_json("run", "add-node", "--yes", *inputs, f"--kubeconfig={plane.kubeconfig()}")

        assert (code, answer["status"]) == (0, "done"), answer["findings"]
        assert {f["subject"] for f in answer["findings"] if f["id"] == "csr-mismatch"} == forged
        assert len(approved(plane)) == 2
        assert not approved(plane) & forged
        joined = plane.get("node", "worker1")
        assert joined["status"]["nodeInfo"]["containerRuntimeVersion"].startswith("containerd")
        assert joined["metadata"]["labels"]["rack"] == "7"
        certificate = "test -e /var/lib/kubelet/pki/kubelet-server-current.pem"
        eventually(lambda: guest.ssh(certificate).returncode == 0, "the kubelet to have its serving certificate")
