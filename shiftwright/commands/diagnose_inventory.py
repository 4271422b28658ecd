"""`shiftwright diagnose inventory`: the groups of an inventory, and its mistakes."""

from argparse import Namespace
from datetime import UTC, datetime

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.cluster.gate import Gate
from shiftwright.cluster.options import Options
from shiftwright.commands.examine import check_destination, save
from shiftwright.commands.outcome import Outcome, table
from shiftwright.inventory.model import Inventory, TheInventory
from shiftwright.model.finding import BadInput
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.verdicts import severity_counts
from shiftwright.text import count, some

EMPTY: dict[str, object] = {"groups": {}}


def main(call: Namespace, options: Options) -> Outcome:
    fix = "Name its file or folder: shiftwright diagnose inventory -i /etc/ansible/hosts"
    check_destination(call, options)
    if call.dump:
        from shiftwright.cluster.saved.opening import open_saved

        cluster = open_saved(call.dump, options)
    else:
        cluster = Snapshot(datetime.now(UTC), live=True)
        named = options.inventory and load_inventory(options.inventory, Gate(options.read_only))
        cluster.record(TheInventory(), named or _inventory_of_context(options))
    if (inventory := cluster.read(TheInventory())) is None:
        summary = f"{call.dump} holds no inventory: --from takes one only from a snapshot" if call.dump else None
        raise BadInput("diagnose inventory", summary or "No inventory was given", fix)
    save(cluster, call.save)
    groups = {name: list(hosts) for name, hosts in inventory.groups.items()}
    return Outcome(inventory.findings, {"groups": groups}, before=_overview(inventory), after=_tally(inventory))


def _inventory_of_context(options: Options) -> Inventory | None:
    from shiftwright.cluster.session import Session

    return Session(options).inventory


def _overview(inventory: Inventory) -> str:
    release = "release {}.{}".format(*inventory.release) if inventory.release else "release unknown"
    title = f"{inventory.path}: {count(len(inventory.hosts), 'host')}, {release}"
    rows = [(name, str(len(hosts)), some(hosts, 3)) for name, hosts in inventory.groups.items()]
    return f"{title}\n\n{table(('GROUP', 'SIZE', 'HOSTS'), rows)}" if rows else title


def _tally(inventory: Inventory) -> str:
    counts = severity_counts(inventory.findings)
    return f"{', '.join(counts)}." if counts else "No mistakes found in what was read."
