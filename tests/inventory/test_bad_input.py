"""Whatever the bytes: a result or a clear error, the same bytes back, and no secret in what is said."""

from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.inventory.document import Document
from shiftwright.model.finding import BadInput

CASES = Path(__file__).with_name("cases")
SAMPLES = [file.read_bytes() for file in sorted(CASES.glob("[0-9]*.*"))]
MARKS = [b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0", b"\0\0\xfe\xff"]
SPLINTERS = [
    *(bytes([byte]) for byte in b"[]{}:=#;'\"\\\n\r\t -*&!|?,\0\xe9\x0c"),
    *(b"{{ a }}", b"{{", b"[1:9]", b":vars", b":children", b"all", b"<<: *control\n", b"!!set ", b"!!int ", b"\n---\n"),
    *(b"9" * 5000, b"(" * 300, b"2020-13-45", b"{[]:1}", b"\n[all:children]\n", b"\n[ungrouped:children]\n", b"=None"),
]
WITH_SECRETS = [
    "[a]\nh ansible_ssh_pass=hunter2 ansible_become_pass=hunter2 ansible_ssh_pas=hunter2",
    "[a]\nh ansible_ssh_pass=my hunter2",
    "[a]\nh ansible_ssh_pass=my hunter2=x y",
    "[a]\nh ansible_ssh_pass='hunter2",
    "[a]\nh openshift_master_htpasswd_users={'ann': 'hunter2'}",
    "[a]\nh\n#[a:vars]\noreg_auth_password=hunter2\noreg_auth_password = hunter2",
    "[a]\nh\n[a:children]\noreg_auth_password=hunter2",
    "[a]\nh\n[a:vars]\nproviders=[{'name': 'x',\n'clientSecret': 'hunter2',\n'bindPassword': 'hunter2=='}]",
    "[a]\nh\nproviders=[{'name': 'x',\n'clientSecret': 'hunter2'}]\n['hunter2', 'x']",
    "[a]\nh\n[a:vars]\nansible_ssh_pass: hunter2\nansible_user=root # hunter2\nansible_ssh_user=ops",
    "a:\n hosts:\n  h:\n  ansible_ssh_pass: hunter2",
    "a:\n hosts:\n  h ansible_ssh_pass=hunter2:\n  i: ansible_ssh_pass=hunter2",
    "a:\n vars:\n  password: *hunter2",
    "a:\n vars:\n  password: !hunter2",
    "a:\n vars:\n  password: !!int hunter2",
    "a:\n vars:\n  password: 'hunter2",
    "a:\n hosts: h\n vars:\n  - password: hunter2\n password: hunter2\npassword: hunter2",
]


@given(st.sampled_from(MARKS), st.binary())
def test_parse_then_print_gives_the_same_bytes(mark, data):
    assert bytes(Document.parse("hosts", mark + data)) == mark + data


@given(st.text(), st.sampled_from(["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"]))
def test_text_in_any_encoding_comes_back_the_same(text, encoding):
    data = f"[nodes]\r\n{text}".encode(encoding, "replace")
    assert bytes(Document.parse("hosts", data)) == data


@pytest.mark.parametrize("seeds", [range(600), pytest.param(range(600, 10_000), marks=pytest.mark.slow)])
def test_damaged_files_give_a_result_or_a_clear_error(load, seeds):
    for random in map(Random, seeds):
        data = bytearray(random.choice(SAMPLES))
        for _ in range(random.randrange(1, 6)):
            start = random.randrange(len(data))
            data[start : start + random.choice([0, 0, 1, 10])] = random.choice(SPLINTERS)
        assert bytes(Document.parse("hosts", bytes(data))) == data
        try:
            findings = load(bytes(data), {"group_vars/nodes": bytes(data[-60:])}).findings
        except BadInput as bad:
            findings = [bad.finding]
        assert all(finding.summary and finding.fix for finding in findings)


@pytest.mark.parametrize("text", WITH_SECRETS)
def test_no_secret_is_repeated(load, text):
    try:
        inventory = load(text, {"group_vars/all": text})
        said = [inventory, inventory.findings, inventory.logins, inventory.settings]
    except BadInput as bad:
        said = [bad.finding, bad.__cause__]
    assert "hunter2" not in repr(said)


def test_aliases_and_references_that_multiply_are_harmless(load):
    lines = ["all:\n vars:\n  m0: &m0 {a: 1}\n  v0: x\n  ansible_user: '{{ v7 }}'"]
    lines += [f"  m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}], b: [*m{n}, *m{n}]}}" for n in range(60)]
    lines += [f"  v{n + 1}: '" + f"{{{{ v{n} }}}}" * 100 + "'" for n in range(7)]
    lines += ["g0: &g0 {hosts: {h: }}"]
    lines += [f"g{n + 1}: &g{n + 1} {{children: {{a{n}: *g{n}, b{n}: *g{n}}}}}" for n in range(60)]
    inventory = load("\n".join(lines))
    assert (inventory.groups["g60"], inventory.login("h").unknown) == (("h",), ("user",))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"\x1f\x8b\x08\0\0\0", "not an INI, YAML or JSON file"),
        ("$ANSIBLE_VAULT;1.1;AES256\n3030", "encrypted"),
        ("all:\n\thosts:", "not valid YAML"),
        ("plugin: aws_ec2", "dynamic inventory"),
    ],
)
def test_files_that_cannot_be_read_at_all(load, content, said):
    with pytest.raises(BadInput, match=said):
        load(content)


def test_a_folder_goes_on_past_a_broken_file_and_a_loop(tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    for name, text in {"a.yml": "all: [", "b": "[nodes]\nn1", "b.bak": "[nodes]\nold", "README.md": "Hello"}.items():
        (folder / name).write_text(text)
    (folder / "loop").symlink_to(folder)
    inventory = load_inventory(folder)
    assert inventory.groups == {"nodes": ("n1",)}
    assert {finding.id for finding in inventory.findings} == {"inventory-syntax", "inventory-unread"}
