"""Floor plans as ROS's map_server keeps them: a YAML file and an image."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import yaml
from PIL import Image

from nosework.core.errors import NoseworkError
from nosework.core.files import replacing
from nosework.core.plan import Plan
from nosework.formats import limits

UNKNOWN_GREY = 205  # what map_server paints where nothing was seen
IMAGE_SUFFIXES = (".png", ".pgm", ".ppm", ".pbm", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff", ".gif")
MODES = ("trinary", "scale", "raw")


@dataclass(frozen=True)
class Shading:
    """How an image's greys become occupancy. The defaults are those that map_saver writes."""

    negate: bool = False
    occupied_thresh: float = 0.65
    free_thresh: float = 0.196
    mode: str = "trinary"

    def occupancy(self, grey: np.ndarray) -> np.ndarray:
        if self.mode == "raw":
            percent = np.round(grey)
            return np.where(percent <= 100, percent / 100, np.nan)
        darkness = grey if self.negate else 255 - grey
        chance = darkness / 255
        if self.mode == "scale":
            return np.interp(chance, (self.free_thresh, self.occupied_thresh), (0, 1))
        # Mapping software leaves many real walls short of occupied_thresh.
        wall = (chance > self.occupied_thresh) | (darkness > 255 - UNKNOWN_GREY)
        free = (chance < self.free_thresh) & (chance <= self.occupied_thresh)
        return np.select([free, wall], [0, 1], np.nan)


def read_plan(path: Path, resolution: float | None = None) -> Plan:
    """Read a ROS map, or a plain image of `resolution` metres a pixel, origin at lower left."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        if resolution is None:
            raise NoseworkError(
                f"{path}: an image has no scale. Give the map's YAML file, or the metres that one"
                " pixel covers, such as --resolution 0.05."
            )
        return Plan(_read_image(path, Shading()), cell=resolution)
    if resolution is not None:
        raise NoseworkError(f"{path} states its own resolution. Leave --resolution out.")

    fields = _read_fields(path)
    cell = _number(path, "resolution", fields["resolution"])
    if cell <= 0:
        raise NoseworkError(f"{path}: the resolution is {cell:g}. Give the metres of one pixel.")
    origin = fields["origin"]
    if not isinstance(origin, list) or len(origin) != 3:
        raise NoseworkError(f"{path}: the origin needs three numbers. Write it as [x, y, yaw].")
    x, y, yaw = (_number(path, "origin", value) for value in origin)
    occupancy = _read_image(_image_path(path, fields["image"]), _shading(path, fields))
    return Plan(occupancy, cell=cell, origin_x=x, origin_y=y, origin_yaw=yaw)


def write_map(path: Path, percent: np.ndarray, place: dict[str, float], **more: Any) -> None:
    """Write a `raw` ROS map, from 0 to 100 and NaN for unknown, with its PGM image beside it."""
    image = path.with_suffix(".pgm")
    pixels = np.nan_to_num(np.round(percent[::-1]), nan=255).astype(np.uint8)
    with replacing(image) as scratch:
        Image.fromarray(pixels).save(scratch)
    fields = {
        "image": image.name,
        "mode": "raw",
        "resolution": float(place["cell"]),
        "origin": [float(place[f"origin_{axis}"]) for axis in ("x", "y", "yaw")],
        "negate": 0,
        "occupied_thresh": Shading.occupied_thresh,
        "free_thresh": Shading.free_thresh,
    }
    with replacing(path) as scratch:
        text = yaml.safe_dump(fields | more, sort_keys=False, default_flow_style=None)
        scratch.write_text(text, encoding="utf-8")


def _image_path(path: Path, name: Any) -> Path:
    if isinstance(name, str):
        # map_saver writes the path that it was given, which is often that of another machine.
        for image in (path.parent / name, path.parent / PureWindowsPath(name).name):
            if image.is_file():
                return image
        raise NoseworkError(f"{path}: its image {name} is missing. Mend the `image` line.")
    raise NoseworkError(f"{path}: `image` is no file name. Write it like image: map.pgm.")


def _read_fields(path: Path) -> dict[str, Any]:
    limits.check_file(path, limits.YAML_BYTES)
    try:
        fields = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, RecursionError) as error:
        reason = " ".join(str(error).split())[:200]
        raise NoseworkError(f"{path}: not YAML ({reason}). Give a ROS map's YAML file.") from error
    for name in ("image", "resolution", "origin"):
        if not isinstance(fields, dict) or fields.get(name) is None:
            raise NoseworkError(
                f"{path}: no `{name}` line. A ROS map needs image, resolution and origin."
            )
    return fields


def _shading(path: Path, fields: dict[str, Any]) -> Shading:
    occupied, free, negate = (
        _number(path, name, fields.get(name, getattr(Shading, name)))
        for name in ("occupied_thresh", "free_thresh", "negate")
    )
    if not 0 <= free <= occupied <= 1:
        raise NoseworkError(
            f"{path}: free_thresh is {free:g} and occupied_thresh {occupied:g}. Both lie between"
            " 0 and 1, and free_thresh is the smaller."
        )
    mode = fields.get("mode", Shading.mode)
    if not isinstance(mode, str) or mode.lower() not in MODES:
        raise NoseworkError(f"{path}: the mode is not known. Use one of {', '.join(MODES)}.")
    return Shading(bool(negate), occupied, free, mode.lower())


def _number(path: Path, name: str, value: Any) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    shown = f" {value!r}" if isinstance(value, str | float) else ""
    raise NoseworkError(f"{path}: {name}{shown} is not a number. Write it like 0.05.")


def _read_image(path: Path, shading: Shading) -> np.ndarray:
    limits.check_file(path)
    too_large = NoseworkError(
        f"{path}: more than {limits.PIXELS:,} pixels. Crop the plan or save it coarser."
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path) as image:
                if image.width * image.height > limits.PIXELS:
                    raise too_large
                levels, white, clear = _levels(image)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:
        raise NoseworkError(f"{path}: not a whole image ({error}). Save it again.") from error
    # A table of every level keeps a large plan at four bytes a pixel.
    table = shading.occupancy(np.arange(white + 1) * 255 / white).astype(np.float32)
    occupancy = table[levels]
    if clear is not None:
        occupancy[clear] = np.nan
    return occupancy[::-1]


def _levels(image: Image.Image) -> tuple[np.ndarray, int, np.ndarray | None]:
    """Each pixel's brightness, that of white, and the pixels that are not opaque."""
    if image.mode.startswith("I"):
        return np.asarray(image).clip(0, 65535), 65535, None
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return np.asarray(image.convert("L")), 255, None
    red, green, blue, alpha = map(np.asarray, image.convert("RGBA").split())
    return red.astype(np.uint16) + green + blue, 3 * 255, alpha < 255
