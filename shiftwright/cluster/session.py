"""One cluster and its hosts, behind one gate, for the life of the process."""

import logging
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Self

from shiftwright.cluster.answers import Answers
from shiftwright.cluster.api.login.kubeconfig import NoKubeconfig, Target, load_target
from shiftwright.cluster.gate import Gate
from shiftwright.cluster.options import Options
from shiftwright.cluster.settings import with_settings

if TYPE_CHECKING:
    from shiftwright.cluster.api.client import Kube
    from shiftwright.cluster.hosts import Hosts
    from shiftwright.inventory.model import Inventory

_log = logging.getLogger(__name__)


class Session:
    """Opening one reads the kubeconfig, the settings and the inventory, and sends nothing.

    The network libraries are imported on first use, so that the app can draw before they load.
    """

    def __init__(self, options: Options, answers: Answers | None = None) -> None:
        self._target: Target | NoKubeconfig
        try:
            self._target = load_target(options)
        except NoKubeconfig as absent:
            self._target = absent
        self.options = options = with_settings(options, self.target)
        _log.debug("%s, server %s", options, self.target and self.target.server)
        self.gate = Gate(options.read_only)
        self.answers = answers or Answers()
        self.inventory: Inventory | None = None
        if options.inventory:
            from shiftwright.cluster.ansible.read_inventory import load_inventory

            self.inventory = load_inventory(options.inventory, self.gate)

    @property
    def target(self) -> Target | None:
        """The API server that was pinned at start; None without a kubeconfig."""
        return self._target if isinstance(self._target, Target) else None

    @property
    def server_ahead(self) -> timedelta:
        """How far the API server's clock is ahead of this machine's. Nothing, until it has answered."""
        return self.kube.transport.server_ahead if "kube" in vars(self) else timedelta(0)

    @cached_property
    def kube(self) -> "Kube":
        """The API client. Raises NoKubeconfig when there is none."""
        if not isinstance(self._target, Target):
            raise self._target.with_traceback(None)
        from shiftwright.cluster.api.client import Kube

        return Kube(self._target, self.gate)

    @cached_property
    def hosts(self) -> "Hosts":
        from shiftwright.cluster.hosts import Hosts

        return Hosts(self.options, self.gate, self.answers, self.inventory, self.kube if self.target else None)

    def reread_inventory(self) -> "Inventory | None":
        """Read the inventory again, after a run has edited it. A pipe can be read only once."""
        if self.inventory and (self.inventory.path.is_file() or self.inventory.path.is_dir()):
            from shiftwright.cluster.ansible.read_inventory import load_inventory

            self.inventory = load_inventory(self.inventory.path, self.gate)
            self.hosts.learn(self.inventory.logins)
        return self.inventory

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for opened in ("hosts", "kube"):
            if opened in vars(self):
                await vars(self)[opened].close()
