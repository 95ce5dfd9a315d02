"""Time `plume` beside `gw-gmrf`: a corridor survey, a live room and a whole building.

NOSEWORK_DATA=... uv run python -m tools.plume.bench_plume
"""

import os
import resource
from pathlib import Path
from time import perf_counter, process_time

from nosework import LiveMap, Plan, Samples, estimate
from tools.bench.mapping import building
from tools.papers.textbook_gmrf import square_room


def best_of(runs: int, samples: Samples, plan: Plan, method: str, live: bool = False) -> str:
    kept, times = LiveMap(plan, method), []
    for run in range(runs):
        kept.add(samples[run::runs])
        wall, cpu = perf_counter(), process_time()
        kept.update() if live else estimate(samples, plan, method)
        times.append((perf_counter() - wall, process_time() - cpu))
    return "{} {:.2f} s ({:.2f} s of CPU)".format(method, *min(times))


def main() -> None:
    data = Path(os.environ["NOSEWORK_DATA"])
    scene = data / "scenes/corridor_1"
    corridor = Samples.read(scene / "surveys/rooms.csv"), Plan.read(scene / "plan.yaml")
    willow = building(next((data / "maps/willow").glob("*.yaml")))
    for name, runs, (samples, plan), live in (
        ("corridor_1/rooms", 5, corridor, False),
        ("live, 10 m room", 4, square_room(100, 1000), True),
        ("willow", 1, willow, False),
    ):
        times = (best_of(runs, samples, plan, method, live) for method in ("plume", "gw-gmrf"))
        print(f"{name}: {'; '.join(times)}", flush=True)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
