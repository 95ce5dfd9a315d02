"""A generated survey on disk, in the form of the measured releases."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.signal import lfilter

CELL = 0.1


def write_case(
    folder: Path,
    columns: dict[str, np.ndarray],
    source: Sequence[float] | None,
    rate: float | None = None,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table = np.column_stack([np.ravel(c) for c in np.broadcast_arrays(*columns.values())])
    np.savetxt(folder / "survey.csv", table, "%.4f", ",", header=",".join(columns), comments="")
    truth = {"source": source and list(map(float, source)), "rate": rate}
    (folder / "truth.json").write_text(json.dumps(truth))


def write_plan(folder: Path, pixels: np.ndarray, cell: float = CELL, corner: float = 0) -> None:
    """A ROS map, whose pixels are 254 where free, 205 where unknown and 0 in walls."""
    Image.fromarray(pixels.astype("u1")[::-1]).save(folder / "plan.pgm")
    (folder / "plan.yaml").write_text(
        f"image: plan.pgm\nresolution: {cell}\norigin: [{corner}, {corner}, 0.0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )


def between(random: np.random.Generator, low: float, high: float) -> float:
    """A number that is evenly spread on a logarithmic scale."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def wander(random: np.random.Generator, shape: int | tuple[int, ...], steps: float) -> np.ndarray:
    """Unit noise that stays alike for so many steps along its first axis."""
    keep, noise = np.exp(-1 / steps), random.normal(size=shape)
    noise[1:] *= np.sqrt(1 - keep**2)
    return lfilter([1], [1, -keep], noise, axis=0)
