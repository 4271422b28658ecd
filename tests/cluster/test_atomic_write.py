"""A file appears whole or not at all."""

import os
import stat

import pytest

from shiftwright.cluster.ansible.inventory_file import replace_file
from shiftwright.cluster.atomic_write import atomic_write
from shiftwright.cluster.gate import Gate


@pytest.fixture
def old(tmp_path):
    (tmp_path / "folder").mkdir()
    (path := tmp_path / "folder/file").write_text("old")
    return path


def test_a_failed_write_leaves_the_old_file_and_nothing_else(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


def test_the_file_is_private_from_its_first_byte_and_a_link_is_not_followed(old):
    (link := old.with_name("link")).symlink_to(old)
    with atomic_write(link) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
        file.write(b"new")
    assert (link.is_symlink(), link.read_text(), old.read_text()) == (False, "new", "old")


def test_an_inventory_and_its_backup_keep_the_mode_and_the_owner(old):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(old, *owner)
    old.chmod(0o664)
    backup = replace_file(Gate(read_only=False), old, b"new", in_folder=False)
    assert (old.read_text(), backup.read_text()) == ("new", "old")
    for found in (old.stat(), backup.stat()):
        assert (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) == (*owner, 0o664)
