"""Data from real OpenShift, which is other people's and so not in this repository.

A test that needs some skips unless a variable names its folder: see docs/extending.md.
"""

import os
from pathlib import Path

import pytest


def _folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} names no folder")
    return Path(os.environ[variable])


def recording(path=""):
    """A file or folder of what OpenShift's own controllers did, such as `registry/03-after.yaml`."""
    return _folder("SHIFTWRIGHT_RECORDINGS") / path


def real_cluster(name):
    """A must-gather or another archive of a real cluster, such as `healthy-4.18-gcp`."""
    return _folder("SHIFTWRIGHT_REAL_CLUSTERS") / f"{name}.tar.xz"
