"""The handshake uses parts of asyncssh that are not public, so pip must not install a release that nobody has tried."""

import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version


def test_no_later_minor_release_than_the_tested_one_is_allowed():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))["project"]
    [allowed] = [one.specifier for one in map(Requirement, project["dependencies"]) if one.name == "asyncssh"]
    tested = Version(version("asyncssh"))
    assert tested in allowed and f"{tested.major}.{tested.minor + 1}" not in allowed
