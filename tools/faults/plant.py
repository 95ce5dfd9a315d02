"""Shows that the HIL suite can fail: plants faults in a copy of the board's code, one at a time.

    uv run python -m tools.faults.plant [WORD ...]

With words, it plants only the faults whose names hold one. It needs MicroPython and NOSEWORK_WASM,
as docs/testing.md describes. The checkout is never changed.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTS_FAILED = 1


def source(copy: Path, name: str) -> Path:
    part, _, rest = name.partition("/")
    return copy / part / f"nosework_{part}" / rest


def first_failure(copy: Path, tests: str) -> str | None:
    folders = [str(copy / part) for part in ("firmware", "protocol", "host")]
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "--rig", "micropython", tests]
    # With CI set, a missing interpreter fails the first run, in place of skipping tests.
    # Cached bytecode could hide an edit that keeps a file's size and second.
    settings = {"PYTHONPATH": os.pathsep.join(folders), "CI": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run(
        command, cwd=copy, env=os.environ | settings, capture_output=True, text=True
    )
    if result.returncode == 0:
        return None
    failed = re.search(r"^(?:FAILED|ERROR) hil_tests/(\S+)", result.stdout, re.MULTILINE)
    if result.returncode != TESTS_FAILED or not failed:
        sys.exit(f"pytest could not run:\n{result.stdout}{result.stderr}")
    return failed[1]


def main(words: list[str]) -> None:
    listed = tomllib.loads(Path(__file__).with_name("planted.toml").read_text())["faults"]
    faults = {
        name: fault for name, fault in listed.items() if any(w in name for w in words or [""])
    }
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("firmware", "protocol", "host", "hil_tests"):
            shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("*.pyc"))
        for name in ("pyproject.toml", "conftest.py"):
            shutil.copy(ROOT / name, copy)
        stale = [
            name
            for name, (file, sound, *_) in faults.items()
            if source(copy, file).read_text().count(sound) != 1
        ]
        if stale:
            sys.exit(f"The code has changed. Update planted.toml for: {'; '.join(stale)}.")
        if failure := first_failure(copy, "hil_tests"):
            sys.exit(f"With no fault planted, {failure} fails. Mend that first.")

        missed = 0
        for name, (file, sound, faulty, tests) in faults.items():
            path = source(copy, file)
            text = path.read_text()
            planted = text.replace(sound, faulty)
            compile(planted, file, "exec")  # a syntax error would be caught, and prove nothing
            path.write_text(planted)
            failure = first_failure(copy, f"hil_tests/test_{tests}.py")
            failure = failure or first_failure(copy, "hil_tests")
            path.write_text(text)
            missed += failure is None
            print(f"{name:34} {failure or 'MISSED'}", flush=True)
    print(f"Caught {len(faults) - missed} of {len(faults)}.")
    sys.exit(missed > 0)


if __name__ == "__main__":
    main(sys.argv[1:])
