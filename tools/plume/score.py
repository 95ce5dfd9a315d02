"""Score `plume` on surveys whose leak is known.

    python -m tools.plume.score [--each] FOLDER...

wrong     called clean with a leak, or located with none
inside    the 90% region holds the leak; `misled` counts leaks located outside their region
miss      median metres from the likeliest source to the leak; `region` is the median m²
rates     within a factor of 2 of the truth, and inside their 90% interval
gas       error of the map over GW-GMRF's, geometric mean; `worst` is over the better GMRF's
"""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from nosework import GasMap, estimate
from tools.plume.cases import Case, cases_in


def score(case: Case) -> tuple[GasMap, dict[str, float]]:
    samples, plan = case.read()
    found = estimate(samples, plan)
    figures: dict[str, float] = {
        "clean": found.verdict == "clean",
        "located": found.verdict == "located",
    }
    if case.source:
        leak, inside = found.likeliest_source, case.holds(found)
        figures |= {"wrong": figures["clean"], "inside": inside, "several": len(found.leaks) > 1}
        figures["misled"] = figures["located"] and not inside
        figures["miss"] = float(case.away(leak.x, leak.y)) if leak else np.inf
        figures["region"] = found.region_area or np.inf
        if case.rate and leak and leak.rate and leak.rate_90:
            figures["rate"] = leak.rate / case.rate
            figures["rates within 2x"] = 0.5 <= figures["rate"] <= 2
            figures["rates inside"] = leak.rate_90[0] <= case.rate <= leak.rate_90[1]
    elif (case.folder / "truth.json").exists():
        figures["wrong"] = figures["located"]
    if truth := case.truth():
        maps = [found, *(estimate(samples, plan, method) for method in ("gw-gmrf", "g-gmrf"))]
        ours, *theirs = (np.linalg.norm((m.gas - truth["gas"])[truth["valid"]]) for m in maps)
        figures |= {"gas": float(ours / theirs[0]), "worst": float(ours / min(theirs))}
    return found, figures


def summarise(rows: list[dict[str, float]]) -> dict[str, float]:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    summary = {"cases": float(len(rows))}
    for name, values in columns.items():
        if name in ("miss", "region", "rate"):
            summary[name] = float(np.median(values))
        elif name == "gas":
            summary[name] = float(np.exp(np.log(values).mean()))
        else:
            summary[name] = (max if name == "worst" else sum)(values)
    return summary


def _line(case: Case) -> tuple[str, dict[str, float]]:
    found, figures = score(case)
    return f"{case.name}: {found.verdict}. {found.reason}", figures


def _told(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {float(value):.3g}" for name, value in figures.items())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--each", action="store_true", help="print every case too")
    args = parser.parse_args()
    cases = [case for folder in args.folders for case in cases_in(folder)]
    groups = defaultdict(list)
    with ProcessPoolExecutor(2) as pool:
        for case, (line, figures) in zip(cases, pool.map(_line, cases), strict=True):
            groups[case.group].append(figures)
            if args.each:
                print(f"{line}\n    {_told(figures)}")
    for group, rows in groups.items():
        print(f"{group}: {_told(summarise(rows))}")


if __name__ == "__main__":
    main()
