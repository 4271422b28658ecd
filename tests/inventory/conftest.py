import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory


@pytest.fixture
def load(tmp_path):
    """Write an inventory, with any other files beside it, and read it."""

    def write_and_load(content, beside=None, name="hosts"):
        for relative, data in {name: content, **(beside or {})}.items():
            file = tmp_path / "site" / relative
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data if isinstance(data, bytes) else data.encode())
        return load_inventory(tmp_path / "site" / name)

    return write_and_load
