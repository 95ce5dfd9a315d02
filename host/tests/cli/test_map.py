import csv
import json
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import yaml
from PIL import Image

import nosework
from nosework.core.gas_map import GasMap


@pytest.fixture(autouse=True)
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("L", (30, 20), 254).save("plan.png")
    (tmp_path / "plan.yaml").write_text("image: plan.png\nresolution: 0.1\norigin: [0, 0, 0]\n")
    rows = "".join(f"{t},{t / 10 + 0.05},1.05,{t % 9},0.3,0\n" for t in range(28))
    text = f'Lab 2\nt,x,y,"gas (=1+1)",wind_u,wind_v\n{rows}28,40,1,1,0,0\n'
    (tmp_path / "survey.csv").write_text(text)


def test_a_table_becomes_a_map_in_every_format(cli, tmp_path):
    also = [word for extra in ("csv", "ros", "pdf") for word in ("--also", extra)]
    status, printed = cli("map", "survey.csv", "--plan", "plan.yaml", "--out", "a/b", *also)
    assert status == 0
    assert "29 rows, separated by commas" in printed
    out = tmp_path / "a/b"
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["samples_used"], summary["samples_skipped"]) == (28, 1)
    mapped = GasMap.read(out / "map.npz")
    expected = nosework.estimate(
        nosework.Samples.read("survey.csv"), nosework.Plan.read("plan.yaml")
    )
    np.testing.assert_allclose(mapped.gas, expected.gas)
    assert (out / "map.pdf").read_bytes().startswith(b"%PDF")

    with (out / "map_cells.csv").open() as file:
        cell = list(csv.DictReader(file))[10 * 30 + 7]
    assert (float(cell["x"]), float(cell["y"])) == (0.75, 1.05)
    assert float(cell["gas (=1+1)"]) == pytest.approx(mapped.gas[10, 7])

    about = yaml.safe_load((out / "map_gas.yaml").read_text())
    percent = np.asarray(Image.open(out / about["image"]))[::-1]
    span = about["gas_max"] - about["gas_min"]
    assert ((percent == 255) == ~mapped.known).all()
    gas = about["gas_min"] + percent / 100 * span
    np.testing.assert_allclose(gas[mapped.known], mapped.gas[mapped.known], atol=span / 199)


def test_options_reach_the_estimator_and_a_map_can_be_made_again(cli, tmp_path):
    plan, samples = nosework.Plan.read("plan.yaml"), nosework.Samples.read("survey.csv")
    common = ["map", "survey.csv", "--plan", "plan.png", "--resolution", 0.1, "--out", "out"]
    assert cli(*common)[0] == 0
    prior = GasMap.read(shutil.copy("out/map.npz", "monday.npz"))
    options = "--method g-gmrf --cell 0.2 --no-ageing --from 5 --to 9 --prior monday.npz"
    status, printed = cli(*common, *options.split(), "--set", "mask_variance=1e-6")
    assert status == 0, printed
    mapped = GasMap.read("out/map.npz")
    expected = nosework.estimate(samples[5:10], plan, "g-gmrf", cell=0.2, ageing=False, prior=prior)
    np.testing.assert_allclose([mapped.gas, mapped.gas_var], [expected.gas, expected.gas_var])
    assert not mapped.known.any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.csv", "gone.csv: no such file"),
        ("survey.csv --plan gone.yaml", "gone.yaml: no such file"),
        ("survey.csv --method best", "no method 'best'"),
        ("survey.csv --set speed", "an equals sign"),
        ("survey.csv --set mask_variance=high", "give a number"),
        ("survey.csv --unit colour=red", "--unit does not know 'colour'"),
        ("survey.csv --from noon", "'noon' is not a time"),
        ("survey.csv --gas-mount 1", "--gas-mount: cannot read"),
        ("survey.csv --wind-convention north", "not a wind convention"),
        ("survey.csv --resolution 0.1", "Did you mean --cell"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(cli, tmp_path, arguments, cause):
    status, printed = cli("map", *arguments.split(), "--out", "out")
    assert status == 1
    assert cause in printed
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_long_work_shows_its_stage_and_ends_on_ctrl_c():
    code = (
        "import signal, time; from nosework.cli import progress; progress.QUIET_SECONDS = 0;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "progress.with_progress(lambda report: (report('solving'), time.sleep(600)))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as work:
        try:
            assert any(
                re.fullmatch(r"Still working after \d+ s: solving.\n", s) for s in work.stderr
            )
            work.send_signal(signal.SIGINT)
            assert work.wait(60) == 130
            assert work.stderr.read().strip() == "Stopped. Nothing was written."
        finally:
            work.kill()
