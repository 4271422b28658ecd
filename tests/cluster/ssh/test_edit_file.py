"""Editing files on a real host."""

import shlex
from types import SimpleNamespace

import pytest

from shiftwright.cluster.reader import Reader
from shiftwright.engine.changes.hosts import EditFile
from tests.cluster.ssh.reach import Typist, as_user, failing
from tests.lab.command import ids, shiftwright_json
from tests.lab.guest import PASSWORD

pytestmark = pytest.mark.slow

ODD = b"\xef\xbb\xbfOPTIONS='--loglevel=2'\r\n# caf\xe9\n\nNO_END=1"


async def edit(opened, change, meanwhile=lambda: None):
    """Plan it and apply it. Returns the change that takes it back."""
    before = await Reader(opened).evaluate(change.read)
    meanwhile()
    await change.apply(SimpleNamespace(session=opened), before)
    return change.inverse(before, None, None)[0]


@pytest.mark.parametrize("user", ["ops", "ttyasked"])
async def test_a_hostile_path_keeps_its_owner_and_mode_and_gets_a_backup(host, user):
    folder = f"/srv/{user} $(touch owned) 'é\"; *"
    path, quoted = f"{folder}/-rf `id`", shlex.quote(folder)
    host.write(path, ODD)
    before = host.run(f"cd {quoted}; chown plain:sudo ./*; chmod 2750 ./*; stat -c %i ./*")
    async with as_user(host, user, Typist(PASSWORD)) as opened:
        await edit(opened, EditFile.to(host.name, path, b"$(reboot)\0\xff"))
    assert host.ssh(f"cd {quoted}; cat ./*").stdout == b"$(reboot)\0\xff" + ODD
    edited, backup = host.run(f"cd {quoted}; ls -A | xargs -d '\\n' stat -c '%i %U:%G %a' --").splitlines()
    assert edited.endswith(" plain:sudo 2750") and backup.endswith(" plain:sudo 2750")
    assert edited.split()[0] != before.strip(), "a reader could have seen it half written"


async def test_a_link_stays_a_link_and_a_new_file_is_taken_away_again(host):
    host.run("mkdir /srv/linked; cd /srv/linked; echo old >real; ln -s real link")
    async with as_user(host, "root") as opened:
        await edit(opened, EditFile.to(host.name, "/srv/linked/link", b"new\n"))
        await edit(opened, await edit(opened, EditFile.to(host.name, "/srv/linked/fresh", b"")))
    assert host.run("cd /srv/linked; readlink link; cat real; test ! -e fresh") == "real\nnew\n"


async def test_a_file_that_changed_meanwhile_is_left_alone(host):
    host.write("/srv/shared/file", "old\n")
    async with as_user(host, "root") as opened:
        with failing("drift"):
            change = EditFile.to(host.name, "/srv/shared/file", b"ours\n")
            await edit(opened, change, lambda: host.write("/srv/shared/file", "theirs\n"))
    assert host.run("cd /srv/shared; ls -A; cat file") == "file\ntheirs\n"


@pytest.mark.parametrize("spare_pages", [0, 1])
async def test_on_a_full_disk_the_file_is_as_it_was_and_nothing_else_is_left(host, spare_pages):
    folder = f"/srv/full{spare_pages}"
    host.run(f"mkdir {folder}; mount -t tmpfs -o size={4 + 4 * spare_pages}k full {folder}; echo old >{folder}/file")
    async with as_user(host, "root") as opened:
        with failing("command-failed") as raised:
            await edit(opened, EditFile.to(host.name, f"{folder}/file", b"new\n"))
    assert "No space left" in " ".join(raised.value.finding.evidence)
    assert host.run(f"cd {folder}; ls -A; cat file") == "file\nold\n"


def test_a_run_is_refused_when_read_only_and_is_undone_byte_for_byte(host, tmp_path):
    host.write("/etc/sysconfig/odd", ODD)
    step = f"{{title: Edit, do: {{edit: /etc/sysconfig/odd, host: {host.name}, replace: {{loglevel=2: loglevel=4}}}}}}"
    (tmp_path / "edit.yaml").write_text(f"id: edit\nsteps:\n  - {step}\n")
    where = ("-i", host.inventory(user="root"), "-F", host.ssh_config, "--yes")

    _, refused = shiftwright_json("run", tmp_path / "edit.yaml", *where, "--read-only")
    assert (refused["status"], ids(refused, "error")) == ("blocked", {"read-only"})
    assert host.read("/etc/sysconfig/odd") == ODD

    _, done = shiftwright_json("run", tmp_path / "edit.yaml", *where)
    assert done["status"] == "done", done
    assert host.read("/etc/sysconfig/odd") == ODD.replace(b"=2", b"=4")
    assert shiftwright_json("undo", done["run"], *where)[1]["status"] == "done"
    assert host.read("/etc/sysconfig/odd") == ODD
