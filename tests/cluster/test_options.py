"""The options that are handed to another process."""

from pathlib import Path

from shiftwright.cluster.options import Options
from shiftwright.commands.grammar import parse


def test_another_process_reads_the_same_options_from_any_folder():
    options = Options(Path("config"), "-a b", Path("-hosts"), Path("ssh"), ssh_nodes=True, read_only=True)
    call = parse(["resume", "run", *options.arguments()])
    assert (call.context, call.ssh_nodes, call.read_only) == ("-a b", True, True)
    assert [call.kubeconfig, call.inventory, call.ssh_config] == [Path.cwd() / n for n in ("config", "-hosts", "ssh")]
