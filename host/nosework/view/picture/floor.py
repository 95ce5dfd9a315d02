"""A grid of cells on matplotlib's axes, in its place and turned by its yaw."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.transforms import Affine2D

from nosework.core.grid import Grid
from nosework.core.plan import Plan
from nosework.view.picture import colours
from nosework.view.picture.layers import box_round, paint_plan


def draw_cells(axes: Axes, grid: Grid, image: np.ndarray) -> AxesImage:
    """Draw an image that has a pixel for each cell, with row 0 lowest."""
    placed = Affine2D().scale(grid.cell).rotate(grid.origin_yaw)
    transform = placed.translate(grid.origin_x, grid.origin_y) + axes.transData
    extent = (0, image.shape[1], 0, image.shape[0])
    return axes.imshow(image, origin="lower", extent=extent, aspect="auto", transform=transform)


def draw_floor(axes: Axes, plan: Plan, gas: np.ndarray | None = None) -> None:
    """A plan's walls, over a pale picture of a simulated world's mean gas if that is given."""
    level = np.zeros(plan.free.shape) if gas is None else np.nan_to_num(np.sqrt(gas / (1 + gas)))
    image = colours.GAS_RAMP[(127 * level / (level.max() or 1)).astype(int)]
    paint_plan(image, plan.free, plan.wall)
    left, right, bottom, top = box_round(plan, np.ones_like(plan.free), 0)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    draw_cells(axes, plan, image).set_interpolation("nearest")
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
