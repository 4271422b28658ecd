"""Archives that must be refused, with nothing unpacked."""

import gzip
import io
import tarfile
import zipfile

import pytest

from shiftwright.cluster.saved import archives
from tests.lab.command import in_process

NODE = b"apiVersion: v1\nkind: Node\nmetadata: {name: a}\n"
NODE_FILE = "gather/cluster-scoped-resources/core/nodes/a.yaml"


@pytest.fixture
def refusal(tmp_path, capsys, monkeypatch):
    def of(content):
        (folder := tmp_path / "in/here").mkdir(parents=True)
        monkeypatch.chdir(folder)
        (folder / "case").write_bytes(content)
        code, answer = in_process(capsys, "diagnose", "--from", "case")
        assert code == 2 and [path.name for path in (tmp_path / "in").rglob("*")] == ["here", "case"]
        return answer["findings"][0]["summary"]

    return of


def member(name, content=NODE, **fields):
    header = tarfile.TarInfo(name)
    for field, value in ({"size": len(content)} | fields).items():
        setattr(header, field, value)
    return header.tobuf(tarfile.GNU_FORMAT) + content + b"\0" * (-len(content) % 512)


def tar(*members):
    return gzip.compress(b"".join(members) + b"\0" * 1024)


def zipped(name, content=NODE):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["../a.yaml", "gather/../../a.log", "..\\a.yaml", "/no/such/folder/a.yaml"])
@pytest.mark.parametrize("pack", [lambda name: tar(member(NODE_FILE), member(name)), zipped], ids=["tar", "zip"])
def test_a_path_that_leads_out(refusal, pack, name):
    assert "leads out of the archive" in refusal(pack(name))


@pytest.mark.parametrize("name", ["gather/pods.yaml", "gather/current.log"])
def test_a_huge_member_by_its_header_alone(refusal, name):
    assert "is larger than" in refusal(tar(member(NODE_FILE), member(name, b"", size=2**40)))


def test_a_huge_header(refusal):
    assert "header is too large" in refusal(tar(member("long", b"", size=2**32, type=tarfile.GNUTYPE_LONGNAME)))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped("a.yaml", content)], ids=["gzip", "zip"])
def test_a_small_file_that_unpacks_to_a_large_one(refusal, monkeypatch, pack):
    monkeypatch.setattr(archives, "MAX_OBJECTS_MEMBER", 2**20)
    assert "is larger than 1 MB" in refusal(pack(b"#" * 2**22))


def test_too_many_members(refusal, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 5)
    assert "5 members" in refusal(tar(*[member("a.log")] * 6))


def test_a_link_is_not_followed(refusal, tmp_path):
    (outside := tmp_path / "node.yaml").write_bytes(NODE)
    link = member(NODE_FILE, b"", type=tarfile.SYMTYPE, linkname=str(outside))
    assert "holds no Kubernetes objects" in refusal(tar(link))


@pytest.mark.parametrize(
    "whole", [tar(member(NODE_FILE), member("a.log", bytes(range(256)) * 9)), zipped(NODE_FILE)], ids=["tar", "zip"]
)
def test_an_archive_that_was_cut_short(refusal, whole):
    assert "damaged or cut short" in refusal(whole[:-40])


def test_a_plain_tar_that_was_cut_between_two_members(refusal):
    assert "damaged or cut short" in refusal(member(NODE_FILE))


def test_a_changed_byte_that_only_the_checksum_shows(refusal):
    stored = gzip.compress(member(NODE_FILE) + bytes(10240), compresslevel=0)
    assert "CRC check failed" in refusal(stored.replace(b"name: a", b"name: b"))


def test_two_archives_that_were_joined(refusal):
    assert "more follows its end mark" in refusal(tar(member(NODE_FILE)) + tar(member("more.yaml")))
