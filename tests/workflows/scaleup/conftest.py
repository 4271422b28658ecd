import pytest

from tests.workflows.scaleup.playbooks import use_ansible


@pytest.fixture(autouse=True)
def old_ansible(monkeypatch):
    use_ansible(monkeypatch, "2.9")


@pytest.fixture
def no_ansible(monkeypatch, tmp_path):
    """For tests of other checks, which are the quicker for it."""
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
