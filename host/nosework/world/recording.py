"""Reads recorded fields of gas and wind, to replay as a world."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.plan import Plan
from nosework.world.description import Leak, Recording

_NEEDED = ("free", "cell", "gas")


def read_recording(
    path: Path, leaks: tuple[Leak, ...] = (), half_scale: float | None = None, frame_s: float = 1.0
) -> tuple[Plan, Recording]:
    """`half_scale` is the recorded value that takes a sensor to half of its full scale."""
    try:
        with np.load(path) as file:
            stored = {name: file[name] for name in file.files}
        for name in _NEEDED:
            if name not in stored:
                raise NoseworkError(f"it has no array named {name}")
        free = stored["free"].astype(bool)
        placement = {name: float(stored.get(name, 0)) for name in ("origin_x", "origin_y")}
        yaw, cell = float(stored.get("origin_yaw", 0)), float(stored["cell"])
        plan = Plan(~free, (Path(path),), cell=cell, origin_yaw=yaw, **placement)
        gas = _field(stored.get("gas_frames", stored["gas"][None]), free, 3).clip(min=0)
        calm = np.zeros(free.shape)
        u, v = (_field(stored.get(name, calm), free, 2) for name in ("wind_u", "wind_v"))
        if not leaks and "source_x" in stored and "source_y" in stored:
            places = zip(stored["source_x"].ravel(), stored["source_y"].ravel(), strict=True)
            leaks = tuple(Leak(float(x), float(y)) for x, y in places)
    except (NoseworkError, BadZipFile, EOFError, TypeError, ValueError) as error:
        raise NoseworkError(
            f"{path}: not a recording: {str(error).rstrip('.')}. "
            f"Give an .npz file with {', '.join(_NEEDED)}."
        ) from None
    if not leaks:
        raise NoseworkError(
            f"{path} does not say where the leak is. Name it as the recording of a world file, "
            "with leaks."
        )
    if not gas.any():
        raise NoseworkError(f"{path}: its free cells hold no gas. Check the recording.")
    mean = gas.mean(axis=0)[free]
    gas /= half_scale or np.percentile(mean, 99) or mean.max()
    return plan, Recording(leaks, gas, u, v, frame_s)


def _field(values: np.ndarray, free: np.ndarray, dimensions: int) -> np.ndarray:
    if values.ndim != dimensions or values.shape[-2:] != free.shape or not values.size:
        raise NoseworkError(f"an array of shape {values.shape} does not fit free's {free.shape}")
    return np.where(free & np.isfinite(values), values, 0).astype(np.float32)
