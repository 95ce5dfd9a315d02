from array import array
from fractions import Fraction
from math import floor

from hypothesis import given
from hypothesis import strategies as st

from nosework_protocol import breath, signals, slots

WORDS = st.integers(0, 65535)


def brain_with(gains, offset=1000):
    brain = array("i", [0] * slots.SIZE)
    for sensor, gain in enumerate(gains):
        signals.set_calibration(brain, sensor, offset, round(gain * signals.UNIT_GAIN))
    return brain


@given(WORDS, WORDS, WORDS)
def test_calibration_is_the_exact_product(counts, offset, gain):
    exact = floor((counts - offset) * Fraction(gain, 4096))
    assert signals.calibrated(counts, offset, gain) == max(-65535, min(65535, exact))


def test_a_nostril_is_the_mean_of_its_sensors_in_use():
    counts = [1100, 1200, 1600, 2000, 60000, 3000]
    assert signals.nostril(brain_with([1, 2, 1, 1, 0, 1]), counts, 0) == 367
    assert signals.nostril(brain_with([1, 2, 1, 1, 0, 1]), counts, 1) == 1500
    assert signals.nostril(brain_with([0, 0, 0.5, 0, 0, 0]), counts, 0) == 300
    assert signals.nostril(brain_with([0, 0, 0.5, 0, 0, 0]), counts, 1) == 0


def test_the_mean_difference_covers_the_sniffs_since_it_was_last_taken():
    brain = brain_with([1] * 6)
    for left in (1100, 1500):
        signals.sniff(brain, [left] * 3 + [1000] * 3)
    assert signals.take_mean_difference(brain) == 300
    assert signals.take_mean_difference(brain) == 500


def test_sums_stay_small_integers_however_long_nobody_takes_them():
    brain = brain_with([15] * 6, offset=32768)
    for _ in range(9000):
        signals.sniff(brain, [65535] * 3 + [0] * 3)
    assert max(brain) < 2**30
    assert signals.take_mean_difference(brain) == 2 * 65535


def test_the_source_is_reported_only_at_a_level_that_is_set():
    brain = brain_with([1] * 6)
    for level, counts, found in ((0, 60000, 0), (500, 1499, 0), (500, 1500, 1), (500, 1000, 0)):
        brain[slots.FOUND_LEVEL] = level
        signals.sniff(brain, [counts] * 6)
        assert brain[slots.FOUND] == found


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 4))
def test_a_breath_has_its_phases_and_one_sniff_at_the_end_of_sampling(inhale, sample, exhale):
    brain = brain_with([])
    brain[slots.INHALE_STEPS : slots.EXHALE_STEPS + 1] = array("i", [inhale, sample, exhale])
    seen = ""
    for _ in range(2 * (inhale + sample + exhale)):
        seen += "ise"[breath.phase(brain)] + "!" * breath.sniff_is_due(brain)
        breath.advance(brain)
    assert seen == 2 * ("i" * inhale + "s" * sample + "!" + "e" * exhale)
