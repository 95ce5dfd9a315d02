"""The figure's symbols, and the key to them."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from nosework.view.picture import colours

Style = dict[str, Any]  # matplotlib's keywords

HATCHING: Style = {"fc": colours.MASK, "ec": colours.HATCH, "hatch": "////", "lw": 0}
LIKELIEST: Style = {
    "marker": "*",
    "ms": 15,
    "ls": "",
    "mfc": colours.SOURCE,
    "mec": colours.INK,
    "zorder": 7,
}
OTHER_LEAK: Style = LIKELIEST | {"marker": "D", "ms": 7}
TRUE_SOURCE: Style = LIKELIEST | {"marker": "X", "ms": 10, "mfc": "white", "zorder": 6}
ARROW: Style = {
    "units": "inches",
    "scale_units": "inches",
    "scale": 1,
    "width": 0.0135,
    "headwidth": 4.2,
    "headlength": 4.8,
    "headaxislength": 4.2,
    "pivot": "middle",
    "zorder": 3,
}
SYMBOL, LETTER, ROW = 0.3, 0.063, 0.22  # inches
COLUMN = 2.4  # inches below the small panel that hold the key as a column


class Legend:
    """Unlike matplotlib's own, it shows wind arrows at the length that they have on the map."""

    def __init__(self) -> None:
        self._entries: list[tuple[str, float, Callable[[Axes, float, float], object]]] = []

    def line(self, label: str, **style: Any) -> None:
        reach = (0,) if "marker" in style else (-SYMBOL / 2, SYMBOL / 2)

        def draw(axes: Axes, x: float, y: float) -> None:
            axes.plot([x + step for step in reach], [y] * len(reach), **style)

        self._entries.append((label, SYMBOL, draw))

    def arrow(self, label: str, inches: float) -> None:
        def draw(axes: Axes, x: float, y: float) -> None:
            axes.quiver(x, y, inches, 0, color=colours.WIND, **ARROW)

        self._entries.append((label, inches, draw))

    def patch(self, label: str, **style: Any) -> None:
        def draw(axes: Axes, x: float, y: float) -> None:
            axes.add_artist(Rectangle((x - SYMBOL / 2, y - 0.08), SYMBOL, 0.16, **style))

        self._entries.append((label, SYMBOL, draw))

    def remark(self, label: str) -> None:
        """A second line of the entry before."""
        self._entries.append((label, 0, lambda *_: None))

    def draw(self, figure: Figure, main: Axes, side: Axes) -> None:
        """Draw in the room below the side panel if there is any, else along the foot."""
        width, height = figure.get_size_inches()
        margin, foot = side.bbox.p0 / figure.dpi
        beside = foot - main.bbox.y0 / figure.dpi >= COLUMN - 0.01
        if not beside:
            margin = main.bbox.x0 / figure.dpi
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        axes.set_axis_off()
        x, y = margin, (foot if beside else min(foot, main.bbox.y0 / figure.dpi)) - 0.7
        for label, symbol, draw in self._entries:
            symbol = max(symbol, 0.45 * beside)
            needed = symbol + 0.32 + LETTER * len(label)
            if beside and x > margin:
                x, y = margin, y - min(1.4 * ROW, (foot - 0.9) / len(self._entries))
            elif x + needed > width:
                x, y = margin, y - ROW
            draw(axes, x + symbol / 2, y)
            axes.text(x + symbol + 0.07, y, label, va="center_baseline")
            x += needed
