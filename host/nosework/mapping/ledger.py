"""All samples so far, summed by place, in memory that does not grow with the length of a run."""

from dataclasses import dataclass

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.grid import rotate
from nosework.core.samples import Samples, common_species, common_unit
from nosework.mapping import ageing
from nosework.mapping.area import Area, describe_extent
from nosework.mapping.history import Timeline
from nosework.mapping.layers import Layers
from nosework.mapping.parameters import Parameters

KEY_BITS = 21  # of a place's key, for each of its clock and height, row and column

# What is known of the readings of one recording in one cell at one height, besides their sums.
PLACE = np.dtype(
    [
        ("x", float),
        ("y", float),
        ("z", float),  # the sum of its samples' heights, or NaN
        ("cell", np.int64),  # -1 while it is off the plan
        ("clock", np.int64),
        ("peak", float),
        ("samples", np.int64),
        ("values", np.int64, 3),
    ]
)


@dataclass(frozen=True)
class Evidence:
    """For each free cell, arrays of [cell, (gas, wind x, wind y)], with gas divided by `scale`."""

    weight: np.ndarray  # a fresh reading counts 1, and an old one less
    mean: np.ndarray  # 0 where there is no reading
    gas_spread: np.ndarray  # the variance of the cell's gas readings about their mean
    default: np.ndarray  # the prior map, or zeros
    scale: float
    timeline: Timeline | None = None  # for estimators that seek a source


class Ledger:
    def __init__(self, area: Area, parameters: Parameters) -> None:
        self._area, self._lattice = area, area.plan
        gas, wind = parameters.ageing_rates
        self._rates = np.array([gas, wind, wind])
        self._clocks: dict[int, int] = {}  # by recording; clock 0 is for samples with no time
        self._ends = np.zeros(1)
        self._numbers: dict[int, int] = {}  # by key
        self._room = np.zeros(0, PLACE)
        self._sums = np.zeros((0, ageing.SERIES, ageing.TERMS))
        self._dated = np.zeros(0)
        self._added = 0
        self._joint_rows = False
        self._bands: dict[int, int] = {}  # by clock and height
        self._thickness = area.layer_thickness
        self.unit = self.species = ""

    @property
    def _places(self) -> np.ndarray:
        return self._room[: len(self._numbers)]

    def add(self, samples: Samples) -> None:
        self.unit = common_unit([self.unit, samples.unit])
        self.species = common_species([self.species, samples.species])
        self._added += len(samples)
        with np.errstate(invalid="ignore"):
            wind = rotate(samples.wind_u, samples.wind_v, -self._lattice.origin_yaw)
        readings = np.array([samples.gas, *wind])
        present = np.isfinite(readings)
        usable = present.any(0) & np.isfinite(samples.x) & np.isfinite(samples.y)
        if not usable.all():
            samples, readings, present = samples[usable], readings[:, usable], present[:, usable]

        self._joint_rows |= bool((present[0] & present[1:].any(0)).any())
        clocks, times = self._keep_time(samples)
        numbers = self._number(samples, clocks)
        places, count = self._places, len(self._numbers)
        places["samples"] += np.bincount(numbers, minlength=count)
        places["z"] += np.bincount(numbers, samples.z, count)
        for field in range(3):
            places["values"][:, field] += np.bincount(numbers[present[field]], minlength=count)
        np.maximum.at(places["peak"], numbers[present[0]], abs(readings[0, present[0]]))
        given = numbers, times, self._ends[clocks], np.ascontiguousarray(readings)
        ageing.add_readings(self._sums, self._dated, self._rates, *given)

    def move_to(self, area: Area) -> None:
        self._area = area
        self._places["cell"] = area.locate(self._places["x"], self._places["y"])

    def layers(self) -> Layers:
        """Those of the readings of gas."""
        places = self._places[self._places["cell"] >= 0]
        return Layers.of(places["z"] / places["samples"], places["values"][:, 0], self._thickness)

    def evidence(self, default: np.ndarray, layers: Layers, drawn: int) -> Evidence:
        """Of the layer that is drawn. If it has no wind, that of the other layers serves."""
        places = self._places
        ages = self._ends[places["clock"]] - self._dated[: len(places)]

        def summed(cells: np.ndarray) -> np.ndarray:
            totals = np.zeros((self._area.size, ageing.SERIES))
            ageing.add_totals(self._sums, self._rates, ages, cells, totals)
            return totals

        layer = layers.holding(places["z"] / places["samples"])
        cells = np.where(layer == drawn, places["cell"], -1)
        totals = summed(cells)
        if layer.any() and not totals[:, 2].any():
            totals[:, 2:6] = summed(places["cell"].copy())[:, 2:6]
        peak = max(places["peak"][cells >= 0].max(initial=0), abs(default[:, 0]).max())
        scales = np.array([peak or 1.0, 1, 1])
        weight = totals[:, 0:6:2].copy()
        divisor = np.where(weight > 0, weight, 1)
        mean = totals[:, 1:6:2] / divisor / scales
        spread = totals[:, 6] / divisor[:, 0] / scales[0] ** 2 - mean[:, 0] ** 2
        return Evidence(weight, mean, spread.clip(0), default / scales, float(scales[0]))

    def counts(self) -> dict[str, int]:
        """Samples used and skipped, and the gaps in those used. Refuses a plan that fits few."""
        places = self._places
        placed = places[places["cell"] >= 0]
        used, usable = int(placed["samples"].sum()), int(places["samples"].sum())
        if used < usable / 2:
            raise NoseworkError(
                f"The plan and the poses disagree: {usable - used:,} of {usable:,} samples are off "
                f"its free space. That spans {describe_extent(*self._area.centres)}; the poses "
                f"span {describe_extent(places['x'], places['y'])}. Check the plan's origin and "
                "resolution, and that the poses are in metres, in the plan's frame."
            )
        values = placed["values"].sum(0)
        # Logs and bags give gas and wind in rows of their own, which lack nothing.
        due = used if self._joint_rows else np.array([values[0], *[used - values[0]] * 2])
        return {
            "samples_used": used,
            "samples_skipped": self._added - used,
            "values_skipped": int((due - values)[values > 0].sum()),
        }

    def _keep_time(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's clock and time; moves each clock's end up to its newest sample."""
        clocks = _enrol(self._clocks, samples.recording) + 1
        timed = np.isfinite(samples.t)
        clocks, times = np.where(timed, clocks, 0), np.where(timed, samples.t, 0.0)
        self._ends = _grown(self._ends, len(self._clocks) + 1, -np.inf)
        np.maximum.at(self._ends, clocks, times)
        return clocks, times

    def _number(self, samples: Samples, clocks: np.ndarray) -> np.ndarray:
        """Each sample's place, made if it is new."""
        cells, half = self._area.locate(samples.x, samples.y), 2 ** (KEY_BITS - 1)
        x, y = np.where(cells >= 0, self._area.centres[:, cells], (samples.x, samples.y))
        bands = np.nan_to_num((2 * samples.z / self._thickness + half).clip(1, 2 * half - 1))
        keys = _enrol(self._bands, clocks << KEY_BITS | bands.astype(np.int64))
        for at in self._lattice.to_grid(x, y):
            # Off centre, so that the centres of a plan shifted by half a cell are not on an edge.
            keys = keys << KEY_BITS | (at + 0.123 + half).clip(0, 2 * half - 1).astype(np.int64)
        numbers = _enrol(self._numbers, keys * 2 + (cells < 0))
        count = len(self._numbers)
        self._room, self._sums = _grown(self._room, count), _grown(self._sums, count)
        self._dated = _grown(self._dated, count, np.finfo(float).min)
        for name, values in (("x", x), ("y", y), ("cell", cells), ("clock", clocks)):
            self._room[name][numbers] = values
        return numbers


def _enrol(numbers: dict[int, int], keys: np.ndarray) -> np.ndarray:
    """The number of each key; new keys get the next numbers."""
    distinct, which = np.unique(keys, return_inverse=True)
    known = [numbers.setdefault(key, len(numbers)) for key in distinct.tolist()]
    return np.array(known, np.int64)[which]


def _grown(array: np.ndarray, length: int, fill: float = 0) -> np.ndarray:
    if length <= len(array):
        return array
    longer = np.zeros((max(length, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    if fill:
        longer[len(array) :] = fill
    return longer
