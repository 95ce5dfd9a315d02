"""Time every command and public function on a usual input and on ten times that, with peak memory.

    uv run python -m tools.bench.everything [WORD...]

Each case is a process of its own, start-up included; with words, only cases that hold one are run.
`flash` needs MicroPython. `calibrate` is left out, as the sensors set its pace. POSIX only.
"""

import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager

NOSEWORK = [sys.executable, "-c", "from nosework.cli import main; main()"]
SIZES = (1, 10)

# Written by a child, because a process's peak memory is inherited by those that it starts.
INPUTS = """
import numpy as np
from PIL import Image
side, count = {side}, {rows}
wall = np.pad(np.zeros((side, side), bool), 1, constant_values=True)
wall[30::40] = wall[:, 30::40] = True
wall[np.arange(side + 2) % 40 // 10 == 1] = wall[:, np.arange(side + 2) % 40 // 10 == 1] = False
Image.fromarray(np.where(wall, 0, 254).astype("u1")).save("plan.png")
open("plan.yaml", "w").write("image: plan.png\\nresolution: 0.1\\norigin: [0, 0, 0]\\n")
t, noise = np.arange(count) / 10, np.random.default_rng(0).normal(0, 0.03, (3, count))
x, y = (side / 20 * (1 + 0.9 * np.sin(t / side * speed)) for speed in (7.3, 1.1))
gas = (x > 2) * np.exp(-((y - side / 20) ** 2)) / (1 + x)
rows = np.c_[t, x, y, gas + noise[0] / 10, 0.4 + noise[1], noise[2]]
np.savetxt("survey.csv", rows, "%.4f", ",", header="t,x,y,gas,wind_u,wind_v", comments="")
open("long.tree", "w").write("progn(" + ", ".join(["if(Move, Turn90)"] * {branches}) + ")")
"""
SURVEY = "survey.csv --plan plan.yaml"
LOADED = "s, p = Samples.read('survey.csv'), Plan.read('plan.yaml')"

# A label; the arguments of `nosework`, or Python after `>`. Later cases use earlier ones' files.
CASES = {
    "--help": "--help",
    "demo": "demo --out demo",
    **{
        f"map, {method}": f"map {SURVEY} --method {method} --out {method}"
        for method in ("plume", "gw-gmrf", "g-gmrf", "kdm-vw")
    },
    "tune, g-gmrf": f"tune {SURVEY} --method g-gmrf --out tuned.yaml",
    "compile": "compile long.tree",
    "compare": "compare gp1 surge-cast --world plume --runs {runs}",
    "evolve": "evolve --world diffusion --generations {generations} --out best.tree",
    "run, less its duration": "run sim://room --mission survey --seconds {seconds} --out run",
    "map of that run": "map run/run.mcap --out again",
    "export of that run": "export run",
    "replay of that run, to its address": "replay run",
    "sim, to its link": "sim",
    "status": "status {link}",
    "load": "load {link} --program long.tree",
    "flash": "flash {port} --board teensy41",
    "Plan.read": "> Plan.read('plan.yaml')",
    "Samples.read": "> Samples.read('survey.csv')",
    "estimate, gw-gmrf, and GasMap.save": f"> {LOADED}; estimate(s, p, 'gw-gmrf').save('m.npz')",
    "GasMap.read": "> GasMap.read('m.npz')",
    "LiveMap, gw-gmrf, 10 updates": f"> {LOADED}; m = LiveMap(p, 'gw-gmrf'); m.add(s[:-100])\n"
    "for i in range(10): m.add(s[-100:][10 * i : 10 * i + 10]); m.update()",
}


@contextmanager
def simulated_board(*options: str) -> Iterator[list[str]]:
    """The link of `nosework sim`, and with --blank its USB port."""
    command = [*NOSEWORK, "sim", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as sim:
        try:
            assert sim.stdout
            yield [sim.stdout.readline().decode().split()[-1] for _ in range(1 + len(options))]
        finally:
            sim.terminate()


def measure(case: str, serves: bool) -> tuple[float, float]:
    """Seconds and peak megabytes. A server is timed until it prints its address."""
    command = [*NOSEWORK, *shlex.split(case)]
    if case.startswith(">"):
        names = "Plan, Samples, GasMap" + ", LiveMap, estimate" * (LOADED in case)
        command = [sys.executable, "-c", f"from nosework import {names};{case[1:]}"]
    began = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout
        printed, serving = b"", False
        while not serving and (line := process.stdout.readline()):
            printed, serving = printed + line, serves and b"://" in line
        seconds = time.perf_counter() - began
        if serving:
            process.terminate()
        _, status, usage = os.wait4(process.pid, 0)
    if not serving and (status or serves):
        sys.exit(f"{case} failed: {printed.decode()}")
    return seconds, usage.ru_maxrss / 1000


def run_case(label: str, sizes: dict[str, int]) -> tuple[float, float]:
    case = CASES[label]
    if "{link}" in case or "{port}" in case:
        with simulated_board(*["--blank"] * ("{port}" in case)) as ends:
            return measure(case.format(link=ends[0], port=ends[-1]), serves=False)
    seconds, memory = measure(case.format(**sizes), serves=", to its" in label)
    return seconds - sizes["seconds"] * ("{seconds}" in case), memory


def main() -> None:
    labels = [label for label in CASES if any(word in label for word in sys.argv[1:] or [""])]
    results: dict[str, list[str]] = {label: [] for label in labels}
    for times in SIZES:
        usual = {"rows": 5000, "branches": 4, "runs": 200, "generations": 3, "seconds": 2}
        sizes = {name: size * times for name, size in usual.items()}
        sizes["side"] = round(100 * math.sqrt(times))
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            subprocess.run([sys.executable, "-c", INPUTS.format(**sizes)], check=True)
            for label in labels:
                fixed = label.split(",")[0] in ("--help", "demo", "sim", "status", "flash")
                if times == 1 or not fixed:
                    results[label].append("{:.2f} s, {:.0f} MB".format(*run_case(label, sizes)))
                    print(f"{times}x {label}: {results[label][-1]}", file=sys.stderr)
    print("| case | usual | ten times |\n|---|---|---|")
    for label, cells in results.items():
        print(f"| {label} | {' | '.join([*cells, ''][:2])} |")


if __name__ == "__main__":
    main()
