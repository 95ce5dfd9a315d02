"""From what an anemometer feels to the air's velocity in the map's frame."""

import numpy as np
from numpy.typing import ArrayLike

from nosework.core.poses import Placed, turn


def from_bearing(speed: ArrayLike, bearing: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The air's velocity (forward, left), from where it comes from, clockwise from forward."""
    return -np.multiply(speed, np.cos(bearing)), np.multiply(speed, np.sin(bearing))


def true_wind(forward: np.ndarray, left: np.ndarray, at: Placed) -> tuple[np.ndarray, np.ndarray]:
    """Turn apparent wind into the map's frame, and remove the headwind of the robot's motion."""
    u, v = turn(forward, left, at.yaw)
    return u + at.velocity_x, v + at.velocity_y
