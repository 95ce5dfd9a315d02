"""Surveys whose leak is known, generated or public, and how a map of one is scored."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nosework import GasMap, Plan, Samples

SMELT = 1.5  # ppm: a survey of a flat that never met this much is left out


@dataclass(frozen=True, eq=False)
class Case:
    group: str
    name: str
    survey: Path
    folder: Path
    source: tuple[float, float] | None = None
    rate: float | None = None

    def read(self) -> tuple[Samples, Plan | None]:
        samples, plan = Samples.read(self.survey), self.folder / "plan.yaml"
        if self.group == "no anemometer":
            samples.wind_u = samples.wind_v = np.full(len(samples), np.nan)
        return samples, Plan.read(plan) if plan.exists() else None

    def truth(self) -> dict[str, np.ndarray]:
        """The grids of mean gas and wind at the nose's height, where they are known."""
        path = self.folder / "truth.npz"
        return dict(np.load(path)) if path.exists() and self.group != "flats mast" else {}

    def away(self, x: np.ndarray | float, y: np.ndarray | float) -> np.ndarray:
        assert self.source is not None
        return np.hypot(x - self.source[0], y - self.source[1])

    def holds(self, gas_map: GasMap) -> bool:
        """Whether the 90% region comes within a cell and a half of the leak."""
        if gas_map.region is None:
            return False
        x, y = gas_map.to_map(*np.add(np.nonzero(gas_map.region), 0.5))
        return bool(self.away(x, y).min() <= 1.5 * gas_map.cell)


def cases_in(folder: Path) -> Iterator[Case]:
    """Those of a folder of releases, flats or scenes, or of any kind that `generate.py` writes."""
    for case in sorted(path for path in folder.iterdir() if path.is_dir()):
        if (case / "truth.json").exists():
            truth = json.loads((case / "truth.json").read_text())
            source = truth["source"] and tuple(truth["source"][:2])
            kind = "traps" if folder.name == "traps" else case.name.split("_")[0]
            group = kind if source else f"{folder.name}, no leak"
            yield Case(group, case.name, case / "survey.csv", case, source, truth["rate"])
            continue
        with np.load(case / "truth.npz") as saved:
            flat = "source_z" in saved
            source = (
                (float(saved["source_x"]), float(saved["source_y"]))
                if "source_x" in saved
                else None
            )
            rate = float(saved["source_rate"]) if flat else None
        for survey in sorted([*case.glob("surveys/*.csv"), *case.glob("mast.csv")]):
            gas = np.loadtxt(survey, delimiter=",", skiprows=1, usecols=3)
            if not flat or np.quantile(gas, 0.98) > SMELT:
                group = f"flats {survey.stem}" if flat else folder.name
                yield Case(group, f"{case.name}/{survey.stem}", survey, case, source, rate)
