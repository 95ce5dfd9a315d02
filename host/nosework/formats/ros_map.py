"""Floor plans as ROS's map_server keeps them: a YAML file and an image."""

import warnings
from io import BytesIO
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal, Self

import numpy as np
import yaml
from PIL import Image
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from nosework.core.errors import NoseworkError
from nosework.core.plan import Plan
from nosework.core.settings_file import read_settings
from nosework.formats import limits

UNKNOWN_GREY = 205  # what map_server paints where nothing was seen
IMAGE_SUFFIXES = (".png", ".pgm", ".ppm", ".pbm", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff", ".gif")

Mode = Annotated[
    Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
]


class Shading(BaseModel, allow_inf_nan=False):
    """How an image's greys become occupancy. The defaults are those that map_saver writes."""

    negate: bool | int = False  # map_server takes any number but 0 for true
    occupied_thresh: float = Field(default=0.65, ge=0, le=1)
    free_thresh: float = Field(default=0.196, ge=0, le=1)
    mode: Mode = "trinary"

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh. Make it the smaller.")
        return self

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
        # Savers write a free_thresh of 0.25, which would take their own unknown grey for floor.
        free &= np.round(darkness) != 255 - UNKNOWN_GREY
        return np.select([free, wall], [0, 1], np.nan)


class _MapFile(Shading):
    """Other entries are passed over, as map_server does."""

    image: str
    resolution: float = Field(gt=0)
    origin: tuple[float, float, float]


def read_plan(path: str | PathLike[str], resolution: float | None = None) -> Plan:
    """Read a ROS map, or a plain image of `resolution` metres a pixel, origin at lower left."""
    path = Path(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        if resolution is None:
            raise NoseworkError(
                f"{path}: an image has no scale. Give the map's YAML file, or the metres that one"
                " pixel covers, such as --resolution 0.05."
            )
        return Plan(_read_image(path, Shading()), (path,), cell=resolution)
    if resolution is not None:
        raise NoseworkError(f"{path} states its own resolution. Leave --resolution out.")

    stated = read_settings(path, _MapFile, "a ROS map")
    image, (x, y, yaw) = _image_path(path, stated.image), stated.origin
    corner = {"origin_x": x, "origin_y": y, "origin_yaw": yaw}
    return Plan(_read_image(image, stated), (path, image), cell=stated.resolution, **corner)


def write_map(
    path: Path, percent: np.ndarray, place: dict[str, float], **more: float | str
) -> None:
    """Write a `raw` ROS map, from 0 to 100 and NaN for unknown, with its PGM image beside it."""
    image = path.with_suffix(".pgm")
    pixels = np.nan_to_num(np.round(percent[::-1]), nan=255).astype(np.uint8)
    Image.fromarray(pixels).save(packed := BytesIO(), "PPM")
    image.write_bytes(packed.getvalue())  # Pillow's own writing takes part of a file for all
    fields = {
        "image": image.name,
        "mode": "raw",
        "resolution": float(place["cell"]),
        "origin": [float(place[f"origin_{axis}"]) for axis in ("x", "y", "yaw")],
        "negate": 0,
        **Shading().model_dump(include={"occupied_thresh", "free_thresh"}),
    }
    text = yaml.safe_dump(fields | more, sort_keys=False, default_flow_style=None)
    path.write_text(text, encoding="utf-8")


def _image_path(path: Path, name: str) -> Path:
    # map_saver writes the path that it was given, which is often that of another machine.
    for image in (path.parent / name, path.parent / PureWindowsPath(name).name):
        if image.is_file():
            return image
    raise NoseworkError(f"{path}: its image {name} is missing. Mend the `image` line.")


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
