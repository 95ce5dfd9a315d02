"""From recordings of the six gas sensors to their offsets, gains, lag and noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import linregress

from nosework.core.errors import NoseworkError
from nosework.link.wire.calibration import Calibration
from nosework.link.wire.faults import SENSORS

LOW_RAIL, HIGH_RAIL = 300, 65200
# Over a ten-minute run, that much would add up to a tenth of the ADC's range.
LARGEST_DRIFT = 10.0  # counts a second
WEAKEST_EXPOSURE = 1000  # counts
_LARGEST_GAIN_RATIO = 4
_THRESHOLD_SIGMAS = 2
# By how much a nostril's share of the response must change when the odour changes sides.
_LEAST_SHARE_CHANGE = 0.05


@dataclass(frozen=True)
class Recording:
    t: np.ndarray
    counts: np.ndarray  # [reading, sensor]

    def last(self, share: float) -> np.ndarray:
        return self.counts[round(len(self.t) * (1 - share)) :]


def _refuse(sensor: int, cause: str, remedy: str) -> NoseworkError:
    name = SENSORS[sensor]
    return NoseworkError(
        f"Sensor {name} {cause}. {remedy}, or leave it out with `--without {name}`."
    )


def _noise(counts: np.ndarray) -> np.ndarray:
    """From successive differences, which a slow drift hardly enters."""
    return np.diff(counts, axis=0).std(axis=0) / np.sqrt(2)


def clean_air(recording: Recording, used: Sequence[int]) -> np.ndarray:
    """The offsets, once every sensor in use is seen to be alive and steady."""
    offsets, noise = recording.counts.mean(axis=0), _noise(recording.counts)
    for sensor in used:
        if offsets[sensor] < LOW_RAIL:
            cause = f"is dead: it reads {offsets[sensor]:.0f} counts"
            raise _refuse(sensor, cause, "Check its heater, its socket and its wiring")
        if offsets[sensor] > HIGH_RAIL:
            remedy = "Check its load resistor and its divider"
            raise _refuse(sensor, "is saturated in clean air", remedy)
        if noise[sensor] > 5 * np.median(noise[list(used)]) + 50:
            cause = f"is noisy: its readings scatter by {noise[sensor]:.0f} counts"
            raise _refuse(sensor, cause, "Check its socket and its ground")
        line = linregress(recording.t, recording.counts[:, sensor])
        if abs(line.slope) > LARGEST_DRIFT + 4 * line.stderr:
            cause = f"is drifting by {line.slope:+.0f} counts a second"
            raise _refuse(sensor, cause, "Air the room and let it burn in for longer")
    return offsets


def check_sides(on_left: np.ndarray, on_right: np.ndarray, used: Sequence[int]) -> None:
    """Takes each sensor's rise with odour on the left, then on the right.

    Only the change between the two counts, so unequal gains cannot mislead it.
    """
    shares = []
    for side, rises in (("left", on_left), ("right", on_right)):
        left, right = (np.mean([max(rises[s], 0) for s in used if s // 3 == n]) for n in (0, 1))
        if left + right < WEAKEST_EXPOSURE / 2:
            raise NoseworkError(
                f"Neither nostril smelt the odour on the {side}. Hold it closer, or use more."
            )
        shares.append(left / (left + right))
    if shares[0] - shares[1] < -_LEAST_SHARE_CHANGE:
        raise NoseworkError(
            "The nostrils are swapped: odour on the left reaches the right one's sensors. "
            "Exchange their wires, or the halves of GAS or ADS1115 in the board file."
        )
    if shares[0] - shares[1] < _LEAST_SHARE_CHANGE:
        raise NoseworkError(
            "Both nostrils smelt the same, whichever side the odour was on. "
            "Hold it closer to one inlet, and check that the septum seals."
        )


def _gains(exposure: Recording, offsets: np.ndarray, used: Sequence[int]) -> np.ndarray:
    response = exposure.last(1 / 3).mean(axis=0) - offsets
    usual = float(np.median(response[list(used)]))
    saturated = [sensor for sensor in used if exposure.counts[:, sensor].max() > HIGH_RAIL]
    if usual < -WEAKEST_EXPOSURE:
        raise NoseworkError(
            "The readings fall with gas. Put each load resistor between its sensor and ground."
        )
    if usual < WEAKEST_EXPOSURE:
        raise NoseworkError(
            f"The odour raised the readings by only {usual:.0f} counts. "
            f"Use enough for {WEAKEST_EXPOSURE} or more."
        )
    for sensor in saturated:
        raise _refuse(sensor, "is saturated by the odour", "Use less, fit a smaller load resistor")
    for sensor in used:
        if not usual / _LARGEST_GAIN_RATIO < response[sensor] < usual * _LARGEST_GAIN_RATIO:
            state = "is dead or stuck" if response[sensor] < usual else "is unlike the others"
            cause = f"{state}: it rose by {response[sensor]:.0f} counts, and they by {usual:.0f}"
            raise _refuse(sensor, cause, "Check its heater and its load resistor")
    gains = np.zeros(len(SENSORS))
    gains[list(used)] = response[list(used)].mean() / response[list(used)]
    return gains


def time_constant(t: np.ndarray, level: np.ndarray) -> float:
    """Of the exponential approach, between any two levels, that fits best."""

    def misfit(log_tau: float) -> float:
        basis = np.column_stack([np.ones_like(t), np.exp((t[0] - t) / np.exp(log_tau))])
        return float(np.sum((basis @ np.linalg.lstsq(basis, level)[0] - level) ** 2))

    return float(np.exp(minimize_scalar(misfit, bounds=np.log([0.05, 300])).x))


def fit_sensors(
    base: Calibration,
    clean: Recording,
    rise: Recording,
    decay: Recording,
    purge: Recording,
    used: Sequence[int],
) -> Calibration:
    """From clean air, an odour that reaches all alike, clean air again, and exhaling an odour."""
    offsets = clean_air(clean, used)
    gains = _gains(rise, offsets, used)
    rise_s, decay_s, purge_s = (time_constant(r.t, r.counts @ gains) for r in (rise, decay, purge))
    levels = (clean.counts - offsets) * gains
    left, right = (levels[:, [s for s in used if s // 3 == n]].mean(axis=1) for n in (0, 1))
    return replace(
        base,
        offsets=tuple(offsets.round()),
        gains=tuple(gains.round(4)),
        rise_s=round(rise_s, 2),
        decay_s=round(decay_s, 2),
        purge_s=round(purge_s, 2),
        noise=round(float(np.sqrt(np.mean(_noise(levels)[list(used)] ** 2))), 1),
        threshold=round(_THRESHOLD_SIGMAS * float(np.std(left - right))),
    )
