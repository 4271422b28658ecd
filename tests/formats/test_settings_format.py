"""Every later release has to open the settings files of the earlier ones. Add files; never edit one."""

from pathlib import Path

from shiftwright.cluster.settings_file import ContextSettings, read_settings

HERE = Path(__file__).parent


def test_version_1(monkeypatch):
    monkeypatch.setenv("SHIFTWRIGHT_SETTINGS", str(HERE / "settings-1.toml"))
    settings = read_settings()
    assert settings.theme == "light"
    assert settings.contexts == {
        "prod": ContextSettings(True, HERE / "inventories/prod", Path.home() / ".ssh/prod.config"),
        "https://api.test.example.com:6443": ContextSettings(ssh_nodes=True),
        "*": ContextSettings(lock_namespace="operations"),
    }
