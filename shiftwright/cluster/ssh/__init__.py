"""SSH with asyncssh, set up the way the operator's own `ssh` is."""

import warnings

# asyncssh still offers DSA, and cryptography says so on standard error, which is the operator's screen.
warnings.filterwarnings("ignore", message=".*deprecated", module=r"asyncssh\.")
