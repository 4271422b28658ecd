"""The encodings that each kind of file may be saved in. Short files too, which a statistical detector misreads."""

import json

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.cluster.saved.files import files_under
from shiftwright.cluster.settings_file import read_settings
from shiftwright.inventory.document import Document
from shiftwright.inventory.editing import with_host
from shiftwright.model.finding import BadInput
from shiftwright.workflows.runbooks.source import read_source

# The codec, and what the file starts with
MARKED = [
    ("utf-8", ""),
    *((codec, "\ufeff") for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
]
UNMARKED = [("utf-16-le", ""), ("utf-16-be", "")]
EVERY = [*MARKED, *UNMARKED, ("cp1252", "")]
WESTERN = ["a", "ab", "é", "zürich", "São-Paulo", "©", "°C", "œuvre€", "pä§§wörd", "“x”–y"]
OTHERS = ["Łódź", "Москва", "東京", "서울", "🚀"]


def names_in(codec):
    return WESTERN if codec == "cp1252" else WESTERN + OTHERS


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def objects_in(path):
    return [document for file in files_under(path) if file.holds_objects for _, document in file.documents()]


@pytest.mark.parametrize(("codec", "mark"), EVERY)
@pytest.mark.parametrize("prompt", ["", "\x1b[01;32mops@bastion\x1b[00m:~$ oc get nodes\n"], ids=["alone", "prompt"])
def test_saved_objects(saved, codec, mark, prompt):
    for name in names_in(codec):
        for text in (f"kind: {name}\n", json.dumps({"kind": name}, ensure_ascii=False)):
            assert objects_in(saved("n", f"{mark}{prompt}{text}".encode(codec)).parent) == [{"kind": name}]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"#" * 70 + b"\n" * 2**16], ids=["short", "bom", "long"])
def test_saved_objects_with_one_8_bit_character_at_the_end(saved, start):
    assert objects_in(saved("n.yaml", start + b"kind: caf\xe9\n")) == [{"kind": "café"}]


def test_saved_objects_with_bytes_that_windows_1252_lacks(saved):
    [found] = objects_in(saved("n.yaml", "kind: Node\nnote: Zürich\n".encode("cp850")))
    assert (found["kind"], found["note"][2:]) == ("Node", "rich")


@pytest.mark.parametrize(("codec", "mark"), EVERY)
@pytest.mark.parametrize("form", ["h x='{}'\n", "[n]\r\nh x='{}'", "n:\n  hosts:\n    h: {{x: '{}'}}\n"])
def test_inventories(saved, codec, mark, form):
    for name in names_in(codec):
        path = saved("hosts.yml" if "hosts:" in form else "hosts", (mark + form.format(name)).encode(codec))
        assert load_inventory(path).variables("h")["x"] == name


@pytest.mark.parametrize(("codec", "mark"), EVERY)
def test_an_edited_inventory_keeps_its_encoding(codec, mark):
    text = f"{mark}# Zürich\r\n[OSEv3:children]\r\nnodes\r\n[nodes]\r\none\r\n"
    edited = with_host(Document.parse("hosts", text.encode(codec)), "nodes", "two", {})
    assert bytes(edited) == f"{text}two\r\n".encode(codec)


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_latin_1_comment_leaves_the_rest_of_an_inventory_utf_8(saved, mark):
    inventory = load_inventory(saved("hosts", mark + b"# Z\xfcrich\n" + "[n]\nh x=東京Á\n".encode()))
    assert inventory.variables("h")["x"] == "東京Á"
    assert ("utf8-bom" in {finding.id for finding in inventory.findings}) == bool(mark)


@pytest.mark.parametrize(("codec", "mark"), [*MARKED, *UNMARKED])
def test_settings(saved, monkeypatch, codec, mark):
    for name in names_in(codec):
        path = saved("settings.toml", f'{mark}version=1\n[contexts."{name}"]\n'.encode(codec))
        monkeypatch.setenv("SHIFTWRIGHT_SETTINGS", str(path))
        assert list(read_settings().contexts) == [name]


@pytest.mark.parametrize(("codec", "mark"), [*MARKED, *UNMARKED])
def test_runbooks(saved, codec, mark):
    for name in names_in(codec):
        assert read_source(saved("r.yaml", f"{mark}title: {name}\n".encode(codec))).data == {"title": name}


def test_no_code_page_is_guessed_for_files_that_decide_what_is_changed(saved, monkeypatch):
    path = saved("file", b'version = 1\n[contexts."caf\xe9"]\n')
    monkeypatch.setenv("SHIFTWRIGHT_SETTINGS", str(path))
    with pytest.raises(BadInput, match="line 2 is not UTF-8"):
        read_settings()
    with pytest.raises(BadInput, match="not UTF-8") as refused:
        read_source(path)
    assert refused.value.finding.subject == f"{path}:2"
