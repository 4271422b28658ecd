"""Each finding, and the healthy files that look like it, as one edit of a sound inventory."""

import pytest

from shiftwright.inventory.model import Login

SOUND = """\
[OSEv3:children]
masters
nodes
etcd
[OSEv3:vars]
ansible_user=root
openshift_deployment_type=origin
openshift_release=v3.9
[masters]
m1
[etcd]
m1
[nodes]
m1
n[1:2]
"""
VARS, KIDS = "[OSEv3:vars]\n", "[OSEv3:children]\n"
GROUPED = VARS + "openshift_release=v3.11\nopenshift_node_group_name=node-config-compute\n"
THREE = "[masters]\nm[2:3]\n[nodes]\nm[2:3]\n"
BALANCED = THREE + VARS + "openshift_master_cluster_hostname=api\n"
ROLES = [f"node-role.kubernetes.io/{role}=true" for role in ("master", "infra")]
ENTERPRISE = GROUPED + "openshift_deployment_type=openshift-enterprise\n"
NEW_NODE = KIDS + "new_nodes\n[new_nodes]\nn3 openshift_kubelet_name_override=n3\n"
PROVIDER = "openshift_master_identity_providers=[{'kind': 'HTPasswdPasswordIdentityProvider', 'filename': '/a'}"
SESSIONS = f"openshift_master_session_auth_secrets=['{'a' * 32}']\nopenshift_master_session_encryption_secrets="
VAULT = "$ANSIBLE_VAULT;1.1;AES256\n3030\n"

ADDED = [
    ("", ""),
    (KIDS + "lb", "undefined-child-group"),
    (KIDS + "lb\n[lb:vars]\na=1", "undefined-child-group"),
    (KIDS + "lb # later\n[lb]", ""),
    ("n3 ; spare", "bad-host-line"),
    ("n3 a='open", "bad-host-line"),
    (VARS + "openshift_release=v3.11\n[nodes]\nn[1:]", "inventory-syntax inventory-unread missing-node-group-name"),
    ("n3 a = 1", "bad-host-line"),
    ("n3 a='b c' # it's spare", ""),
    ("; [infra]\n\n# spare\nn3", "commented-group-header"),
    ("##[infra] # off\nn3", "commented-group-header"),
    (VARS + "#[infra]\nn3 a=1", "commented-group-header inventory-syntax"),
    (VARS + "#[nodes:vars]\na=1", "commented-group-header"),
    (VARS + "#[nodes:vars]\n#a=1\nb=2", ""),
    (VARS + "# [optional]\na=1", ""),
    ("#[infra]\n#n3\n[other]\nn4", ""),
    ("# [nodes] goes on here\nn3\n#n[4:5]\nn6", ""),
    ("[nodes]\nn2:2222", "duplicate-host"),
    ("[nodes:children]\nmasters", ""),
    (KIDS + "new_etcd\n[new_etcd]\nm1", "host-in-old-and-new-group"),
    ("[nfs]\nstore", "group-not-in-osev3"),
    ("[nfs]\n[bastion]\njump", ""),
    (KIDS + "storage\n[storage:children]\nnfs\n[nfs]\nstore", ""),
    ("[new-nodes]\nn3", "misspelled-group"),
    ("[Masters]\nm2", "misspelled-group"),
    ("[ectd]\ne2", "misspelled-group"),
    ("[db]\na\n[dns]\nb\n[nodes2]\nc\n[old_nodes]\nd\n[master]\nm1", ""),
    ("n3 openshift_node_lables=x", "misspelled-variable"),
    (VARS + "openshift_master_clustr_hostnam=x", "misspelled-variable"),
    (VARS + "openshift_cluster_id=a\nopenshift_master_api_url=b\nmy_user=c", ""),
    ("n3 ansible_ssh_user=centos", "conflicting-ssh-user"),
    ("n3 ansible_ssh_user=root\nn4 ansible_user=centos", ""),
    (VARS + "openshift_deployment_type=", "missing-deployment-type"),
    (GROUPED + "openshift_release=3.10 # note", "release-is-float"),
    (GROUPED + "wanted=3.10\nopenshift_release={{ wanted }}", "release-is-float"),
    (GROUPED + '[nodes]\nn3 openshift_release="3.10"', "release-is-float"),
    (GROUPED + 'openshift_release="3.10"', ""),
    (GROUPED + "openshift_release=3.11", ""),
    (VARS + "openshift_release=3.1", ""),
    (THREE, "no-lb-for-ha"),
    (THREE + KIDS + "lb\n[lb]\nfront", ""),
    (BALANCED, ""),
    (BALANCED + "openshift_release=v1.5", "missing-cluster-method"),
    (BALANCED + KIDS + "new_masters\n[new_masters]\nm4", "new-master-not-in-new-nodes"),
    (BALANCED + "[masters]\nm4", "master-not-in-nodes"),
    (KIDS + "new_etcd\n[new_etcd]\ne2", "even-etcd-count"),
    (KIDS + "new_etcd\n[new_etcd]\nn[1:2]", ""),
    (KIDS + "new_etcd\nnew_nodes\n[new_etcd]\ne[2:3]\n[new_nodes]\ne2", "new-etcd-with-new-master"),
    (VARS + "openshift_release=v3.10", "missing-node-group-name"),
    (GROUPED + f"openshift_node_groups=[{{'name': 'own', 'labels': {ROLES}}}]", "unknown-node-group-name"),
    (GROUPED + f"openshift_node_groups=[{{'name': 'node-config-compute', 'labels': {ROLES}}}]", ""),
    (GROUPED + f"openshift_node_groups=[{{'name': 'node-config-compute', 'labels': {ROLES[:1]}}}]", "rejected-value"),
    (GROUPED + "openshift_node_groups=[{'name': 'node-config-compute'}]", "rejected-value"),
    (GROUPED + 'openshift_node_groups=[{"name": "node-config-compute", "x": true}]', ""),
    (GROUPED + "openshift_node_group_name=node-config-infra-crio", ""),
    (GROUPED + "openshift_node_groups={{ a + b }}", "inventory-unread"),
    (GROUPED + "openshift_node_kubelet_args={}", "removed-variable"),
    (GROUPED + "openshift_release=v3.10\nopenshift_node_labels={}", ""),
    (GROUPED + "openshift_release=v3.10\nopenshift_hostname=a", "removed-variable"),
    (GROUPED + "openshift_set_node_ip=true", "removed-variable"),
    (VARS + "openshift_set_node_ip=true", ""),
    (GROUPED + "openshift_hosted_logging_deploy=true", "removed-variable"),
    (GROUPED + "openshift_logging_image_prefix=a", ""),
    (GROUPED + "openshift_release=v3.10\nopenshift_logging_image_prefix=a", "removed-variable"),
    (NEW_NODE + GROUPED, "removed-variable"),
    (NEW_NODE + GROUPED + "openshift_cloudprovider_kind=azure", ""),
    ("n3 openshift_kubelet_name_override=n3\n" + GROUPED, ""),
    (ENTERPRISE, "rejected-value"),
    (ENTERPRISE + "oreg_auth_password={{ lookup('env', 'A') }}", ""),
    (ENTERPRISE + "oreg_url=mirror.example/ose-${component}:${version}", ""),
    (ENTERPRISE + "openshift_release=v3.10", ""),
    (GROUPED + PROVIDER, "rejected-value"),
    (GROUPED + PROVIDER + "]", ""),
    (GROUPED + PROVIDER + "]\nopenshift_master_manage_htpasswd=false", "rejected-value"),
    (GROUPED + 'openshift_master_audit_config={"enabled": true}', ""),
    (GROUPED + "openshift_master_audit_config={'enabled': true}", "rejected-value"),
    (GROUPED + SESSIONS + f"['{'b' * 16}']", ""),
    (GROUPED + SESSIONS + "['short']", "rejected-value"),
    (VARS + "openshift_pkg_version=3.9.0", "rejected-value"),
    (VARS + "openshift_pkg_version=-3.9.0\nopenshift_image_tag=v3.9.0", ""),
    (VARS + "openshift_image_tag=v3.9", "rejected-value"),
    (VARS + "openshift_deployment_type=enterprise", "rejected-value"),
    (VARS + "openshift_use_calico=true", "rejected-value"),
    (VARS + "openshift_use_calico=true\nopenshift_use_openshift_sdn=false", ""),
    (VARS + "openshift_hosted_registry_storage_kind=nfs", "rejected-value"),
    (GROUPED + "openshift_hosted_registry_storage_kind=nfs", ""),
    (GROUPED + "openshift_logging_storage_kind=nfs", "rejected-value"),
    (GROUPED + "openshift_logging_storage_kind=nfs\nopenshift_enable_unsupported_configurations=True", ""),
    (VARS + "openshift_use_dnsmasq=False", "rejected-value"),
    (VARS + "openshift_node_dnsmasq_install_network_manager_hook=no", "rejected-value"),
    (VARS + "openshift_use_dnsmasq=true", ""),
    (VARS + "openshift_use_dnsmasq=False\nopenshift_release=v3.6", "rejected-value"),
    (VARS + "openshift_use_dnsmasq=False\nopenshift_release=v1.5", ""),
    (GROUPED + "openshift_use_dnsmasq=False", ""),
    (VARS + "openshift_use_dnsmasq=False\nopenshift_enable_unsupported_configurations=True", ""),
    ("n3 openshift_public_hostname=" + "a" * 64, "rejected-value"),
    (VARS + "ansible_user=root # note", "inventory-syntax"),
    ("[nodes:children]\nOSEv3", "inventory-syntax"),
    ("[ nodes ]\nn3", "inventory-syntax"),
    ("n[1:999999999999999999999]", "inventory-syntax inventory-unread"),
    ("n[1:999]-[1:999]", "inventory-syntax inventory-unread"),
]


def ids(inventory):
    return " ".join(sorted({finding.id for finding in inventory.findings}))


@pytest.mark.parametrize(("added", "expected"), ADDED)
def test_lines_added_to_a_sound_inventory(load, added, expected):
    inventory = load(SOUND + added)
    assert ids(inventory) == expected
    refusals = (one for one in inventory.findings if one.id in ("rejected-value", "removed-variable"))
    assert all(int(one.subject.rpartition(":")[2]) > SOUND.count("\n") for one in refusals)


def test_an_empty_file_is_not_healthy(load):
    assert [(finding.id, finding.severity) for finding in load("").findings] == [("no-masters-group", "error")]


def test_yaml_has_the_same_checks_with_lines(load):
    text = "OSEv3:\n vars:\n  openshift_release: 3.10\n children:\n  masters:\n   hosts:\n    m1:\n    m1:\n"
    lines = {finding.id: finding.subject.rpartition(":")[2] for finding in load(text).findings}
    assert (lines["release-is-float"], lines["duplicate-host"], lines["master-not-in-nodes"]) == ("3", "8", "8")


def test_a_misspelled_file_in_group_vars(load):
    assert ids(load(SOUND, {"group_vars/osev3.yml": "a: 1"})) == "misspelled-group"


def test_an_encrypted_file_leaves_a_missing_variable_open(load):
    inventory = load(SOUND.replace("openshift_deployment_type=origin\n", ""), {"group_vars/OSEv3/vault.yml": VAULT})
    assert [(f.id, f.severity) for f in inventory.findings] == [
        ("inventory-unread", "unknown"),
        ("inventory-unread", "info"),
    ]


def test_an_encrypted_file_excuses_only_its_own_hosts(load):
    inventory = load(SOUND + VARS + "openshift_release=v3.11", {"host_vars/m1": VAULT})
    assert [f.subject[-3:] for f in inventory.findings if f.id == "missing-node-group-name"] == [":15"]


@pytest.mark.parametrize("password", ["two words", "'open"])
def test_half_a_password_is_never_offered(load, password):
    login = load(f"{SOUND}n3 ansible_port=2200 ansible_ssh_pass={password}").login("n3")
    assert (login.port, login.password, login.unknown) == (2200, None, ("password",))


def test_a_login_follows_precedence_and_references(load):
    inventory = load(
        SOUND + "n3:2200 ansible_host={{inventory_hostname}}.{{zone}} ansible_become=yes ansible_become_pass=1234",
        {
            "group_vars/all": "zone: lab\nansible_user: loser\nansible_ssh_common_args: -o 'ProxyJump={{ zone }}'",
            "host_vars/n3.yml": "ansible_user: ops\nansible_ssh_private_key_file: ~/key",
        },
    )
    assert inventory.login("n3") == Login(
        "n3.lab", 2200, "ops", "~/key", True, become_password="1234", ssh_args=("-o", "ProxyJump=lab")
    )


@pytest.mark.parametrize("value", ["{{ lookup('env', 'A') }}", "{{ ansible_host }}", "{{ unset }}", "!vault x"])
def test_what_only_ansible_can_know_is_said_to_be_unknown(load, value):
    value = value if value.startswith("!") else f'"{value}"'
    inventory = load(SOUND, {"host_vars/m1": f"ansible_host: {value}"})
    assert (inventory.login("m1").unknown, ids(inventory)) == (("address",), "inventory-unread")
