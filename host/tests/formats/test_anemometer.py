import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nosework.formats.anemometer import Anemometer


@pytest.mark.parametrize(
    ("line", "wind"),
    [
        ("$WIMWV,000,R,2.0,M,A", (-2, 0)),
        ("$WIMWV,090.0,R,3.6,K,A\r\n", (0, 1)),
        ("$WIMWV,180,R,10,N,00", (5.144, 0)),
        ("$WIMWV,270,R,10,S", (0, -4.470)),
        ("$IIMWV,,R,000.02,M,A", (0, 0)),
        ("\x02Q,229,002.74,M,00,\x0316", (1.798, -2.068)),
        ("Q,,000.02,M,00,", (0, 0)),
        ("\x02Q,+001.59,-002.74,M,00,\x033D", None),
        ("Q,+001.59,-002.74,M,00,", (1.59, -2.74)),
        ("Q,090,196.85,F,00,", (0, 1)),
        ("S  00.26 D  080 U -00.23 V -00.04 W  00.12 T  23.58 MD  110", (-0.04, 0.227)),
        ("S 05.00,S2 04.00,D 180,W 03.00", (4, 0)),
        ("$IIMWV,313,T,08.16,N,A*2B", None),
        ("$WIMWV,10,R,2.0,M,V", None),
        ("$IIMWV,338,R,13.42,N,A*2C", None),
        ("Q,229,002.74,M,04,", None),
        ("Q,999,999.99,M,00,", None),
        ("S -99.50 D -99 U -99.50", None),
        ("S  00.26 D  08", None),
    ],
)
def test_lines(line, wind):
    assert Anemometer().read(line) == (wind and pytest.approx(wind, abs=1e-3))


def winds(path, talker=""):
    lines, anemometer = path.read_text().splitlines(), Anemometer(talker)
    return lines, [wind for line in lines if (wind := anemometer.read(line))]


def test_only_the_relative_wind_of_a_real_log_is_read(public_data):
    _, read = winds(public_data / "anemometer/plaka.log")
    assert len(read) == 19
    assert read[0] == pytest.approx((-6.396, -2.584), abs=1e-3)  # 13.41 knots from 338°


def test_two_instruments_on_one_line_are_never_mixed(public_data):
    lines, first = winds(public_data / "anemometer/merrimac.log")
    counts = [len(winds(public_data / "anemometer/merrimac.log", t)[1]) for t in ("02", "24")]
    assert counts == [sum(line.startswith(f"${t}MWV") for line in lines) for t in ("02", "24")]
    assert sum(counts) == 147 and len(first) in counts
    assert np.std(first, axis=0).max() < 0.2


@given(st.text("$*,.+-\x02\x03 0129AMWVRNQSD٣"))
def test_no_text_raises(line):
    wind = Anemometer().read(line)
    assert wind is None or math.hypot(*wind) < 80
