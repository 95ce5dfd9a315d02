"""Repeat the experiments of Gongora et al., Figures 9 and 13 to 15, on their Scenario I.

    uv run python -m tools.papers.gw_gmrf_experiments "$NOSEWORK_DATA/scenes/corridor_1" --out DIR

Writes a plot for each figure and prints its numbers. Gas is scaled to a true peak of 1.
"""

import argparse
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nosework import Plan, Samples, estimate
from nosework.mapping.truth import read_truth
from tools.papers.textbook_gmrf import square_room

COLOURS = {"gw-gmrf": "#0072b2", "g-gmrf": "#e69f00", "kdm-vw": "#009e73"}
SMALLEST_SIGMA = 0.01


class Scene:
    def __init__(self, folder: Path) -> None:
        self.folder, self.plan = folder, Plan.read(folder / "plan.yaml")
        self.truth = read_truth(folder / "truth.npz")
        self.peak = float(self.truth.gas.max())
        self.cells = tuple(np.floor(self.plan.to_grid(self.truth.x, self.truth.y)).astype(int))
        self.frames = np.load(folder / "truth.npz")["gas_frames"][:, *self.cells]

    def survey(self, name: str) -> Samples:
        return Samples.read(self.folder / "surveys" / f"{name}.csv")

    def scores(self, samples: Samples, **parameters: float) -> np.ndarray:
        """[method, (RMSE, NLML)]. Kernel DM's variance is no probability, so it has no NLML."""
        table = []
        for method in COLOURS:
            found = estimate(samples, self.plan, method, parameters=parameters)
            error = (found.gas[self.cells] - self.truth.gas) / self.peak
            sigma = (np.sqrt(found.gas_var[self.cells]) / self.peak).clip(SMALLEST_SIGMA)
            nlml = np.mean((error / sigma) ** 2 / 2 + np.log(sigma * np.sqrt(2 * np.pi)))
            table.append([np.sqrt(np.mean(error**2)), np.nan if method == "kdm-vw" else nlml])
        return np.array(table)


def plot(
    panels: Iterable[Axes], title: str, along: str, at: Sequence[float], runs: np.ndarray
) -> None:
    """`runs` is [point, repeat, method, measure]; the band is one standard deviation."""
    print(f"\n{title}\n{along:28}" + "".join(f"{value:9.4g}" for value in at))
    measures = ("RMSE", "NLML") if runs.shape[3] == 2 else ("seconds",)
    for measure, axes, values in zip(measures, panels, runs.transpose(3, 2, 0, 1), strict=True):
        for (method, colour), repeats in zip(COLOURS.items(), values, strict=True):
            mean, spread = repeats.mean(1), repeats.std(1)
            if np.isfinite(mean).any():
                axes.plot(at, mean, ".-", color=colour, label=method)
                axes.fill_between(at, mean - spread, mean + spread, color=colour, alpha=0.2, lw=0)
                print(f"{measure + ' ' + method:28}" + "".join(f"{value:9.3f}" for value in mean))
        axes.set(title=title, xlabel=along, ylabel=measure)
        axes.grid(alpha=0.3)
        axes.legend()


def path_length(figure: Figure, scene: Scene, repeats: int) -> None:
    for name, panels in zip(("quick", "rooms"), figure.subplots(2, 2).T, strict=True):
        survey = scene.survey(name)
        driven = np.append(0, np.hypot(np.diff(survey.x), np.diff(survey.y)).cumsum())
        lengths = [m for m in (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50) if m < driven[-1]]
        lengths.append(driven[-1])
        runs = np.array([[scene.scores(survey[driven <= length])] for length in lengths])
        plot(panels, f"The {name} survey", "path length (m)", lengths, runs)


def noise(figure: Figure, scene: Scene, repeats: int) -> None:
    clean, levels = scene.survey("rooms"), [0, 0.05, 0.1, 0.2, 0.5, 1]

    def scores(level: float, seed: int, adjusted: bool) -> np.ndarray:
        gas, u, v = np.random.default_rng(seed).normal(0, level, (3, len(clean)))
        gas, u, v = clean.gas + gas * scene.peak, clean.wind_u + u, clean.wind_v + v
        noisy = Samples(t=clean.t, x=clean.x, y=clean.y, gas=gas, wind_u=u, wind_v=v)
        sigma = 0.1 + 3 * level * adjusted
        return scene.scores(noisy, sigma_gz=sigma, sigma_wz=sigma)

    for adjusted, panels in zip((False, True), figure.subplots(2, 2).T, strict=True):
        runs = np.array([[scores(at, seed, adjusted) for seed in range(repeats)] for at in levels])
        title = "σ_gz = σ_wz = 0.1 + 3 × noise" if adjusted else "Table 1's parameters"
        plot(panels, title, "noise (of the peak; m/s)", levels, runs)


def cells(figure: Figure, scene: Scene, repeats: int) -> None:
    sides = [12, 22, 42, 72, 102, 202, 318]

    def seconds(side: int, method: str) -> float:
        return min(repeat(partial(estimate, *square_room(side), method), number=1, repeat=3))

    runs = np.array([[[[seconds(side, method)] for method in COLOURS]] for side in sides])
    axes = figure.add_subplot(xscale="log", yscale="log")
    plot([axes], "Mean and all variances", "cells", [(side - 2) ** 2 for side in sides], runs)


def sample_count(figure: Figure, scene: Scene, repeats: int) -> None:
    counts, truth = [10, 30, 100, 200, 500, 1000, 2000, 5000], scene.truth

    def scores(count: int, seed: int) -> np.ndarray:
        random = np.random.default_rng(seed)
        cells = random.integers(len(truth), size=count)
        gas, at = scene.frames[random.integers(len(scene.frames), size=count), cells], truth[cells]
        return scene.scores(Samples(x=at.x, y=at.y, gas=gas, wind_u=at.wind_u, wind_v=at.wind_v))

    runs = np.array([[scores(count, seed) for seed in range(repeats)] for count in counts])
    panels = figure.subplots(2, subplot_kw={"xscale": "log"})
    plot(panels, "Samples at random places and times", "samples", counts, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene", type=Path, help="holds plan.yaml, truth.npz and surveys/")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=25)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    scene = Scene(given.scene)
    for number, experiment in {9: path_length, 13: noise, 14: cells, 15: sample_count}.items():
        figure = Figure((10, 7), layout="constrained")
        experiment(figure, scene, given.repeats)
        figure.savefig(given.out / f"figure_{number}_{experiment.__name__}.png", dpi=110)


if __name__ == "__main__":
    main()
