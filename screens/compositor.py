"""Making sure that every change of layout reaches the terminal."""

from textual._compositor import Compositor, CompositorMap, ReflowResult
from textual.geometry import Size
from textual.widget import Widget


class CheckedCompositor(Compositor):
    """Textual draws what differs between a layout and the widgets' last arrangement.

    But it also arranges them to scroll, and at times when a widget's size is read. A change of style that such an
    arrangement took in would never be drawn, and old rows would stay on the terminal under a title that says live.
    """

    def __init__(self) -> None:
        super().__init__()
        self._laid_out: CompositorMap = {}

    def reflow(self, parent: Widget, size: Size) -> ReflowResult:
        if self._visible_map is not None or self._full_map != self._laid_out:
            self._dirty_regions.add(size.region)
        between, self._full_map = self._full_map, self._laid_out
        result = super().reflow(parent, size)
        self._laid_out = self._full_map
        for widget in between.keys() & self._laid_out.keys():
            if between[widget].region.size != self._laid_out[widget].region.size:
                result.resized.add(widget)
        return result
