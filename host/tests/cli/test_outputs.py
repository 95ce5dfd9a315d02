"""No command replaces what is not its own, and a folder's results change together."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from nosework.core.outputs import RECORD_NAME, Outputs

MAP = "map survey.csv --method g-gmrf --out"
EVOLVE = "evolve --world paper --population 24 --generations 1 --episodes 2 --out"
COMPARE = "compare gp1 --world paper --runs 2"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, released):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(released / "run", "run")
    Path("survey.csv").write_text("x,y,gas\n" + "".join(f"{n / 10},1,{n % 7}\n" for n in range(30)))


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.name != RECORD_NAME}


@pytest.mark.parametrize(
    ("command", "mine"),
    [
        ("export run --out mine.csv", "mine.csv"),
        ("export run --out a", "a/poses.csv"),
        (f"{COMPARE} --csv mine.csv", "mine.csv"),
        (f"{COMPARE} --plot mine.png", "mine.png"),
        ("compile gp1 --out mine.tree", "mine.tree"),
        ("compile gp1 --draw mine.svg", "mine.svg"),
        (f"{EVOLVE} mine.tree", "mine.tree"),
        (f"{EVOLVE} best.tree", "best-fitness.svg"),
        (f"{MAP} a", "a/map.npz"),
        (f"{MAP} a --also ros", "a/map_gas.pgm"),
        ("replay run --out mine.html", "mine.html"),
        ("tune survey.csv --method g-gmrf --trials 2 --out mine.yaml", "mine.yaml"),
    ],
)
def test_a_users_file_needs_force_and_our_own_does_not_until_it_is_edited(cli, command, mine):
    (mine := Path(mine)).parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    before = contents()
    status, printed = cli(*command.split())
    assert status == 1 and f"{mine} is not nosework's" in printed and "--force" in printed
    assert contents() == before
    assert cli(*command.split(), "--force")[0] == 0
    assert mine.read_bytes() != b"mine"
    assert cli(*command.split())[0] == 0
    mine.write_bytes(mine.read_bytes() + b"\n")
    assert "was edited" in cli(*command.split())[1]


@pytest.mark.parametrize(
    "command", ["run sim://room --seconds 1 --no-page --out a", "demo --out a"]
)
def test_a_run_refuses_a_users_report_before_it_starts(cli, command):
    Path("a").mkdir()
    Path("a/report.html").write_text("mine")
    assert "report.html is not nosework's" in cli(*command.split())[1]
    assert contents("a") == {Path("a/report.html"): b"mine"}


@pytest.mark.parametrize(
    "command",
    [
        "map a/map_cells.csv --out a --also csv",
        f"{MAP} a --prior a/map.npz",
        f"{MAP} b --plan b/map.yaml",
        "compile my.tree --out link.tree",
        f"{COMPARE} --csv run/run.mcap",
    ],
)
def test_not_even_force_replaces_an_input_or_a_recording(cli, command):
    assert cli(*MAP.split(), "a", "--also", "csv")[0] == 0
    Path("b").mkdir()
    Image.new("L", (40, 20), 254).save("b/map.png")
    Path("b/map.yaml").write_text("image: map.png\nresolution: 0.1\norigin: [0, 0, 0]\n")
    Path("my.tree").write_text("Move")
    Path("link.tree").hardlink_to("my.tree")
    before = contents()
    status, printed = cli(*command.split(), "--force")
    assert status == 1 and "never replaced" in printed
    assert contents() == before


def test_a_runs_results_need_force_and_the_first_releases_map_does_not(cli):
    assert "is a result of the run" in cli(*MAP.split(), "run")[1]
    Path("run/run.mcap").unlink()
    assert cli(*MAP.split(), "run")[0] == 0
    assert json.loads(Path("run/summary.json").read_text())["samples_used"] == 30


def test_an_earlier_maps_extras_go_unless_they_are_edited_or_read(cli):
    assert cli(*MAP.split(), "a", "--also", "csv", "--also", "svg", "--also", "pdf")[0] == 0
    Path("a/map.svg").write_text("edited")
    assert cli("map", "a/map_cells.csv", "--method", "g-gmrf", "--out", "a")[0] == 0
    left = {path.name for path in contents("a")}
    assert left == {"map.npz", "map.png", "summary.json", "map.svg", "map_cells.csv"}


def write(text):
    with Outputs(Path("a"), "xyz").writing() as scratch:
        for name in "xyz":
            (scratch / name).write_text(text)


@pytest.mark.parametrize("moment", range(6))
def test_ctrl_c_keeps_the_old_results_and_a_kill_leaves_no_mixture(monkeypatch, moment):
    write("old")
    before, replace, seen = contents("a"), Path.replace, []

    def interrupted(source, target):
        replace(source, target)
        seen.append({path.read_text() for path in Path("a").glob("[xyz]")})
        if len(seen) == moment + 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupted)
        write("new")
    assert contents("a") == before
    assert {"old", "new"} not in seen  # what a kill at any of those moments would have left
    write("new")
    assert set(contents("a").values()) == {b"new"}


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
@pytest.mark.parametrize("command", [f"{MAP} a --also pdf --also csv", "export run --out a"])
def test_a_disk_that_fills_gets_a_message_and_keeps_the_old_results(cli, command):
    assert cli(*command.split())[0] == 0
    before = contents("a")
    most = max(map(len, before.values())) // 2
    code = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({most}, {most}));"
    code += "from nosework.cli import main; main()"
    ended = subprocess.run(
        [sys.executable, "-c", code, *command.split()], capture_output=True, text=True
    )
    assert ended.returncode == 1 and "nothing was replaced" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert contents("a") == before
