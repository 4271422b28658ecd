import os
from contextlib import nullcontext

import pytest
from hypothesis import settings

from shiftwright.model.suggestions import suggest_with
from tests.lab.control_plane import ControlPlane
from tests.lab.declared import only_declared_reads
from tests.lab.guest import Guest
from tests.lab.relay import Relay

__all__ = ["only_declared_reads"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test meets the developer's kubeconfig, SSH agent, settings or runs."""
    for variable, name in (("HOME", "home"), ("XDG_STATE_HOME", "state"), ("XDG_CONFIG_HOME", "config")):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / name))
    for variable in ("KUBECONFIG", "SSH_AUTH_SOCK", "NO_COLOR", "TMUX"):
        monkeypatch.delenv(variable, raising=False)
    suggest_with([])  # a command that ran in this process has set them
    for name in ("READ_ONLY", "SETTINGS", "DEBUG_LOG"):
        monkeypatch.delenv(f"SHIFTWRIGHT_{name}", raising=False)


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """An empty control plane, with controllers and scheduler, for the tests of one file."""
    with ControlPlane(tmp_path_factory.mktemp("plane")) as started:
        yield started


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """An API server alone, for the tests of one file."""
    with ControlPlane(tmp_path_factory.mktemp("api"), controllers=False) as started:
        yield started


@pytest.fixture(scope="session")
def booted_guest(tmp_path_factory):
    """The one guest of this test process, as the last test left it."""
    kept = os.environ.get("SHIFTWRIGHT_GUEST")
    with nullcontext(Guest.running_in(kept)) if kept else Guest(tmp_path_factory.mktemp("guest")) as booted:
        booted.reset()
        yield booted


@pytest.fixture
def guest(booted_guest):
    """A host with real systemd, OpenSSH and sudo, as it was just after its boot: no unit of the cluster runs."""
    booted_guest.reset()
    return booted_guest


@pytest.fixture
async def relay(api):
    async with Relay(api) as started:
        yield started
