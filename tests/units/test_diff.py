"""What the plan shows of an edited file."""

from base64 import b64encode

from shiftwright.engine.changes.hosts import EditFile


def test_the_variables_beside_a_change_keep_their_values_to_themselves():
    before = {"ssh": ["ssh", "h"], "is_root": True, "content": b64encode(b"DSN=hunter2\nOPTIONS=-a -b\n").decode()}
    diff = EditFile.to("h", "/etc/sysconfig/node", b"DSN=hunter2\nOPTIONS=-b\n").preview(before).diff
    assert "+OPTIONS=-b" in diff and " DSN=" in diff and "hunter2" not in diff
