"""`diagnose --from` a must-gather, beside listing the same archive with `tar -t`."""

from bench.commands import _cost, _seconds
from bench.figures import Figure
from tests.lab.command import SHIFTWRIGHT


def measure(archive):
    tar = _seconds(["tar", "-tf", str(archive)])
    # Exit code 3 would mean a diagnosis that was quick because it read less than it needs.
    ours = _cost([*SHIFTWRIGHT, "diagnose", "--from", str(archive)], {}, (0, 1))
    yield Figure("`diagnose --from` a must-gather, s", ours.seconds, 4, tar)
    yield Figure("`diagnose --from` a must-gather, peak MB", ours.megabytes, 200)
