import numpy as np
import pytest

from nosework import NoseworkError, Samples, estimate
from nosework.mapping.parameters import read_parameters
from nosework.mapping.truth import squared_errors
from nosework.mapping.tuning import tune


@pytest.fixture
def noisy(plume):
    random = np.random.default_rng(0)
    clean = plume(*random.uniform((0.2, 0.2), (2.5, 2.8), (300, 2)).T)
    gas = clean.gas + random.normal(0, 0.3, 300)
    return Samples(x=clean.x, y=clean.y, gas=gas, wind_u=clean.wind_u, wind_v=0), clean


@pytest.mark.parametrize("with_truth", [True, False])
def test_tuning_smooths_a_noisy_sensor(room, noisy, with_truth):
    samples, truth = noisy
    options = {"truth": truth} if with_truth else {}
    tuned = tune(samples, room, "gw-gmrf", fit=["sigma_gr"], trials=8, **options)
    before, after = (
        squared_errors(estimate(samples, room, "gw-gmrf", parameters=values), truth)[0, 0]
        for values in ({}, tuned.parameters)
    )
    assert tuned.parameters["sigma_gr"] < 0.5
    assert after < 0.6 * before


def test_the_command_writes_a_file_that_map_takes(cli, noisy, tmp_path):
    samples, _ = noisy
    table, fitted = tmp_path / "survey.csv", tmp_path / "lab.yaml"
    rows = np.c_[samples.x, samples.y, samples.gas]
    np.savetxt(table, rows, delimiter=",", header="x,y,gas", comments="")
    method = ("--method", "g-gmrf", "--cell", 0.2)
    assert cli("tune", table, *method, "--out", fitted, "--trials", 8)[0] == 0
    assert cli("map", table, *method, "--parameters", fitted, "--out", tmp_path)[0] == 0
    expected = estimate(samples, None, "g-gmrf", cell=0.2, parameters=read_parameters(fitted))
    np.testing.assert_allclose(np.load(tmp_path / "map.npz")["gas"], expected.gas, atol=1e-9)
    fitted.write_text("sigma_gr: 2")
    assert "was edited" in cli("tune", table, "--out", fitted)[1]
    status, printed = cli(
        "tune", table, *method, "--truth", tmp_path / "map.npz", "--out", fitted, "--overwrite"
    )
    assert (status, "on the truth" in printed) == (0, True)


def test_what_cannot_be_tuned_is_named(room, survey):
    with pytest.raises(NoseworkError, match="at least 8 places"):
        tune(survey[[0] * 50 + [9]], room)
    with pytest.raises(NoseworkError, match="Choose from: sigma_gr"):
        tune(survey, room, "g-gmrf", fit=["sigma_gw"])
    with pytest.raises(NoseworkError, match="no gas to fit"):
        tune(survey, room, truth=Samples(x=50, y=50, gas=1))


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no parameters"), ("a: [", "not YAML"), ("format_version: 2", "newer"), ("x: 1", "'x'")],
)
def test_a_bad_parameters_file_is_named(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(NoseworkError, match=f"p.yaml: .*{message}"):
        read_parameters(tmp_path / "p.yaml")
