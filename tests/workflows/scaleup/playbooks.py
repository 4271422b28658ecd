"""A folder laid out as openshift-ansible is, with small playbooks that real Ansible runs."""

import json
import os
from pathlib import Path

import yaml

from tests.lab.ansible import ansible
from tests.lab.parts import part


def use_ansible(monkeypatch, release):
    folders = (Path(ansible("ansible-playbook", release)).parent, Path(part("ssh")).parent, "/usr/bin", "/bin")
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def write_playbooks(folder, release, **plays):
    """`plays` are by role."""
    for role in ("node", "master", "etcd"):
        path = folder / "playbooks" / ("byo" if release in ("3.6", "3.7") else "") / f"openshift-{role}/scaleup.yml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(plays.get(role, []), sort_keys=False), "utf-8")
    (folder / "openshift-ansible.spec").write_text(f"Name: openshift-ansible\nVersion: {release}.173\n", "utf-8")
    (folder / "ansible.cfg").write_text("[defaults]\nstdout_callback=oneline\n[ssh_connection]\npipelining=True\n")
    return folder


def play(hosts, *tasks):
    return {"hosts": hosts, "gather_facts": False, "tasks": list(tasks)}


def on_bastion(name, script, **more):
    """Once for each host of the play."""
    return {"name": name, "raw": script, "delegate_to": "localhost", "vars": {"ansible_become": False}, **more}


def waiting_for(path):
    return on_bastion("Wait for the gate", f"until [ -e {path} ]; do sleep 0.1; done")


def failing_until(path, message, name="Start the node"):
    return {"name": name, "fail": {"msg": message}, "when": f"'{path}' is not exists"}


def registering(kubeconfig):
    """As the kubelet would, with the labels that the inventory gives the host."""
    metadata = {"name": "{{ inventory_hostname }}", "labels": "LABELS"}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": metadata}
    node["status"] = {"conditions": [{"type": "Ready", "status": "True"}]}
    text = json.dumps(node, indent=1).replace('"LABELS"', "{{ openshift_node_labels | default({}) | to_json }}")
    kubectl = f"{part('kubectl')} --kubeconfig {kubeconfig}"
    create = f"echo '{' '.join(text.split())}' | {kubectl} create --validate=false -f -"
    return on_bastion("Register the node", f"{kubectl} get node {{{{ inventory_hostname }}}} || {create}")
