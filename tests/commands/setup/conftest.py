import pytest

from shiftwright.cluster.settings_file import config_folder
from tests.demo.conftest import practice3
from tests.lab.control_plane import ControlPlane

__all__ = ["practice3"]


@pytest.fixture(scope="package")
def api(tmp_path_factory):
    """One for the whole folder."""
    with ControlPlane(tmp_path_factory.mktemp("api"), controllers=False) as started:
        yield started


@pytest.fixture
def settings_file(own_folders):
    config_folder().mkdir()
    return config_folder() / "settings.toml"


@pytest.fixture
def settle(settings_file):
    """Writes the settings file, below its version."""
    return lambda text: settings_file.write_text(f"version = 1\n{text}\n", "utf-8")
