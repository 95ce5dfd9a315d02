import json

import numpy as np
import pytest

from nosework import NoseworkError, Plan, Samples, estimate, evaluate
from nosework.mapping.held_out import folds
from nosework.mapping.methods import METHODS

ROOM = Plan(np.zeros((20, 30)), cell=0.2)
T = np.arange(600)
X, Y = 3 + 2.8 * np.sin(T / 9), 0.1 + T / 160
SURVEY = Samples(t=T / 5, x=X, y=Y, gas=X, wind_u=0.3, wind_v=0)


def test_the_error_against_a_truth_is_that_of_the_map():
    x, y = np.array([0.5, 2.5, 5.1]), np.array([1.1, 2.1, 3.1])
    score, plain = evaluate(SURVEY, ROOM, ["g-gmrf"], truth=Samples(x=x, y=y, gas=x + 1))
    mapped = estimate(SURVEY, ROOM, "g-gmrf").values_at(x, y)[:, 0]
    assert score.error == pytest.approx(np.sqrt(np.mean((mapped - x - 1) ** 2)))
    assert plain.error == pytest.approx(np.sqrt(np.mean((3 - x - 1) ** 2)), rel=0.03)
    assert score.relative == pytest.approx(score.error / plain.error)
    assert evaluate(SURVEY, ROOM, ["g-gmrf"], truth=Samples(x=x, y=y, gas=99))[0].coverage == 0


def test_a_pattern_is_predicted_and_noise_is_not():
    noise = Samples(t=T, x=X, y=Y, gas=np.random.default_rng(0).uniform(0, 1, len(T)))
    smooth, rough = (evaluate(each, ROOM, ["g-gmrf"])[0] for each in (SURVEY, noise))
    assert smooth.relative < 0.3 and rough.relative > 1


def test_each_fixed_sensor_is_left_out_whole_and_the_wind_stays():
    network = Samples(t=T // 5, x=1 + T % 5, y=2, gas=T, wind_u=1, wind_v=0, sensor=T % 5)
    found = folds(network)
    assert [set(hidden.sensor) for _, hidden in found] == [{n} for n in range(5)]
    for shown, hidden in found:
        assert not set(shown.gas) & set(hidden.gas) and np.isfinite(shown.wind_u).all()
    with pytest.raises(NoseworkError, match="at least 3 places"):
        folds(network[network.sensor < 2])


def test_the_command_scores_every_method(cli, tmp_path):
    path = tmp_path / "survey.csv"
    np.savetxt(path, np.c_[T, X, Y, X, 0 * T + 0.3, 0 * T], header="t x y gas u v")
    status, printed = cli("evaluate", path, "--cell", 0.4, "--json")
    scores, _ = json.JSONDecoder().raw_decode(printed)
    assert status == 0 and [score["method"] for score in scores] == [*METHODS, "plain mean"]
    assert all(score["relative"] < 1 and score["seconds"] > 0 for score in scores[:-1])
    assert "stretches of the path" in cli("evaluate", path, "--method", "g-gmrf")[1]
