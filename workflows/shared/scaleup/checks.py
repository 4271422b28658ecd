"""What has to hold of the inventory, the bastion and the hosts before a playbook starts."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.cluster.ansible.installed import AnsibleListing, PlaybooksIn, TheAnsible
from shiftwright.cluster.ansible.inventory_file import InventoryFile, StaticFiles
from shiftwright.cluster.ssh.lookups import HowToReach, LogIn
from shiftwright.diagnosis.hosts import inventory_fits_cluster
from shiftwright.diagnosis.scaleup import releases
from shiftwright.diagnosis.scaleup.masters import authority
from shiftwright.diagnosis.scaleup.new_host import NewHost
from shiftwright.diagnosis.scaleup.node_groups import REWRITTEN_IN, rewrites
from shiftwright.diagnosis.scaleup.releases import NODE_GROUPS_SINCE, dotted
from shiftwright.inventory.editing import NEW
from shiftwright.inventory.ids import INVENTORY_NOT_EDITABLE, SINGLE_TO_MULTI_MASTER
from shiftwright.inventory.model import Inventory
from shiftwright.inventory.names import CLUSTER
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.snapshot import Unread, findings_of
from shiftwright.text import some
from shiftwright.workflows.ids import INPUT_UNFIT
from shiftwright.workflows.shared.scaleup.scale_up import GROUPS, LABELS, ScaleUp

HOST_LISTED = declare("host-listed", "The host to add is in `[masters]` or `[nodes]` already.")
HOST_READY = declare("host-ready", "The host to add passes every check.")
INVENTORY_REFEREED = declare(
    "inventory-refereed",
    "Whether `ansible-inventory` reads the edited inventory as it is meant. It blocks if Ansible finds other hosts, "
    "or, waivably, rejects it.",
)
NO_LABELS = declare("no-labels", "The new node gets no labels, so the default node selector keeps pods off it.")
OTHER_NEW_HOSTS = declare(
    "other-new-hosts", "A `[new_*]` group lists other hosts, which the playbook would act on too."
)
SUDO_REQUIRETTY = declare(
    "sudo-requiretty", "sudo wants a terminal on a host, so a scale-up turns Ansible's pipelining off."
)
VARIABLES_DIFFER = declare(
    "variables-differ", "The new host has other variables in its `[new_*]` group than it will have afterwards."
)

_OLD = ("masters", "nodes", "etcd")
_ALL = (*_OLD, *(NEW + group for group in _OLD))


def inventory(scaleup: ScaleUp) -> Iterator[Finding]:
    scaleup.cluster.want(TheAnsible())
    checks = (_hosts_are_new, _inputs_fit, _own_faults, _is_this_clusters, _edits_hold, _ansible_agrees, _node_groups)
    for check in checks:
        yield from findings_of(check, scaleup)


def bastion(scaleup: ScaleUp) -> Iterator[Finding]:
    cluster = scaleup.cluster
    cluster.want(TheAnsible(), PlaybooksIn(scaleup.playbook_dir))
    yield from releases.inventory_release(cluster, scaleup.inventory)
    yield from releases.playbooks_fit(cluster.read(PlaybooksIn(scaleup.playbook_dir)), scaleup.roles, scaleup.release)
    yield from releases.ansible_fits(cluster.read(TheAnsible()), scaleup.release)
    if hosts := scaleup.requiring_tty:
        summary = f"sudo has requiretty on {some(hosts)}, so the playbook runs without Ansible's pipelining, and slower"
        yield Finding(SUDO_REQUIRETTY, Severity.WARNING, some(hosts), summary)


def signers(scaleup: ScaleUp) -> Iterator[Finding]:
    for group in ("masters", "etcd") if scaleup.role == "master" else ("masters",):
        yield from findings_of(authority, scaleup.cluster, scaleup.inventory, group)


def new_hosts(scaleup: ScaleUp) -> Iterator[Finding]:
    cluster, staged = scaleup.cluster, scaleup.staged
    for host in scaleup.hosts:
        if isinstance(login := cluster.attempt(cluster.read, LogIn(host, root=True)), Unread):
            yield replace(login.finding, severity=Severity.ERROR)
            continue
        new = NewHost(cluster, staged, scaleup.release, host, scaleup.role)
        looks = (new.name, new.path_to_api, new.network_manager, new.packages, new.memory_and_disk, new.node)
        summary = f"{host} passes: sudo, its name, the path to the API, NetworkManager, packages, memory and disk"
        found = [finding for look in looks for finding in findings_of(look)]
        yield from found or [Finding(HOST_READY, Severity.INFO, host, summary, about=Ref("Host", host))]


def _hosts_are_new(scaleup: ScaleUp) -> Iterator[Finding]:
    inventory, hosts = scaleup.inventory, scaleup.hosts
    for host in hosts:
        if listed := [group for group in ("masters", "nodes") if host in inventory.members(group)]:
            summary = f"{host} is in [{listed[0]}] already"
            fix = "If it never joined, take it out of there. If it is down: shiftwright diagnose hosts"
            yield Finding(HOST_LISTED, Severity.ERROR, host, summary, fix=fix, about=Ref("Host", host))
    ours = {NEW + group for role in scaleup.roles for group in GROUPS[role]}
    for group in sorted(ours | {"new_masters"}):
        if others := [host for host in inventory.members(group) if host not in hosts or group not in ours]:
            summary = f"[{group}] lists {some(others)}, which the playbook would act on too"
            fix = f"Move a host that has joined to [{group.removeprefix(NEW)}], and comment out one that is to wait."
            yield Finding(OTHER_NEW_HOSTS, Severity.ERROR, str(inventory.path), summary, fix=fix)


def _inputs_fit(scaleup: ScaleUp) -> Iterator[Finding]:
    release, has_groups = dotted(scaleup.release), scaleup.release >= NODE_GROUPS_SINCE
    if scaleup.labels and has_groups:
        summary = f"On {release} a node gets its labels from its node group"
        fix = "Give node_group= instead of labels=."
        yield Finding(INPUT_UNFIT, Severity.ERROR, "labels", summary, fix=fix)
    if scaleup.node_group and not has_groups:
        summary, fix = f"{release} has no node groups", "Give labels= instead of node_group=."
        yield Finding(INPUT_UNFIT, Severity.ERROR, "node_group", summary, fix=fix)
    selector = scaleup.inventory.value(scaleup.master, "osm_default_node_selector")
    for host in scaleup.hosts if scaleup.role == "node" and not has_groups and isinstance(selector, str) else ():
        if selector and not scaleup.staged.value(host, LABELS):
            summary = f"{host} gets no labels, and projects run only on nodes with {selector}"
            yield Finding(
                NO_LABELS, Severity.WARNING, host, summary, fix=f"Give labels={selector}", about=Ref("Host", host)
            )


def _own_faults(scaleup: ScaleUp) -> Iterator[Finding]:
    """The inventory's findings that the playbook would meet, with the lines as they are numbered now."""
    known = {(finding.id, finding.summary): finding for finding in scaleup.inventory.findings}
    for finding in scaleup.staged.findings:
        if finding.id != SINGLE_TO_MULTI_MASTER:  # add-master has more to say; for add-node it is another new host
            yield replace(known.get((finding.id, finding.summary), finding), waivable=True)


def _node_groups(scaleup: ScaleUp) -> Iterator[Finding]:
    if scaleup.release >= REWRITTEN_IN:
        yield from rewrites(scaleup.cluster, scaleup.inventory, scaleup.master)


def _is_this_clusters(scaleup: ScaleUp) -> Iterator[Finding]:
    if scaleup.cluster.read(HowToReach(scaleup.master)).has_api:
        yield from inventory_fits_cluster(scaleup.cluster)


def _edits_hold(scaleup: ScaleUp) -> Iterator[Finding]:
    """Check the edits.

    The edited text is read again: the hosts have to end up last, with everyone else where they were.
    """
    before = scaleup.inventory
    for one in scaleup.rounds:
        staged, settled = scaleup.inventory_with(one.staged), scaleup.inventory_with(one.settled)
        for group in GROUPS[one.role]:
            old, now = before.members(group), settled.members(group)
            is_staged = set(one.hosts) <= set(staged.members(NEW + group)) & set(staged.members(CLUSTER))
            is_moved = set(one.hosts) <= set(now) - set(settled.members(NEW + group))
            if not (is_staged and is_moved and set(now) == {*old, *one.hosts} and old[:1] in (now[:1], ())):
                summary = f"The edit would not leave {some(one.hosts)} in [{group}] alone, after its first host"
                fix = f"Take the host out of any range or child group, and stage it in the file that has [{group}]."
                yield Finding(INVENTORY_NOT_EDITABLE, Severity.ERROR, str(scaleup.file), summary, fix=fix)
                return
        yield from _variables_stay(one.hosts, one.role, staged, settled)


def _variables_stay(hosts: tuple[str, ...], role: str, staged: Inventory, settled: Inventory) -> Iterator[Finding]:
    for host in hosts:
        during, after = staged.variables(host), settled.variables(host)
        if differing := sorted(name for name in during | after if during.get(name) != after.get(name)):
            group = GROUPS[role][-1]
            summary = f"{host} gets other variables in [{NEW}{group}] than it will have in [{group}]: {some(differing)}"
            fix = "The playbook sees only the first. Set them on the host, or for both groups."
            yield Finding(VARIABLES_DIFFER, Severity.WARNING, host, summary, fix=fix, about=Ref("Host", host))


def _ansible_agrees(scaleup: ScaleUp) -> Iterator[Finding]:
    cluster, subject = scaleup.cluster, str(scaleup.file)
    if (ansible := cluster.read(TheAnsible())) is None:
        return
    if ansible.version and ansible.version < (2, 4):
        summary = f"Ansible {dotted(ansible.version)} has no ansible-inventory, so only shiftwright has read the edit"
        yield Finding(INVENTORY_REFEREED, Severity.WARNING, subject, summary)
        return
    files = {path: cluster.read(InventoryFile(path)) for path in cluster.read(StaticFiles(scaleup.inventory.path))}
    drafts = [scaleup.rounds[0].staged, scaleup.rounds[-1].settled]
    program = ansible.program.with_name("ansible-inventory")
    questions = [
        AnsibleListing(program, tuple((path.name, text) for path, text in (files | {scaleup.file: draft}).items()))
        for draft in drafts
    ]
    cluster.want(*questions)
    for draft, question in zip(drafts, questions, strict=True):
        ours, theirs = scaleup.inventory_with(draft), cluster.read(question)
        differing = [group for group in _ALL if set(ours.members(group)) != (theirs or {}).get(group, set())]
        if differing:
            what = "rejects the inventory" if theirs is None else f"finds other hosts in {some(differing)}"
            fix = "Look at `shiftwright diagnose inventory`, and at `ansible-inventory --graph`."
            summary = f"With the edit made, ansible-inventory {what}"
            yield Finding(INVENTORY_REFEREED, Severity.ERROR, subject, summary, fix=fix, waivable=theirs is not None)
            return
    yield Finding(INVENTORY_REFEREED, Severity.INFO, subject, "ansible-inventory reads the edits as they are meant")
