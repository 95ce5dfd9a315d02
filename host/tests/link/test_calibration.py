import json

import pytest

from nosework.core.errors import NoseworkError
from nosework.link.wire.calibration import Calibration
from nosework.link.wire.settings import parse_settings

HEAD = {"format": "nosework-calibration", "version": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_back_however_an_editor_saved_it(tmp_path, encoding):
    path, calibration = tmp_path / "c.json", Calibration(gains=(0.5, 1, 2) * 2, rise_s=3.1)
    calibration.write(path)
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert Calibration.read(path) == calibration


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "JSON"),
        ("[]", "not a calibration"),
        (HEAD | {"version": 2}, "Upgrade nosework"),
        (HEAD | {"gain": 2}, "gain is unknown. Did you mean gains"),
        (HEAD | {"gains": [1, 1]}, "six numbers"),
        (HEAD | {"gains": [1] * 5 + [99]}, "gain_right_c is 99"),
        (HEAD | {"top_speed": "fast"}, "top_speed is 'fast'"),
        (HEAD | {"gains": ["a"] * 6}, "gains 1 is 'a'"),
        (HEAD | {"top_speed": float("nan")}, "top_speed is nan"),
        (HEAD | {"gyro_sign": 0}, "1 or -1"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "c.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(NoseworkError, match=f"c.json: .*{cause}"):
        Calibration.read(path)


def test_settings_are_read_from_assignments():
    assert parse_settings(["Warm-Up = 120", "seed=3"]) == {"warm_up": 120, "seed": 3}
    for text, cause in [("warm_up", "Write it like"), ("threshold=0.0034", "rounds to 0")]:
        with pytest.raises(NoseworkError, match=cause):
            parse_settings([text])
