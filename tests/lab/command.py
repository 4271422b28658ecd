"""Running shiftwright as its users do: as a process."""

import json
import os
import subprocess
import sys

from shiftwright.cli import main

SHIFTWRIGHT = [sys.executable, "-m", "shiftwright"]


def shiftwright(*arguments, stdin="", env=None):
    command = [*SHIFTWRIGHT, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=os.environ | (env or {}))
    assert "Traceback" not in done.stderr, done.stderr
    return done


def shiftwright_json(*arguments, **options):
    """The exit code and the JSON object."""
    done = shiftwright(*arguments, "--json", **options)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def ids(answer, severity=None):
    """The ids of the findings in a JSON answer."""
    return {finding["id"] for finding in answer["findings"] if severity in (None, finding["severity"])}


def in_process(capsys, *arguments):
    """As `shiftwright_json`, without the second or so that a new process takes."""
    code = main([*map(str, arguments), "--json"])
    return code, json.loads(capsys.readouterr().out)
