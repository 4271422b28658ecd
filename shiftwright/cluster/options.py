"""Which cluster and hosts to talk to, as the command line gave it. A session adds the settings."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Options:
    kubeconfig: Path | None = None
    context: str | None = None
    inventory: Path | None = None
    ssh_config: Path | None = None
    ssh_nodes: bool = False  # whether hosts learnt from the cluster's Nodes may be reached over SSH
    read_only: bool = False
    server: str | None = None  # set for a run: use a context that names this API server, whichever is current
    lock_namespace: str | None = None  # from the settings alone

    def to_paste(self) -> list[tuple[str, ...]]:
        """The options that say where a command goes, as the operator gave them."""
        given = {
            "--kubeconfig": self.kubeconfig,
            "--context": self.context,
            "-i": self.inventory,
            "-F": self.ssh_config,
        }
        valued: list[tuple[str, ...]] = [(option, str(value)) for option, value in given.items() if value]
        return [*valued, *([("--ssh-nodes",)] if self.ssh_nodes else [])]

    def arguments(self) -> list[str]:
        """The command line that gives another shiftwright process these options."""
        paths: dict[str, Any] = {name: one.absolute() for name, one in vars(self).items() if isinstance(one, Path)}
        options = [*replace(self, **paths).to_paste(), *([("--read-only",)] if self.read_only else [])]
        # A context's name may begin with a dash, which an absolute path cannot.
        return [word for one in options for word in (["=".join(one)] if one[0] == "--context" else one)]
