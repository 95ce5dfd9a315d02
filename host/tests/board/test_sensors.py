import numpy as np
import pytest

from nosework.board.calibration.guide import sensors_in_use
from nosework.board.calibration.prompter import Prompter
from nosework.board.calibration.sensors import Recording, check_sides, fit_sensors
from nosework.core.errors import NoseworkError
from nosework.link.wire.calibration import Calibration

T = np.arange(300) / 10
SENSITIVITY = np.array([0.7, 1.3, 1, 1.2, 0.8, 1])


def fit(spoil=lambda counts: counts, strength=10000, without=()):
    """Sensor right_b's readings go through `spoil`."""
    generator = np.random.default_rng(0)
    recordings = []
    for shape in (0 * T, 1 - np.exp(-T / 3), np.exp(-T / 9), np.exp(-T / 5)):
        counts = 12000 + strength * np.outer(shape, SENSITIVITY) + generator.normal(0, 30, (300, 6))
        counts[:, 4] = spoil(counts[:, 4])
        recordings.append(Recording(T, counts.clip(0, 65535)))
    return fit_sensors(Calibration(), *recordings, sensors_in_use(without))


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda counts: 0 * counts, "is dead: it reads 0"),
        (lambda counts: 0 * counts + 12000, "is dead or stuck"),
        (lambda counts: counts + 60000, "is saturated in clean air"),
        (lambda counts: counts + 50000, "is saturated by the odour"),
        (lambda counts: counts + 20 * T, r"is drifting by \+2\d"),
        (lambda counts: counts + 900 * np.sin(97 * T), "is noisy"),
    ],
)
def test_a_bad_sensor_is_refused_by_name_and_can_be_left_out(spoil, cause):
    with pytest.raises(NoseworkError, match=f"Sensor right_b {cause}.*--without right_b"):
        fit(spoil)
    levels = np.array(fit(spoil, without=["right_b"]).gains) * SENSITIVITY
    assert levels[4] == 0 and np.delete(levels, 4) == pytest.approx(levels[0], rel=0.005)


@pytest.mark.parametrize("strength, cause", [(300, "by only"), (-5000, "fall with gas")])
def test_an_exposure_that_cannot_give_gains_is_refused(strength, cause):
    with pytest.raises(NoseworkError, match=cause):
        fit(strength=strength)


def test_unequal_nostrils_are_not_taken_for_swapped_ones():
    gains, left = np.repeat([0.7, 1.3], 3), np.repeat([3000, 2000], 3)
    check_sides(gains * left, gains * left[::-1], range(6))
    for first, second, cause in [
        (left[::-1], left, "swapped"),
        (left, left, "smelt the same"),
        (0 * left, left, "Neither nostril"),
    ]:
        with pytest.raises(NoseworkError, match=cause):
            check_sides(gains * first, gains * second, range(6))


@pytest.mark.parametrize("without", [["left_d"], ["left_a", "left_c"]])
def test_what_is_left_out_must_exist_and_leave_two(without):
    with pytest.raises(NoseworkError, match=r"no sensor|needs two"):
        sensors_in_use(without)


@pytest.mark.parametrize("typed", [["0.62"], ["0,62 m"], ["62cm"], ["62", "far", "", " 620 MM "]])
def test_a_distance_is_read_as_people_type_it_or_asked_again(monkeypatch, typed):
    answers = iter(typed)
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    assert Prompter().measure("distance", "How far?", "m", 0.05, 3) == pytest.approx(0.62)
