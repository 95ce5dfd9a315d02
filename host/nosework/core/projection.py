"""Between latitude and longitude, and the map's metres. A projection is kept as PROJ's text."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from nosework.core.errors import NoseworkError

if TYPE_CHECKING:
    from pyproj import Transformer

MOST_DISTORTION = 0.02
REMEDY = "Give --projection the latitude and longitude of its origin, or a code such as EPSG:32632."


def centred_on(latitude: float, longitude: float) -> str:
    """Metres east and north of a point."""
    return f"+proj=tmerc +lat_0={latitude:.8f} +lon_0={longitude:.8f} +datum=WGS84 +units=m"


def parse(text: str) -> str:
    """From LATITUDE,LONGITUDE of the origin, or any projection in metres that PROJ knows."""
    if origin := re.fullmatch(r"\s*([-+]?\d+\.?\d*)[\s,]+([-+]?\d+\.?\d*)\s*", text):
        text = centred_on(*map(float, origin.groups()))
    _transformer(text)
    return text


def common_projection(projections: Sequence[str]) -> str:
    """The one projection among those that are stated."""
    if len(stated := set(projections) - {""}) > 1:
        raise NoseworkError(
            "These places are in different projections. Read their files together, or read the"
            " later with the `projection` of the earlier."
        )
    return stated.pop() if stated else ""


def to_degrees(projection: str, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Latitude and longitude on WGS 84."""
    longitude, latitude = _transformer(projection).transform(x, y, direction="INVERSE")
    return latitude, longitude


class Projector:
    """Projects all of a survey's files alike: as `text` says, or else round the first's path."""

    def __init__(self, text: str | None) -> None:
        self.text, self.used = parse(text) if text else "", False

    def to_metres(
        self, latitude: np.ndarray, longitude: np.ndarray, place: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """x and y, or NaN where a receiver had no fix, for which many write 0, 0."""
        lost = (latitude == 0) & (longitude == 0)
        fixed = (abs(latitude) <= 90) & (abs(longitude) <= 360) & ~lost
        if fixed.sum() <= (np.isfinite(latitude + longitude) & ~lost).sum() / 2:
            raise NoseworkError(
                f"{place}: it holds no latitudes and longitudes in decimal degrees, such as"
                " 48.1173. Check that the receiver had a fix, and convert any other form."
            )
        # A fix itself, as the mean of longitudes fails where they pass 180.
        middle = [float(np.quantile(v[fixed], 0.5, method="lower")) for v in (latitude, longitude)]
        self.text = self.text or centred_on(*(round(degrees, 4) for degrees in middle))
        self.used = True
        self._check_scale(middle[0], middle[1], place)
        x, y = _transformer(self.text).transform(longitude, latitude)
        fixed &= np.isfinite(x)
        return np.where(fixed, x, np.nan), np.where(fixed, y, np.nan)

    def _check_scale(self, latitude: float, longitude: float, place: str) -> None:
        from pyproj import Geod

        east, north, _ = Geod(ellps="WGS84").fwd(longitude, latitude, 45, 1.0)
        x, y = _transformer(self.text).transform([longitude, east], [latitude, north])
        if not abs(math.hypot(x[1] - x[0], y[1] - y[0]) - 1) < MOST_DISTORTION:
            raise NoseworkError(
                f"{place}: at {latitude:.4f}, {longitude:.4f} a metre of the projection"
                f" {self.text:.80} is not a true one. Check that latitude and longitude are not"
                " swapped, or give --projection a local one, such as the site's UTM zone."
            )


@cache
def _transformer(projection: str) -> "Transformer":
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    try:
        crs = CRS(projection)
        if crs.is_projected and crs.axis_info[0].unit_conversion_factor == 1:
            return Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    except ProjError:
        pass
    raise NoseworkError(
        f"The map's frame, {projection!r:.80}, is no projection in metres. {REMEDY}"
    )
