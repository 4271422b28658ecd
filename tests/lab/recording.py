"""The README's animation, a drill worked by keys in tmux from its finding to the verified fix: `make recording`."""

import re
import sys
from itertools import accumulate, pairwise
from pathlib import Path

from tests.lab.command import SHIFTWRIGHT
from tests.lab.screenshots import default_settings
from tests.lab.tmux import Terminal

# The key, the frame's caption, the seconds for which it is shown, and the texts to wait for.
SCRIPT = (
    ("", "shiftwright demo --incident out-of-memory", 4, "OOMKilled", "Enter fix", "pods · live"),
    ("Enter", "Enter: the fix is checked first", 3, "Blocked by", "w waive"),
    ("w", "w: a risk is yours to take", 2, "Yes, waive it"),
    ("y", "y: the waiver is recorded", 1.5, "is ready"),
    ("Enter", "Enter: the plan, before anything changes", 4, "[Plan]", "$ oc patch"),
    ("Enter", "Enter: the question names the cluster", 2, "Apply this to"),
    ("y", "y: the run waits to see the effect", 2.5, "waiting:", "pods · live"),
    ("", "The fix is verified, and can be undone", 4, "Done and verified", "NO ERRORS"),
)


def frames():
    with Terminal([*SHIFTWRIGHT, "demo", "--incident", "out-of-memory"], size=(120, 28)) as terminal:
        for key, caption, seconds, *texts in SCRIPT:
            terminal.walk((key, *texts))
            terminal.settle()
            yield terminal.svg(caption), seconds


def animation(shots):
    """One SVG that shows each in turn. A viewer that does not animate shows the first."""
    ends = list(accumulate(seconds for _, seconds in shots))
    styles, groups = [], []
    for number, ((svg, _), (start, end)) in enumerate(zip(shots, pairwise([0, *ends]), strict=True)):
        changes = {0: 0, start: 1, end: 0}
        steps = "".join(f"{at / ends[-1]:.2%}{{opacity:{state}}}" for at, state in changes.items())
        styles.append(f"@keyframes f{number}{{{steps}}}#f{number}{{animation:f{number} {ends[-1]}s step-end infinite}}")
        own = re.sub(r'(?<=[".#])t-(?=r\d|matrix|title|clip)', f"f{number}-", svg)
        groups.append(f'<g id="f{number}" opacity="{int(not number)}">{own}</g>')
    opening = re.search(r"<svg [^>]*>", shots[0][0])[0]
    return "\n".join([opening, "<style>", *styles, "</style>", *groups, "</svg>\n"])


if __name__ == "__main__":
    with default_settings():
        Path(sys.argv[1]).write_text(animation(list(frames())), "utf-8")
