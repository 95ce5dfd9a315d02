"""The world against closed forms and laws of conservation."""

import math
from dataclasses import replace

import numpy as np
import pytest

from nosework.core.plan import Plan
from nosework.world import chance
from nosework.world.description import Filaments, Inlet, Leak, Outlet, World
from nosework.world.library import load_world
from nosework.world.simulation import Simulation


def duct(rows=22, columns=80):
    walls = np.zeros((rows, columns))
    walls[[0, -1]] = 1
    return walls


def truth_of(walls, air, **placement):
    return Simulation(World("test", Plan(walls, cell=0.1, **placement), air)).truth()


def test_noise_is_standard_normal_and_independent():
    with np.errstate(over="ignore"):
        draws = [chance.draw(7, count) for count in range(4000)]
    values = np.array([[chance.normal(bits, which) for which in range(6)] for bits in draws])
    assert np.allclose(np.cov(values.T), np.eye(6), atol=0.08)
    assert np.allclose(values.mean(axis=0), 0, atol=0.06)


def test_diffusion_is_its_formula():
    distances = np.linspace(0, 20, 999)
    gas = Simulation(load_world("paper")).gas_at(0.6 * distances, -0.8 * distances, 0)
    assert np.allclose(gas, 28 * np.exp(-distances / 0.43), rtol=1e-8, atol=1e-12)


def test_a_steady_breeze_gives_the_gaussian_plume():
    air = Filaments((Leak(0, 0, rate=0.3),), breeze=0.5, meander=0, lifetime=20)
    world = Simulation(replace(load_world("plume"), air=air), seed=3)
    along = complex(*world.wind()) / 0.5
    aside = np.linspace(-1.5, 1.5, 61)
    places = along * (3 + 1j * aside)
    gas = world.gas_at(places.real, places.imag, np.arange(400)[:, None]).mean(axis=0)
    variance = 0.1**2 + (air.growth + air.wander**2) * 3 / 0.5
    expected = 0.3 / 0.5 * np.exp(-(aside**2) / 2 / variance) / math.sqrt(math.tau * variance)
    assert abs(gas - expected).max() < 0.08 * expected.max()


def test_the_room_passes_all_its_air_and_gas_through_every_section():
    truth = Simulation(load_world("room")).truth()
    assert np.allclose(0.1 * np.nansum(truth.wind_u, axis=0)[10:75], 0.5 * 1.0, rtol=0.05)
    carried = 0.1 * np.nansum(truth.wind_u * truth.gas, axis=0)[25:75]
    assert np.allclose(carried, 0.1, rtol=0.2)
    row, column = np.unravel_index(np.nanargmax(truth.gas), truth.gas.shape)
    assert math.dist((0.1 * column, 0.1 * row), truth.leaks[0]) < 0.3


def test_no_gas_crosses_a_thin_wall_and_none_is_lost_at_it():
    walls = np.ones((30, 41))
    walls[1:-1, 1:20] = walls[1:-1, 21:-1] = 0
    gas = truth_of(walls, Filaments((Leak(1.95, 1.5, rate=0.1),), lifetime=30)).gas
    assert np.nansum(gas[:, 20:]) == 0
    assert np.nansum(gas) * 0.1**2 == pytest.approx(0.1 * 30, rel=0.01)


def test_air_in_a_closed_building_goes_to_its_outlet():
    walls = duct(columns=60)
    walls[:, [0, -1]] = 1
    air = Filaments(
        (Leak(1, 1.1),), (Inlet(0.1, 1.1, 0.8, 0.5, 0),), (Outlet(5.8, 1.1, 1),), lifetime=20
    )
    flow = 0.1 * np.nansum(truth_of(walls, air).wind_u, axis=0)
    assert np.allclose(flow[10:45], 0.5 * 0.8, rtol=0.08)


def test_a_turned_plan_turns_its_wind_and_keeps_its_gas():
    def blown(yaw):
        leak, inlet = (complex(x, 1.1) * np.exp(1j * yaw) + 5 for x in (1.03, 0.03))
        inlets = (Inlet(inlet.real, inlet.imag, 1.0, 0.4, yaw),)
        air = Filaments((Leak(leak.real, leak.imag),), inlets, lifetime=10)
        return truth_of(duct(columns=40), air, origin_x=5, origin_yaw=yaw)

    plain, turned = blown(0), blown(math.pi / 2)
    assert np.nanmean(plain.wind_u) > 0.1
    assert np.allclose(turned.wind_v, plain.wind_u, atol=1e-6, equal_nan=True)
    assert np.allclose(turned.wind_u, -plain.wind_v, atol=1e-6, equal_nan=True)
    assert np.allclose(turned.gas, plain.gas, atol=1e-3, equal_nan=True)


def test_a_strong_jet_through_a_slit_stays_finite():
    walls = duct(columns=40)
    walls[:, 20] = 1
    walls[10, 20] = 0
    truth = truth_of(walls, Filaments((Leak(1, 1.1),), (Inlet(0, 1.1, 2, 5, 0),), lifetime=5))
    assert np.isfinite(truth.gas[walls == 0]).all()
    assert np.nanmax(np.hypot(truth.wind_u, truth.wind_v)) < 30


def test_two_leaks_make_two_plumes():
    air = Filaments((Leak(1, 1.1, 0.1), Leak(7, 1.1, 0.2)), lifetime=10)
    gas = np.nan_to_num(truth_of(duct(), air).gas)
    assert gas[:, 40:].sum() / gas[:, :40].sum() == pytest.approx(2, rel=0.05)
