import math
from dataclasses import replace

import numpy as np
import pytest

from nosework.world.description import Filaments, Leak, Nose
from nosework.world.library import load_world
from nosework.world.scenes import scenes_of
from nosework.world.simulation import Simulation

INHALE, STILL, EXHALE = (1, 1), (0, 0), (-1, -1)


def quiet(**nose):
    return replace(load_world("paper"), nose=Nose(noise=0, **nose))


def response(world):
    return (world.counts()[0] - 12000) / 32768


@pytest.mark.parametrize("pieces", [1, 100])
def test_the_nose_rises_holds_and_decays_at_any_time_step(pieces):
    world = Simulation(quiet(rise_s=2, fall_s=4, purge_s=1))
    expected = 0.75 * (1 - math.exp(-1 / 2))
    for gas, airflow, factor in (
        (3, INHALE, 1),
        (3, STILL, 1),
        (0, INHALE, -1 / 4),
        (3, EXHALE, -1),
    ):
        world.forced_gas = gas, gas
        for _ in range(pieces):
            world.advance(1 / pieces, 0, 0, airflow)
        expected *= 1 if factor == 1 else math.exp(factor)
        assert response(world) == pytest.approx(expected, abs=1e-4)


def test_the_left_nostril_is_on_the_left_and_each_sensor_has_its_own_scale():
    world = Simulation(
        quiet(offsets=(0, 500, 0, 0, 0, 0), gains=(1, 1, 2, 1, 1, 1)), start=(0, -2, 0)
    )
    world.advance(99, 0, 0, INHALE)
    aside = 0.2 * math.sqrt(0.5)
    left, right = (28 * math.exp(-math.hypot(aside, 2 + side) / 0.43) for side in (-aside, aside))
    left, right = (32768 * gas / (1 + gas) for gas in (left, right))
    assert world.counts() == pytest.approx([left, left + 500, left / 2, right, right, right], abs=1)


def test_noise_depends_on_seed_episode_robot_and_time_alone():
    def counts(pieces=1, **which):
        world = Simulation(load_world("paper"), **which)
        for _ in range(pieces):
            world.advance(1 / pieces, 0, 0, STILL)
        return tuple(world.counts())

    assert counts() == counts(pieces=100)
    assert len({counts(), counts(seed=1), counts(episode=1), counts(robot=1)}) == 4


def test_an_arc_closes_its_circle():
    world = Simulation(load_world("paper"), start=(2, 2, 0))
    for quarter, place in enumerate([(3, 3), (2, 4), (1, 3), (2, 2)]):
        for _ in range(100):
            world.advance(0.01, math.pi / 2, math.pi / 2, STILL)
        assert world.pose[:2] == pytest.approx(place, abs=1e-3), quarter


def test_a_wall_stops_any_speed_and_lets_the_robot_back_off():
    world = Simulation(load_world("room"), start=(4, 4, 0))
    world.advance(1, 50, 0, STILL)
    assert world.bumped and 5.2 - 0.18 < world.pose[0] <= 5.2 - 0.15 + 1e-9
    world.advance(1, -0.2, 0, STILL)
    assert not world.bumped and world.pose[0] < 4.9


def test_a_leak_behind_a_wall_is_not_reached():
    room = replace(load_world("room"), air=Filaments((Leak(5.45, 4),), lifetime=2))
    world = Simulation(room, start=(5.04, 4, 0))
    assert world.distance_to_leak < 0.5 and not world.arrived
    world.pose = 5.9, 4, 0
    assert world.arrived


def test_starts_are_as_each_world_says():
    def starts(name, scene=0):
        drawn = scenes_of(load_world(name)).draw(5, scene)
        return drawn.starts[:, :2] @ [1, 1j] - complex(*drawn.scene.leaks[0]), drawn.starts[:, 2]

    places, headings = starts("paper")
    assert np.allclose(places, 3.5j) and set(headings) == {0, math.pi}
    places, headings = starts("diffusion")
    assert np.allclose(abs(places), 3.5) and abs(places.mean()) < 0.3
    assert abs(np.exp(1j * (headings - np.angle(places))).mean()) < 0.1
    assert all(abs(starts("plume", scene)[0]).min() >= 3 for scene in range(3))
    assert len({Simulation(load_world("plume"), 5, 16 * n).leaks[0] for n in range(4)}) == 4
