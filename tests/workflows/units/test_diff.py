"""What the plan shows of an edited file."""

from base64 import b64encode

from shiftwright.engine.changes.hosts import EditFile


def test_the_variables_beside_a_change_keep_their_values_to_themselves():
    before = {"ssh": ["ssh", "h"], "is_root": True, "content": b64encode(b"DSN=hunter2\nOPTIONS=-a -b\n").decode()}
    diff = EditFile.to("h", "/etc/sysconfig/node", b"DSN=hunter2\nOPTIONS=-b\n").preview(before).diff
    assert "+OPTIONS=-b" in diff and " DSN=" in diff and "hunter2" not in diff


def test_flags_and_paths_beside_a_change_stay_readable():
    beside = "OPTIONS=--loglevel=2 --token=hunter2\nCONFIG_FILE=/etc/origin/node/node-config.yaml\nA=/hunter2\n"
    before = {"ssh": ["ssh", "h"], "is_root": True, "content": b64encode(beside.encode()).decode()}
    diff = EditFile.to("h", "/etc/sysconfig/node", f"{beside}B=1\n".encode()).preview(before).diff
    assert " OPTIONS=--loglevel=2 " in diff and " CONFIG_FILE=/etc/origin/" in diff and "hunter2" not in diff
