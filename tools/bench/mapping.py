"""Time the mapper beside a textbook SciPy solver, then on large plans, with peak memory.

    uv run python -m tools.bench.mapping

Whole buildings need NOSEWORK_DATA. Peak memory is read the POSIX way.
"""

import os
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from timeit import repeat

import numpy as np

from nosework import LiveMap, Plan, Samples, estimate
from tools.papers.textbook_gmrf import square_room, textbook_mean

METHOD = "gw-gmrf"
UPDATES = 15


def seconds_an_update(samples: Samples, plan: Plan) -> float:
    live, first = LiveMap(plan, METHOD), len(samples) - 2 * UPDATES
    live.add(samples[:first])
    live.update()
    began = perf_counter()
    for at in range(first, len(samples), 2):
        live.add(samples[at : at + 2])
        live.update()
    return (perf_counter() - began) / UPDATES


def beside_the_textbook(side: int) -> None:
    samples, plan = square_room(side)
    found, right = estimate(samples, plan, METHOD), textbook_mean(samples, plan)[0].clip(0)
    off = np.linalg.norm(found.gas[plan.free] - right) / np.linalg.norm(right)
    textbook = min(repeat(lambda: textbook_mean(samples, plan), number=1, repeat=2))
    cold = min(repeat(lambda: estimate(samples, plan, METHOD), number=1, repeat=5))
    live = min(seconds_an_update(samples, plan) for _ in range(3))
    print(
        f"{side / 10:g} m room: textbook {textbook:.2f} s; cold {cold:.3f} s "
        f"({textbook / cold:.0f}x); live {live:.3f} s ({textbook / live:.0f}x); off by {off:.0e}"
    )


def building(path: Path, count: int = 10_000) -> tuple[Samples, Plan]:
    """Noisy readings of smooth made-up fields, on a random drive that bounces off the walls."""
    plan, random = Plan.read(path), np.random.default_rng(0)
    cells = plan.at_cell(0.1)
    free, spots = np.pad(cells.free, (0, 1)), np.argwhere(cells.free) + 0.5
    at, heading = spots[len(spots) // 2], 0.0
    route: list[np.ndarray] = []
    while len(route) < count:
        ahead = at + 0.5 * np.array([np.sin(heading), np.cos(heading)])
        if free[tuple(np.floor(ahead).astype(int))]:
            at, heading = ahead, heading + random.normal(0, 0.05)
            route.append(at)
        else:
            heading = random.uniform(0, 2 * np.pi)
    x, y = cells.to_map(*np.transpose(route))
    clean = np.exp(-(np.hypot(x - x.mean(), y - y.mean()) ** 2) / 50), np.cos(y / 5), np.sin(x / 7)
    gas, u, v = clean + random.normal(0, 0.05, (3, count))
    return Samples(t=np.arange(count) / 10, x=x, y=y, gas=gas, wind_u=u / 2, wind_v=v / 2), plan


def cost(scene: int | Path) -> tuple[int, float, float, float]:
    """Free cells, seconds, and gigabytes before and at the peak, in a process of its own."""
    samples, plan = square_room(scene) if isinstance(scene, int) else building(scene)
    estimate(*square_room(10), METHOD)
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, perf_counter()
    found = estimate(samples, plan, METHOD)
    seconds, peak = perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return int(found.free.sum()), seconds, before / 1e6, peak / 1e6


def main() -> None:
    scenes: dict[str, int | Path] = {"10 m room": 102, "32 m room": 318}
    if data := os.environ.get("NOSEWORK_DATA"):
        for name in ("willow", "ipa_carpark"):
            scenes[name] = next(Path(data, "maps", name).glob("*.yaml"))
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        costs = list(pool.map(cost, scenes.values()))
    for name, (cells, seconds, _, peak) in zip(scenes, costs, strict=True):
        print(f"{name}: {cells:,} cells, {seconds:.2f} s, {peak:.2f} GB")
    small, large = ([cells, took, peak - before] for cells, took, before, peak in costs[:2])
    print(
        "{:.0f}x the cells: {:.0f}x the time, {:.1f}x the memory".format(*np.divide(large, small))
    )

    for side in (50, 100, 200):
        beside_the_textbook(side)
    for count in (1_000, 1_000_000):
        took = seconds_an_update(*square_room(100, count))
        print(f"a live update after {count:,} samples: {took:.3f} s")


if __name__ == "__main__":
    main()
