"""Time the readers, the whole `nosework map` process, and a reading's way to the live page.

Usage: python tools/bench_files.py [readers] [map] [page]. `map` takes its corridor from
NOSEWORK_DATA, and `page` needs chromium.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from nosework import Samples

NOSEWORK = [sys.executable, "-c", "from nosework.cli import main; main()"]
ROWS = 1_000_000


def best_of(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def survey() -> pl.DataFrame:
    t, noise = np.arange(ROWS) / 200, np.random.default_rng(0).normal(0, 0.05, (3, ROWS))
    x, y = 5 + 4.5 * np.sin(t / 9), 5 + 4.5 * np.sin(t / 70.3)
    gas = 9 * np.exp(-((y - 5) ** 2)) + noise[0]
    columns = {"t": t + 1.7e9, "x": x, "y": y, "gas": gas, "wind_u": 0.3 + noise[1]}
    return pl.DataFrame(columns | {"wind_v": noise[2]}).select(pl.all().round(4))


def room(folder: Path) -> Path:
    Image.new("L", (100, 100), 254).save(folder / "room.png")
    (folder / "room.yaml").write_text("image: room.png\nresolution: 0.1\norigin: [0, 0, 0]\n")
    return folder / "room.yaml"


def readers(folder: Path) -> None:
    table, path = survey(), folder / "survey.csv"
    dated = table.with_columns(pl.from_epoch((pl.col("t") * 1e3).cast(int), "ms"))
    forms: dict[str, Callable[[], object]] = {
        "clean": lambda: table.write_csv(path),
        "semicolons, decimal commas": lambda: table.write_csv(
            path, separator=";", decimal_comma=True
        ),
        "ISO times": lambda: dated.write_csv(path),
        "day-first times": lambda: dated.write_csv(path, datetime_format="%d.%m.%Y %T%.3f"),
        "spaces": lambda: table.write_csv(path, separator=" "),
    }
    for name, write in forms.items():
        write()
        line = f"read {ROWS:,} rows, {name:28}{best_of(lambda: Samples.read(path)):6.2f} s"
        if name == "clean":
            peer = best_of(lambda: np.genfromtxt(path, delimiter=",", names=True), 1)
            bare = best_of(lambda: np.loadtxt(path, delimiter=",", skiprows=1))
            line += f"   numpy: genfromtxt {peer:.2f} s, loadtxt {bare:.2f} s"
        print(line)


def whole_map(folder: Path) -> None:
    survey().write_csv(folder / "survey.csv")
    cases = {f"{ROWS:,} rows in a 10 m room": (folder / "survey.csv", room(folder))}
    if data := os.environ.get("NOSEWORK_DATA"):
        scene = Path(data, "scenes/corridor_1")
        cases["corridor_1/rooms"] = scene / "surveys/rooms.csv", scene / "plan.yaml"
    for name, (table, plan) in cases.items():
        words = ["map", table, "--plan", plan, "--method", "gw-gmrf", "--out", folder / "out"]
        run = partial(
            subprocess.run, [*NOSEWORK, *map(str, words)], check=True, capture_output=True
        )
        print(f"nosework map, {name:35}{best_of(run):6.2f} s")


def page(folder: Path) -> None:
    """From each reading's own time to the first frame that draws a map which holds it."""
    from playwright.sync_api import sync_playwright

    words = f"run sim://room --mission survey --method gw-gmrf --plan {room(folder)} --waypoints"
    command = [*NOSEWORK, *words.split(), "1,2.2 7,2.2", "--out", str(folder / "run")]
    watch = """() => new Promise((done) => {
        const canvas = document.querySelector("#map > canvas"), seen = [];
        new MutationObserver(() => seen.push([Date.now() / 1000, +canvas.dataset.samples]))
            .observe(canvas, {attributeFilter: ["data-samples"]});
        setTimeout(() => done(seen), 20000);
    })"""
    with (
        sync_playwright() as playwright,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        ) as run,
    ):
        try:
            assert run.stdout
            url = next(line for line in run.stdout if "http://" in line).split()[-1]
            tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            tab.goto(url)
            tab.wait_for_selector('#map > canvas[data-samples]:not([data-samples="0"])')
            tab.wait_for_timeout(2000)
            drawn_at, held = np.transpose(tab.evaluate(watch))
        finally:
            run.send_signal(signal.SIGINT)
            run.communicate()
    samples = Samples.read(folder / "run")
    taken = np.sort(samples.t[np.isfinite(samples.x)])
    shown = np.arange(int(held[0]), int(held[-1]))
    delay = drawn_at[np.searchsorted(held, shown, side="right")] - taken[shown]
    print(
        f"reading to the page's map, 10 m room: median {np.median(delay):.2f} s,"
        f" 95% {np.percentile(delay, 95):.2f} s, worst {delay.max():.2f} s"
    )


def main() -> None:
    parts = {"readers": readers, "map": whole_map, "page": page}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
