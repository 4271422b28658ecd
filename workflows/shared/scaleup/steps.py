"""The steps around each playbook."""

import shlex
from collections.abc import Iterator

from shiftwright.cluster.ansible.installed import PlaybooksIn, TheAnsible
from shiftwright.diagnosis.scaleup.node_groups import REWRITTEN_IN
from shiftwright.diagnosis.scaleup.nodes import node_names
from shiftwright.diagnosis.scaleup.releases import NODE_GROUPS_SINCE, playbook_of
from shiftwright.engine.changes.playbook import RunPlaybook
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.scaleup import HostJoined, RoleUp
from shiftwright.engine.step import Step
from shiftwright.inventory.editing import NEW
from shiftwright.model.address import Address
from shiftwright.text import some
from shiftwright.workflows.shared.scaleup.scale_up import GROUPS, Round, ScaleUp

_EFFECTS = {
    "node": "It installs packages and certificates on the host, and registers its Node.",
    "master": "It restarts the existing masters one by one, and rewrites HAProxy on the hosts of [lb].",
    "etcd": "It adds the members one by one; until each has started, the quorum is that much thinner.",
}
_REWRITES = " It also rewrites every node group from the inventory; a node whose file changes restarts its kubelet."
_SILENT_SECONDS = 3600


def scale_up_steps(scaleup: ScaleUp) -> Iterator[Step]:
    for one in scaleup.rounds:
        hosts, groups = some(one.hosts), GROUPS[one.role]
        further = _REWRITES if scaleup.release >= REWRITTEN_IN and one.role != "etcd" else ""
        yield Step(title=f"List {hosts} in {' and '.join(f'[{NEW}{group}]' for group in groups)}", do=one.stage)
        yield Step(
            title=f"Run the {one.role} scale-up playbook",
            do=_playbook(scaleup, one),
            note=f"Once it has started, it cannot be undone. {_EFFECTS[one.role]}{further}",
            timeout=_SILENT_SECONDS,
        )
        yield Step(
            title=f"Verify etcd on {hosts}" if one.role == "etcd" else f"Verify {hosts}",
            until=tuple(proof for host in one.hosts for proof in _proofs(scaleup, host, one.role)),
            timeout=600,
            watch=None if one.role == "etcd" else Address("nodes"),
        )
        yield Step(title=f"Move {hosts} to {' and '.join(f'[{group}]' for group in groups)}", do=one.settle)


def _playbook(scaleup: ScaleUp, one: Round) -> RunPlaybook:
    ansible, playbooks = scaleup.cluster.read(TheAnsible()), scaleup.cluster.read(PlaybooksIn(scaleup.playbook_dir))
    words = [str(ansible.program) if ansible else "ansible-playbook", "-i", str(scaleup.inventory.path.absolute())]
    if ansible and ansible.ssh_config:
        # The inventory's variable would win over the option of the same name.
        is_taken = any("ansible_ssh_common_args" in own for own in scaleup.staged.settings.values())
        kinds = ("ssh-extra", "scp-extra", "sftp-extra") if is_taken else ("ssh-common",)
        words += [f"--{kind}-args={shlex.join(['-F', str(ansible.ssh_config)])}" for kind in kinds]
    takes_theirs = playbooks.has_settings and not (ansible and ansible.has_settings)
    environment = {"ANSIBLE_CONFIG": str(playbooks.folder / "ansible.cfg")} if takes_theirs else {}
    if scaleup.requiring_tty:
        environment |= dict.fromkeys(("ANSIBLE_PIPELINING", "ANSIBLE_SSH_PIPELINING"), "False")
    return RunPlaybook(
        run_playbook=playbooks.folder / playbook_of(one.role, scaleup.release, playbooks),
        command=tuple(words),
        directory=ansible.folder if ansible else playbooks.folder,
        environment=environment,
        staged={"new_masters": ()} | dict.fromkeys(one.stage.groups, one.hosts),
    )


def _proofs(scaleup: ScaleUp, host: str, role: str) -> Iterator[Condition]:
    if role != "etcd":
        labels = dict(scaleup.labels) if scaleup.release < NODE_GROUPS_SINCE else {}
        names = node_names(scaleup.cluster, scaleup.staged, host)
        yield HostJoined(host_joined=host, names=names, labels=labels, master=scaleup.master)
    if role == "master":
        yield RoleUp(role_up="node", host=host)
    yield RoleUp(role_up=role, host=host)
