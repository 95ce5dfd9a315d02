"""Time all of `nosework map` on a corridor, beside importing its three largest libraries."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 9


def seconds(code: str, *arguments: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", code, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    if not (data := os.environ.get("NOSEWORK_DATA")):
        sys.exit("Set NOSEWORK_DATA to the folder of public data: see docs/architecture.md.")
    scene = Path(data, "scenes/corridor_1")
    with tempfile.TemporaryDirectory() as out:
        arguments = ["map", f"{scene}/surveys/rooms.csv", "--plan", f"{scene}/plan.yaml"]
        arguments += ["--method", "gw-gmrf", "--out", out]
        rounds = [
            (
                seconds("from nosework.cli import main; main()", *arguments),
                seconds("import numba, scipy.linalg, matplotlib.figure"),
            )
            for _ in range(ROUNDS)
        ]
    ours, imports = map(min, zip(*rounds, strict=True))
    print(f"nosework map {ours:.2f} s; the imports alone {imports:.2f} s; {ours / imports:.2f}x")


if __name__ == "__main__":
    main()
