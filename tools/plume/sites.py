"""Leaks on open ground, from 30 m to a kilometre across, read by fixed sensors or from a vehicle.

Puffs ride a wind that meanders faster than the anemometer reports, and that differs from place to
place, most of all when it is light. Every fifth site has no leak, and some leaks lie outside the
fence.
"""

from pathlib import Path

import numpy as np

from tools.plume.case_files import between, wander, write_case

STEP = 2.0  # seconds
AGES = 90  # the most puffs of one leak that are followed at once


def write_site(folder: Path, seed: int) -> None:
    random = np.random.default_rng([seed, 2])
    mobile = seed % 4 == 3
    side = between(random, 30, 1000 if mobile else 300)
    size = side * np.array([1, random.uniform(0.55, 1)])
    mean_speed = between(random, 1.2, 6)
    step = max(STEP, 2 * side / mean_speed / AGES)
    count = int((random.uniform(0.3, 1) if mobile else random.uniform(2, 8)) * 3600 / step)
    speed = mean_speed * np.exp(0.5 * wander(random, count + AGES, 2400 / step))
    speed *= np.exp(0.2 * wander(random, len(speed), 40 / step))
    swings = (between(random, 0.2, 1.5), 4000), (between(random, 0.08, 0.3), 150), (0.15, 15)
    heading = random.uniform(0, 2 * np.pi) + sum(
        width * wander(random, len(speed), seconds / step) for width, seconds in swings
    )
    wind = speed * np.exp(1j * heading)
    places, heights = (_lanes if mobile else _fence)(random, size, count)
    reach = 0.9 if random.random() < 0.12 else 0.42
    leak = complex(*(size * random.uniform(-reach, reach, 2))), random.uniform(0.5, 4)
    unit = _puffs(random, wind, step, leak, places, heights)
    # Buildings and equipment shelter each sensor, differently in each wind.
    turns = np.outer(np.angle(wind[AGES:]), [1, 2, 3])[..., None]
    shelter = np.sin(turns + random.uniform(0, 7, (3, unit.shape[1]))).sum(1)
    unit *= np.exp(0.3 * shelter + 0.7 * wander(random, unit.shape, 60 / step) - 0.31)
    rate = between(random, 1, 30) / max(np.quantile(unit, 0.99), 0.1 / side**2 / mean_speed)
    gas = rate * unit * (seed % 5 != 4)

    gas, wind = gas * np.exp(random.normal(0, 0.2, gas.shape[1])), wind[AGES:, None]
    t = step * np.arange(count)[:, None]
    if not mobile:
        span = round(60 / step)
        gas, wind, t = (
            values[: count // span * span].reshape(-1, span, values.shape[1]).mean(1)
            for values in (gas, wind, t)
        )
    steps = 1 / float(t[1, 0] - t[0, 0])
    gas += 2 + random.normal(0, 0.2, gas.shape[1])
    gas += between(random, 0.01, 0.15) * wander(random, gas.shape, 3000 * steps)
    gas += between(random, 0.01, 0.2) * wander(random, (len(gas), 1), 8000 * steps)
    gas += between(random, 0.003, 0.04) * random.normal(size=gas.shape)
    wind = wind * np.exp(1j * (random.normal(0, 0.1) + 0.08 * wander(random, wind.shape, 3)))
    columns = {"t": t, "sensor": np.arange(gas.shape[1]), "x": places.real, "y": places.imag}
    columns |= {"z": heights, "gas": gas, "wind_u": wind.real, "wind_v": wind.imag}
    source = None if seed % 5 == 4 else [leak[0].real, leak[0].imag, leak[1]]
    write_case(folder / f"{'vehicle' if mobile else 'fence'}_{seed}", columns, source, rate)


def _fence(
    random: np.random.Generator, size: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    sensors = random.integers(5, 13)
    turns = np.exp(2j * np.pi * (np.arange(sensors) + random.normal(0, 0.2, sensors)) / sensors)
    ring = turns / np.maximum(abs(turns.real), abs(turns.imag)) * random.uniform(0.4, 0.5, sensors)
    places = size[0] * ring.real + 1j * size[1] * ring.imag
    return places[None], np.full(sensors, random.uniform(1.5, 3))


def _lanes(
    random: np.random.Generator, size: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    ys = np.linspace(-0.5, 0.5, random.integers(4, 10)) * size[1]
    ends = np.array([-0.5, 0.5]) * size[0]
    corners = np.array([x + 1j * y for lane, y in enumerate(ys) for x in ends[:: (-1) ** lane]])
    along = np.append(0, abs(np.diff(corners)).cumsum())
    places = np.interp(np.linspace(0, along[-1], count), along, corners)
    return places[:, None], np.array([random.uniform(1, 3)])


def _puffs(
    random: np.random.Generator,
    wind: np.ndarray,
    step: float,
    leak: tuple[complex, float],
    places: np.ndarray,
    heights: np.ndarray,
) -> np.ndarray:
    """[time, sensor]: the gas of a unit leak."""
    place, height = leak
    count = len(wind) - AGES
    # The air at the leak is not quite that at the anemometer, and it rises and sinks.
    carried = wind * np.exp(1j * between(random, 0.08, 0.4) * wander(random, len(wind), 60 / step))
    carried += 0.3 * wander(random, (len(wind), 2), 200 / step) @ [1, 1j]
    climb = 0.04 * wander(random, len(wind), 20 / step)
    stirring = np.exp(random.normal(0, 0.35) + 0.3 * wander(random, count, 5000 / step))[:, None]
    # Light air is often stable, and then keeps a plume low and strong.
    light = np.convolve(abs(wind), np.full(AGES + 1, 1 / (AGES + 1)), "valid")[:, None]
    stable = (light / 3).clip(0.2, 1) ** random.uniform(0, 1)
    way, far = np.cumsum(carried * step), np.cumsum(abs(carried) * step)
    gas = np.zeros((count, places.shape[1]))
    for age in range(1, AGES):
        now, then = np.s_[AGES:, None], np.s_[AGES - age : -age, None]
        gone = far[now] - far[then]
        wide = np.hypot(0.09 * stirring * gone**0.95, 0.5)
        long = np.hypot(wide, step * abs(carried[now]) / 2)
        tall = np.hypot(0.11 * stirring * stable * gone**0.88, 0.4)
        off = (places - place - (way[now] - way[then])) * np.exp(-1j * np.angle(carried[now]))
        middle = abs(height + climb[then] * gone**0.9)
        upright = sum(np.exp(-(((heights + h) / tall) ** 2) / 2) for h in (middle, -middle))
        flat = np.exp(-((off.real / long) ** 2 + (off.imag / wide) ** 2) / 2)
        gas += step * flat * upright / ((2 * np.pi) ** 1.5 * long * wide * tall)
    return gas
