"""The ids of findings about inventories."""

from shiftwright.model.finding import declare

BAD_HOST_LINE = declare(
    "bad-host-line",
    "In an INI inventory, something other than `name=value` follows a host: an unquoted value, an open quote or a `;` "
    "comment.",
)
COMMENTED_GROUP_HEADER = declare(
    "commented-group-header",
    "A group's header is commented out but its lines are not, so they fall into the section above.",
)
CONFLICTING_SSH_USER = declare("conflicting-ssh-user", "`ansible_ssh_user` overrides a different `ansible_user`.")
DUPLICATE_HOST = declare("duplicate-host", "One group of the inventory lists a host twice.")
EVEN_ETCD_COUNT = declare("even-etcd-count", "etcd would have an even number of members. It blocks add-master.")
GROUP_NOT_IN_OSEV3 = declare(
    "group-not-in-osev3",
    "An installer group is outside `OSEv3`. It is only a warning if its hosts are inside through other groups.",
)
HOST_IN_OLD_AND_NEW_GROUP = declare(
    "host-in-old-and-new-group", "A host is in both `[nodes]` and `[new_nodes]`, or in another such pair."
)
INVENTORY_ENCODING = declare(
    "inventory-encoding",
    "An inventory file is UTF-16 or UTF-32, or is YAML and not UTF-8. In INI, Latin-1 outside whole-line comments is "
    "a warning.",
)
INVENTORY_NOT_EDITABLE = declare(
    "inventory-not-editable",
    "The inventory cannot be edited safely: it is dynamic, is YAML in flow style, or stages the host in a range.",
)
INVENTORY_SYNTAX = declare(
    "inventory-syntax", "Ansible rejects a part of the inventory (an error), or skips or misreads it (a warning)."
)
INVENTORY_UNREAD = declare(
    "inventory-unread",
    "A part of the inventory is encrypted, unreadable or Jinja, or it names no release. It is `unknown` when a check "
    "needs that part.",
)
MASTER_NOT_IN_NODES = declare("master-not-in-nodes", "A host of `[masters]` is not in `[nodes]`.")
MISSING_CLUSTER_METHOD = declare(
    "missing-cluster-method", "Several masters on 3.6 or earlier have no `openshift_master_cluster_method`."
)
MISSING_DEPLOYMENT_TYPE = declare(
    "missing-deployment-type", "Neither `openshift_deployment_type` nor `deployment_type` is set."
)
MISSING_NODE_GROUP_NAME = declare(
    "missing-node-group-name", "On 3.10 or later, a node has no `openshift_node_group_name`."
)
MISSPELLED_GROUP = declare(
    "misspelled-group", "A group's name is one or two letters away from one that the installer reads."
)
MISSPELLED_VARIABLE = declare(
    "misspelled-variable", "A variable's name is one or two letters away from one that the installer reads."
)
NEW_ETCD_WITH_NEW_MASTER = declare(
    "new-etcd-with-new-master", "A host of `[new_etcd]` is still in `[new_masters]` or `[new_nodes]`."
)
NEW_MASTER_NOT_IN_NEW_NODES = declare(
    "new-master-not-in-new-nodes", "A host of `[new_masters]` is not in `[new_nodes]`."
)
NO_ETCD_GROUP = declare(
    "no-etcd-group", "`[etcd]` is empty, though the release is 3.7 or later, or add-master is to add an etcd member."
)
NO_LB_FOR_HA = declare(
    "no-lb-for-ha", "There are several masters, but neither an `[lb]` host nor `openshift_master_cluster_hostname`."
)
NO_MASTERS_GROUP = declare(
    "no-masters-group", "`[masters]` is empty. It is an error if there are no hosts at all, and it blocks a scale-up."
)
RELEASE_IS_FLOAT = declare(
    "release-is-float", "`openshift_release` is a bare `3.10`, which Ansible reads as 3.1. Write `v3.10`."
)
REJECTED_VALUE = declare(
    "rejected-value", "The sanity checks of the release's playbooks stop at a variable's value, or at its absence."
)
REMOVED_VARIABLE = declare(
    "removed-variable",
    "The playbooks of 3.10 or 3.11 refuse an old variable, such as `openshift_hostname`.",
)
SINGLE_TO_MULTI_MASTER = declare(
    "single-to-multi-master", "A master is being added to a cluster that has only one, which is not supported."
)
UNDEFINED_CHILD_GROUP = declare(
    "undefined-child-group", "A child group of the inventory has no section. An empty section is enough."
)
UNKNOWN_NODE_GROUP_NAME = declare(
    "unknown-node-group-name", "On 3.10 or later, a node's `openshift_node_group_name` is not a defined node group."
)
UTF8_BOM = declare("utf8-bom", "An INI inventory starts with a byte order mark.")
