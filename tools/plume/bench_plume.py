"""Time `plume` beside `gw-gmrf`: live rooms, surveys, a whole building and the open-air releases.

    python -m tools.plume.bench_plume

The public data is used if NOSEWORK_DATA names its folder.
"""

import os
import resource
from pathlib import Path
from time import perf_counter

from nosework import LiveMap, Plan, Samples, estimate
from tools.bench.mapping import building
from tools.papers.textbook_gmrf import square_room

RUNS = 7


def cold(samples: Samples, plan: Plan | None, method: str, runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        start = perf_counter()
        estimate(samples, plan, method)
        times.append(perf_counter() - start)
    return min(times)


def live(samples: Samples, plan: Plan, method: str) -> float:
    """The median update, of two more samples."""
    kept, times = LiveMap(plan, method), []
    kept.add(samples[: -2 * RUNS])
    kept.update()
    for first in range(len(samples) - 2 * RUNS, len(samples), 2):
        start = perf_counter()
        kept.add(samples[first : first + 2])
        kept.update()
        times.append(perf_counter() - start)
    return sorted(times)[RUNS // 2]


def report(name: str, ours: float, theirs: float) -> None:
    print(f"{name}: plume {ours:.3f} s, gw-gmrf {theirs:.3f} s, {ours / theirs:.1f}x", flush=True)


def main() -> None:
    methods = "plume", "gw-gmrf"
    for side, count in ((50, 1000), (100, 1000), (100, 1_000_000), (200, 1000)):
        name, room = f"{side // 10} m room, {count:,} samples", square_room(side, count)
        report(f"{name}, cold", *(cold(*room, method, 3) for method in methods))
        report(f"{name}, live", *(live(*room, method) for method in methods))
    if "NOSEWORK_DATA" not in os.environ:
        return print("Set NOSEWORK_DATA to time the public surveys too.")
    data = Path(os.environ["NOSEWORK_DATA"])
    for scene, survey in (("scenes/corridor_1", "rooms"), ("flats/flat1_floor", "whole")):
        given = (
            Samples.read(data / scene / f"surveys/{survey}.csv"),
            Plan.read(data / scene / "plan.yaml"),
        )
        report(f"{scene}, {survey}", *(cold(*given, method) for method in methods))
    releases = sorted(data.glob("releases/metec_2*/survey.csv"))
    slowest = max(cold(Samples.read(path), None, "plume", 1) for path in releases)
    print(f"the slowest of {len(releases)} METEC releases: {slowest:.2f} s")
    willow = building(next((data / "maps/willow").glob("*.yaml")))
    report("willow", *(cold(*willow, method, 1) for method in methods))
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    return None


if __name__ == "__main__":
    main()
