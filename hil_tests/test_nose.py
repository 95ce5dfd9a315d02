"""Breathing, warming up, and readings that mean the same on every sensor."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from nosework.link.wire.messages import PHASES
from nosework.world.library import load_world

INHALING, HOLDING, EXHALING = (1, 0), (0, 0), (0, 1)


def breath_phases(rig, seconds):
    """Each whole phase's fans, and how long it lasted."""
    rig.do(rig.robot.breathe())
    rig.until(lambda: rig.fans[0], within=0.1)
    moments = []
    rig.holds(lambda: moments.append((rig.now, rig.fans)) or rig.motors == (0, 0), seconds)
    starts = [next(run) for _, run in groupby(moments, key=lambda moment: moment[1])]
    return [fans for _, fans in starts[:-1]], np.diff([now for now, _ in starts])


def test_a_breath_inhales_samples_and_exhales_for_a_second_each(rig):
    fans, seconds = breath_phases(rig, 4.5)
    assert fans == [INHALING, HOLDING, EXHALING, INHALING]
    assert seconds == pytest.approx(1, abs=0.015 + rig.slack)
    phases = [name for name, _ in groupby(PHASES[s["phase"]] for s in rig.heard("scent"))]
    assert phases[-5:] == ["inhale", "sample", "exhale", "inhale", "sample"]


def test_settings_change_each_phase_and_each_fan(rig):
    steps = {"inhale_steps": 4, "sample_steps": 2, "exhale_steps": 6, "step_time": 0.25}
    rig.do(rig.robot.load_settings(steps | {"inhale_duty": 0.8, "exhale_duty": 0.5}))
    fans, seconds = breath_phases(rig, 3.5)
    assert fans == [(0.8, 0), HOLDING, (0, 0.5)]
    assert seconds == pytest.approx([1, 0.5, 1.5], abs=0.015 + rig.slack)


def test_a_survey_inhales_without_pause_and_streams_at_10_hz(rig):
    rig.do(rig.robot.survey())
    rig.until(lambda: rig.fans == INHALING, within=0.05)
    began = rig.now
    rig.holds(lambda: rig.fans == INHALING, 2)
    for name in ("gas_left", "gas_right", "scent", "pose"):
        times = [message["time"] for message in rig.heard(name, began)]
        assert np.mean(np.diff(times) % 65.536) == pytest.approx(0.1, abs=0.005)


@pytest.mark.needs("lock_step")
def test_nothing_counts_and_nothing_tracks_until_the_heaters_are_warm(make_rig):
    rig = make_rig(warm=False)
    rig.load("Move", warm_up=4)
    rig.do(rig.robot.track())
    rig.holds(lambda: rig.motors == (0, 0), 3.8 - rig.now)
    assert not any(scent["valid"] for scent in rig.heard("scent"))
    rig.until(lambda: rig.motors != (0, 0) and rig.heard("scent")[-1]["valid"], within=0.5)


def test_a_calibration_makes_unequal_sensors_agree(make_rig):
    world = load_world("diffusion")
    nose = replace(
        world.nose,
        offsets=(9000, 12000, 10000, 14000, 15000, 13000),
        gains=(0.7, 0.8, 0.75, 1.3, 1.2, 1.25),
        rise_s=0.3,
        noise=0.005,
    )
    rig = make_rig(replace(world, nose=nose))
    rig.expose(0.5, 0.5)
    rig.do(rig.robot.survey())
    rig.advance(2)
    began = rig.now
    rig.advance(1)
    levels = np.mean([(s["left"], s["right"]) for s in rig.heard("scent", began)], axis=0)
    assert levels == pytest.approx(32768 * 0.5 / 1.5, rel=0.02)


@pytest.mark.needs("lock_step")
@pytest.mark.parametrize("board", ["teensy41", "pico2"])
def test_each_reading_is_its_own_sensors_with_nothing_of_its_neighbours(make_rig, board):
    world = load_world("diffusion")
    offsets = (5000, 50000, 9000, 45000, 13000, 40000)
    nose = replace(world.nose, offsets=offsets, noise=0, rise_s=0.1, fall_s=0.1)
    rig = make_rig(replace(world, nose=nose), board=board, transport="serial")
    rig.expose(0, 0)
    rig.do(rig.robot.survey())
    rig.advance(1.2)
    read = [rig.heard(f"gas_{side}")[-1][name] for side in ("left", "right") for name in "abc"]
    assert read == pytest.approx(offsets, abs=60)
    assert rig.heard("health")[-1]["battery"] == pytest.approx(7.8, abs=0.05)


def test_the_sniff_is_taken_at_the_end_of_the_sampling_phase(rig):
    rig.expose(4, 4)
    rig.load("HoldOn", step_time=0.3, inhale_steps=2, sample_steps=3, found_level=1000)
    rig.do(rig.robot.track())
    rig.until(lambda: rig.robot.found, within=3)
    assert len(rig.heard("decision")) == 2 + 3
