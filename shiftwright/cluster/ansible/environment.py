"""What Ansible is started with. It has a Python of its own, often Python 2, which ours must not get in the way of."""

import os
import sys
from pathlib import Path

_SYSTEM = {Path("/"), Path("/usr"), Path("/usr/local")}
_PLACES = ("PATH", "PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR")


def ansible_environment() -> dict[str, str]:
    """The operator's environment, less whatever leads into shiftwright's virtual environment or bundle."""
    environment = dict(os.environ)
    prefixes = {Path(sys.prefix).resolve()} - _SYSTEM - {Path.home().resolve()}
    libraries = Path(__file__).resolve().parents[2]

    def is_ours(name: str, entry: str) -> bool:
        path = Path(os.path.realpath(entry))
        return any(map(path.is_relative_to, prefixes)) or (name == "PYTHONPATH" and path == libraries)

    for name in _PLACES:
        entries = environment.pop(name, "").split(os.pathsep)
        if kept := [entry for entry in entries if entry and not is_ours(name, entry)]:
            environment[name] = os.pathsep.join(kept)
    return environment
