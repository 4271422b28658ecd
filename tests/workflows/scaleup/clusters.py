"""The OpenShift 3 practice cluster, changed to play other releases, and several masters with a balancer."""

import json
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from unittest.mock import patch

import trustme

from shiftwright.demo.practice import practising
from shiftwright.demo.scenario import load_scenario
from tests.demo.kubectl import Kubectl

MASTER1, MASTER2, MASTER3, MASTER4, MASTER5 = MASTERS = [f"master{n}.practice.example" for n in range(1, 6)]
NODE3, BALANCER = "node3.practice.example", "api.practice.example"
FACTS, CONFIG = "/etc/ansible/facts.d/openshift.fact", "/etc/origin/master/master-config.yaml"
HAPROXY = "/etc/haproxy/haproxy.cfg"


def inventory(release, masters=1, balancer=False):
    def kind(role):
        old = f"openshift_node_labels=\"{{'region': '{role}'}}\""
        return f"openshift_node_group_name=node-config-{role}" if release == "3.11" else old

    named = MASTERS[:masters]
    lines = ["# Kept by hand.", "[OSEv3:children]", "masters", "etcd", "nodes", *["lb"] * balancer, "", "[OSEv3:vars]"]
    lines += ["ansible_user=root", "openshift_deployment_type=openshift-enterprise", f"openshift_release=v{release}"]
    lines += ["oreg_auth_password=hunter2hunter2", "openshift_master_cluster_method=native"]
    lines += [f"openshift_master_cluster_hostname={BALANCER}", "", "[lb]", BALANCER] * balancer
    lines += ["", "[masters]", *named, "", "[etcd]", *named, "", "[nodes]", *(f"{m} {kind('master')}" for m in named)]
    return "\n".join([*lines, f"node[1:2].practice.example {kind('compute')}  # rack 7", ""])


@contextmanager
def cluster(folder, release="3.6", *, masters=1, balancer=False, change=None):
    """`change` may edit the hosts' profiles."""
    scenario = load_scenario(3)
    hosts = deepcopy(scenario.hosts)
    hosts["inventory"], profiles = inventory(release, masters, balancer), hosts["profiles"]
    hosts["spares"] |= {name: f"192.0.2.1{n}" for n, name in enumerate(MASTERS) if n} | {BALANCER: "192.0.2.9"}
    first = profiles[MASTER1]
    first["files"]["/etc/etcd/ca/ca.crt"] = "Only its name is played.\n"
    if balancer:
        first["certificates"] = ["/etc/etcd/peer.crt"]
        pem = trustme.CA().issue_cert(MASTER1, BALANCER).cert_chain_pems[0].bytes().decode()
        first["files"]["/etc/origin/master/master.server.crt"] = pem
        haproxy = {"port": 8443, "properties": first["units"]["dnsmasq.service"]["properties"]}
        servers = "".join(f"    server master{n} 192.0.2.1{n}:8443 check\n" for n in range(5))
        profiles[BALANCER] = {"systemd": 219, "units": {"haproxy.service": haproxy}, "files": {HAPROXY: servers}}
    if masters > 1:
        _split(first)
        profiles |= {name: deepcopy(first) for name in MASTERS[1:]}
    if change:
        change(profiles)
    minor = release.partition(".")[2]
    played = replace(scenario, hosts=hosts, openshift=f"v{release}.173", kubernetes=f"v1.{minor}.0")
    with patch("shiftwright.demo.practice.load_scenario", return_value=played), practising(folder, 3, 0.02) as practice:
        for name in (*MASTERS[1:masters], *[BALANCER] * balancer):
            create(practice, {"kind": "Node", "metadata": {"name": name}})
        yield practice


def create(practice, obj):
    Kubectl(practice.kubeconfig)("create", "--validate=false", "-f", "-", stdin=json.dumps({"apiVersion": "v1", **obj}))


def lease(holder, renewed=None):
    renewed = f"{renewed or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    leader = {"control-plane.alpha.kubernetes.io/leader": json.dumps({"holderIdentity": holder, "renewTime": renewed})}
    metadata = {"name": "openshift-master-controllers", "namespace": "kube-system", "annotations": leader}
    return {"kind": "ConfigMap", "metadata": metadata}


def _split(profile):
    single = profile["units"].pop("atomic-openshift-master.service")
    for half in ("api", "controllers"):
        unit = profile["units"][f"atomic-openshift-master-{half}.service"] = deepcopy(single)
        unit["properties"]["FragmentPath"] = f"/usr/lib/systemd/system/atomic-openshift-master-{half}.service"
    profile["files"][FACTS] = '{"master": {"ha": true}}'
    profile["files"][CONFIG] = profile["files"][CONFIG].replace("Count: 1", "Count: 3") + "controllerLeaseTTL: 30\n"
