"""Tables whose z is not the way up, such as those of cameras and motion capture."""

from pathlib import Path

import numpy as np

from nosework.core.errors import NoseworkError

Axes = tuple[np.ndarray, np.ndarray, np.ndarray]


def upright(up: str | None, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> Axes:
    """The same vectors turned, never mirrored, so that the axis `up` becomes z."""
    match up:
        case "y":
            return x, -z, y
        case "-y":
            return x, z, -y
        case "x":
            return -z, y, x
        case "-x":
            return z, y, -x
    return x, y, z


def check_floor(path: Path, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> None:
    """Refuse a path that stands on its edge."""
    known = np.isfinite(x + y + z)
    if len(np.unique(z[known])) <= 10:
        return
    spans = [np.ptp(each[known]) for each in (x, y, z)]
    if spans[2] > 1 and min(spans[:2]) < 0.1 * spans[2]:
        raise NoseworkError(
            f"{path}: the path spans {spans[0]:.2f} m in x, {spans[1]:.2f} m in y and"
            f" {spans[2]:.2f} m in z, so x and y may not be the floor's plane. Say which axis is"
            " up: --up=-y for a camera, --up y for most motion capture, or --up z if it climbs."
        )
