"""The command line, aimed at the guest."""

from tests.lab.command import shiftwright_json


class Operator:
    def __init__(self, guest, *groups, release="3.6"):
        inventory = guest.inventory(*groups)
        inventory.write_text(inventory.read_text().replace("v3.6", f"v{release}"))
        self.guest, self.options = guest, ["-i", inventory, "-F", guest.ssh_config]

    def __call__(self, *arguments):
        return shiftwright_json(*self.options, *arguments)

    def run(self, workflow, *arguments):
        return self("run", workflow, "--set", f"host={self.guest.name}", "--yes", *arguments)


def state(guest, unit, key="ActiveState"):
    return guest.run(f"systemctl show --value -p {key} {unit}").strip()
