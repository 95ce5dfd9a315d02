"""The picture of what changed since an earlier visit."""

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from nosework.mapping.change import Change
from nosework.view.picture import colours
from nosework.view.picture.colours import Scale
from nosework.view.picture.figure import STYLE, Paragraph, lay_out_page, paint_panel
from nosework.view.picture.layers import layers, paint_plan
from nosework.view.picture.legend import HATCHING, Legend


def draw_change(change: Change) -> Figure:
    now, both = change.now, np.isfinite(change.gain)
    unit = f" ({now.unit or 'unit of the input'})"
    # On the scale of the gas itself, or the smallest difference would look like a plume.
    most = max(np.ptp(gas[both]) if both.any() else 0 for gas in (change.before, now.gas))
    most = max(most, abs(change.gain[both]).max(initial=0)) or 1
    gain = Scale(f"Now minus before{unit}", colours.CHANGE_RAMP, -most, most)
    before = Scale.fitting(change.before, f"Gas{unit}", colours.GAS_RAMP)
    with mpl.rc_context(STYLE):
        box, heading = layers(now).focus, Paragraph(change.sentence, 12, "bold", colours.INK)
        figure, main, side = lay_out_page(box, box, 2, [heading])
        for axes, values, scale, title in (
            (main, change.gain, gain, "Change in gas"),
            (side, change.before, before, "The earlier map"),
        ):
            image = scale.paint(values)
            image[~both] = 0
            paint_plan(image, now.free, now.wall)
            paint_panel(axes, now, image, scale, title)
        for each in change.differences:
            label = {"fc": "white", "ec": colours.INK, "lw": 0.6, "boxstyle": "round"}
            place = each.at.x, each.at.y
            main.plot(*place, "o", mfc="white", mec=colours.INK)
            main.annotate(each.kind, place, (8, 8), textcoords="offset points", bbox=label)
        legend = Legend()
        legend.patch("not covered by both visits", **HATCHING)
        legend.draw(figure, main, side)
    return figure
