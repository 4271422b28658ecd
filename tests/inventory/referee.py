"""Run by an Ansible environment's own Python: `ansible-inventory --list` on each inventory named.

Ansible is imported once and each run is a fork, which saves most of the time. The listing goes to
INVENTORY.listing, and is empty when Ansible rejects the inventory.
"""

import os
import sys

os.environ["ANSIBLE_INVENTORY_UNPARSED_FAILED"] = "true"
os.environ["ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"] = "true"

from ansible.cli.inventory import InventoryCLI

for inventory in sys.argv[1:]:
    if not os.fork():
        os.dup2(os.open(inventory + ".listing", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
        try:
            InventoryCLI(["ansible-inventory", "--inventory", inventory, "--list"]).run()
        finally:
            sys.stdout.flush()
            os._exit(0)
    os.wait()
