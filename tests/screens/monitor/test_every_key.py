"""The monitor in real tmux at 80x23, as a user who may do anything, on the real API server."""

import asyncio
import json
import string
import time
from itertools import count

import pytest

from shiftwright.engine.journal.history import read_history
from tests.lab import played_hosts
from tests.lab.control_plane import eventually
from tests.screens.monitor.scene import AS_TEXT, HOSTILE, monitor

QUITTING = {"q", "C-c", "C-q"}
NAMED = "Enter Tab BTab Space BSpace Up Down Left Right Home End PPage NPage IC DC".split()  # noqa: SIM905
KEYS = [
    *(string.ascii_letters + string.digits + string.punctuation),
    *(f"C-{letter}" for letter in string.ascii_lowercase),
    *(f"F{number}" for number in range(1, 13)),
    *NAMED,
]
LEAVING = ["b", "?", "F1", ":", "C-p", "Enter", "C-m", "C-j", "/", "i", "w"]  # these open or close a page
ESCAPE = "\x1b[27u"  # in this form it needs no pause after it
TRIES = count()
HOST_STATE = (
    "find /etc /root /home /opt /srv /tmp /usr/local /usr/lib/systemd /var/lib/etcd /var/lib/origin /var/tmp"
    " -printf '%p %C@\n' | sort;"
    "systemctl show -p Id,InvocationID,ActiveState,UnitFileState docker openvswitch atomic-openshift-node"
)


def send(terminal, keys):
    terminal.tmux("send-keys", "--", *(r"\;" if key == ";" else key for key in keys if key not in QUITTING))


def comes_to(terminal, keys, is_there, seconds=3):
    terminal.press(*keys)
    deadline = time.monotonic() + seconds
    while not is_there(terminal.text()):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def back_to_the_panes(terminal):
    """The filter shows its word only when every earlier key has been acted on.

    A page that opens late swallows the word, or the Escape that should clear it.
    """

    def is_settled():
        word = f"try{next(TRIES)}x"
        is_typed = comes_to(terminal, [*[ESCAPE] * 5, "e", "/", word], lambda screen: f"match /{word}" in screen)
        return is_typed and comes_to(terminal, [ESCAPE], lambda now: "1 event · live" in now and word not in now)

    eventually(is_settled, "the panes", 300)


def open_page(terminal, way, title):
    """A page that earlier keys asked for can open later still, and swallow a part of the way."""

    def is_open():
        if comes_to(terminal, way, lambda screen: title in screen, seconds=15):
            return True
        assert "itself failed" not in (screen := terminal.text()), screen
        back_to_the_panes(terminal)
        return False

    eventually(is_open, title, 300)


def press_every_key(plane, inventory, ssh_config):
    """On each pane, and on each page that a pane opens."""
    requests = len(plane.audit())
    # Earlier keys may have moved a pane's cursor, and left it a filter if open pages took every Escape.
    cart = ["p", "Escape", "/", "cart", "Enter"]
    pages = (
        (["f", "Escape", "i"], "Next:"),
        (["n", "Escape", "Enter"], "─ Node node1.example.com"),
        (["u", "Escape", "/", "docker", "Enter", "Enter"], "─ docker.service on node1", f"journal {AS_TEXT}"),
        ([*cart, "Enter"], "─ Pod shop/cart"),
        ([*cart, "l"], "log of cart", f"log {AS_TEXT}"),
        (["e", "Escape", "Enter"], "Warning: BackOff", f"event {AS_TEXT}"),
        (["r"], "[Run]", "Open the window"),
    )
    with monitor(plane, "-i", inventory, "-F", ssh_config) as terminal:
        title = terminal.tmux("display", "-p", "#{pane_title}")
        terminal.wait_for("read-only", "2 pods · live", "1 host · live", "1 event · live", "error", "follow the run")
        for way, *texts in pages:
            bursts = [[key for key in KEYS if key not in LEAVING]]
            bursts += [[key] for key in LEAVING] if way == ["r"] else []
            for burst in bursts:
                open_page(terminal, way, texts[0])
                terminal.wait_for(*texts)
                send(terminal, [*burst, "y", "Enter", "y"])
                back_to_the_panes(terminal)
        for pane in "fnupe":
            send(terminal, [one for key in KEYS for one in (pane, key, "y", ESCAPE, ESCAPE)])
            back_to_the_panes(terminal)
        assert terminal.tmux("display", "-p", "#{pane_title}") == title
        terminal.press("q")
        terminal.wait_for("exit status 0")
    assert len(plane.audit()) > requests and plane.writes(requests) == []
    assert [run.status for run in read_history().runs] == ["running"]


@pytest.mark.slow
async def test_no_key_writes_and_hostile_text_stays_text(shop, start_run, tmp_path, monkeypatch):
    entry = {"__REALTIME_TIMESTAMP": "1520327644000000", "MESSAGE": f"journal {HOSTILE}"}
    monkeypatch.setattr(played_hosts, "_entry", lambda _: json.dumps(entry) + "\n")
    host = played_hosts.PlayedHost("node1.example.com")
    host.change("docker.service", ActiveState="failed", SubState="failed")
    start_run()
    async with played_hosts.PlayedHosts(tmp_path, [host]) as hosts:
        await asyncio.to_thread(press_every_key, shop, hosts.inventory, hosts.ssh_config)
    to_systemd = [argv for argv in host.commands if "systemctl" in argv]
    assert to_systemd and all({"show", "list-unit-files"} & set(argv) for argv in to_systemd)


@pytest.mark.slow
def test_no_key_changes_a_real_host(shop, guest, start_run):
    guest.write("/etc/hostile", f"journal {HOSTILE}\n")
    says = "[Service]\nExecStartPre=/bin/sh -c 'cat /etc/hostile; sleep 1'\n"
    guest.write("/etc/systemd/system/docker.service.d/say.conf", says)
    guest.run("systemctl daemon-reload; systemctl enable --quiet atomic-openshift-node")  # down, and so to be repaired
    guest.start("docker", "openvswitch")
    start_run()
    before = guest.run(HOST_STATE)
    press_every_key(shop, guest.inventory("nodes"), guest.ssh_config)
    assert guest.run(HOST_STATE) == before
