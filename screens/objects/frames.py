"""Frames one above the other, each as high as it needs while the lines last."""

from collections.abc import Sequence

from textual.containers import Container
from textual.widget import Widget

from shiftwright.screens.findings.table import FindingTable
from shiftwright.screens.widgets.pane import Pane
from shiftwright.screens.widgets.prose import Prose
from shiftwright.screens.widgets.tail import Tail

_BORDER, _LEAST = 2, 3


class Frames(Container):
    def on_resize(self) -> None:
        self.arrange_frames()

    def on_descendant_focus(self) -> None:
        self.arrange_frames()

    def arrange_frames(self) -> None:
        frames = [frame for frame in self.children if frame.display]
        if frames and self.size.height:
            focused = next((at for at, frame in enumerate(frames) if frame.has_focus_within or frame.has_focus), 0)
            heights = share_lines([self._wanted(frame) for frame in frames], self.size.height, focused)
            for frame, height in zip(frames, heights, strict=True):
                frame.styles.height = height

    def _wanted(self, frame: Widget) -> int:
        width = self.size.width - 2 * _BORDER
        if isinstance(frame, Tail):
            return self.size.height
        texts = [frame] if isinstance(frame, Prose) else [text for text in frame.query(Prose) if text.display]
        lines = sum(text.get_content_height(self.size, self.size, width) for text in texts)
        if isinstance(frame, Pane) and isinstance(frame.table, FindingTable):
            lines += frame.table.lines_wanted(width)
        elif isinstance(frame, Pane):
            has_headings = frame.table.rows and any(column.title for column in frame.table.listing.columns)
            lines += (
                max(1, len(frame.table.rows))
                + bool(has_headings)
                + (frame.has_focus_within and len(frame.table.rows) > 1)
            )
        return lines + _BORDER


def share_lines(wanted: Sequence[int], total: int, focused: int) -> list[int]:
    """Deal the lines out in turn, three at a time to the focused frame. The last one gets what nobody needs."""
    heights = [_LEAST] * len(wanted)
    while sum(heights) < total and (short := [at for at, lines in enumerate(wanted) if heights[at] < lines]):
        heights[min(short, key=lambda at: (heights[at] - _LEAST) / (3 if at == focused else 1))] += 1
    heights[-1] += max(0, total - sum(heights))
    return heights
