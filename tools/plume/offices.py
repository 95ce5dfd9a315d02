"""A leak in a closed room with nearly still air, read by a grid of slow sensors and no anemometer.

Puffs drift on a few slow rolls and sink or rise. Old ones mix into the room, which fills.
"""

from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from tools.plume.case_files import CELL, between, wander, write_case, write_plan

STEP, STEPS, QUIET = 2.0, 900, 150  # seconds; the leak starts after the quiet steps
PUFFS, ROLLS = 120, 6


def write_office(folder: Path, seed: int) -> None:
    random = np.random.default_rng([seed, 3])
    size = np.append(random.uniform(4, 8, 2).round(1), 2.6)
    heights = np.array([0.45, 1.2, 2.2]) if seed % 3 else random.uniform(0.5, 2, 1)
    spots = np.mgrid[:3, :3].reshape(2, -1).T
    spots = size[:2] * (0.2 + 0.3 * spots) + random.normal(0, 0.2, spots.shape)
    sensors = np.array([[*spot, z] for spot in spots for z in heights])
    leak = size * random.uniform([0.08, 0.08, 0.1], [0.92, 0.92, 0.75])

    waves = np.pi * random.integers(1, 4, (ROLLS, 3)) / size
    sways = np.cross(waves, random.normal(size=(ROLLS, 3)))  # so that no air is made or lost
    sways *= between(random, 0.015, 0.2) / np.linalg.norm(sways, axis=1, keepdims=True)
    strengths = 1 + random.uniform(0.4, 1.2) * wander(random, (STEPS, ROLLS), 30)
    spread = 0.1**2 + 2 * between(random, 3e-4, 3e-3) * STEP * np.arange(PUFFS)
    sinking = random.normal(-0.003, 0.004) * STEP
    places, gas = np.tile(leak, (PUFFS, 1)), np.zeros((STEPS, len(sensors)))
    for step in range(QUIET, STEPS):
        phases = places[:, None] * waves
        cos, sin = np.cos(phases), np.sin(phases)
        rolls = sways * sin * np.roll(cos, 1, 2) * np.roll(cos, 2, 2)
        moved = places + STEP * np.einsum("r,pra->pa", strengths[step], rolls)
        moved += random.normal([0, 0, sinking], 0.04, moved.shape)
        places = np.vstack([leak, size - abs(size - abs(moved[:-1]))])
        near = np.square(sensors[:, None] - places).sum(2) / spread
        fading = (1 - np.arange(PUFFS) / PUFFS) * (np.arange(PUFFS) <= step - QUIET)
        gas[step] = np.exp(-near / 2) @ (fading / (2 * np.pi * spread) ** 1.5)
    kept = np.exp(-STEP / between(random, 200, 3000))
    gas += lfilter([1 / size.prod()], [1, -kept], np.arange(STEPS) > QUIET + PUFFS / 3)[:, None]
    lag = np.exp(-STEP / between(random, 2, 15))
    gas = lfilter([1 - lag], [1, -lag], gas, axis=0) * np.exp(random.normal(0, 0.25, len(sensors)))
    gas += between(random, 0.005, 0.05) * random.normal(size=gas.shape)

    columns = {"t": STEP * np.arange(STEPS)[:, None], "sensor": np.arange(len(sensors))}
    columns |= dict(zip("xyz", sensors.T, strict=True)) | {"gas": gas}
    write_case(folder / f"office_{seed}", columns, leak.tolist())
    floor = np.full((size[1::-1] / CELL).round().astype(int), 254)
    write_plan(folder / f"office_{seed}", np.pad(floor, 1), corner=-CELL)
