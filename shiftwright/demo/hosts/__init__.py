"""The practice hosts: a real SSH server in front of a few units, files and a journal. No process is ever started."""

import warnings

# asyncssh still offers DSA, and cryptography says so on standard error.
warnings.filterwarnings("ignore", message=".*deprecated", module=r"asyncssh\.")
