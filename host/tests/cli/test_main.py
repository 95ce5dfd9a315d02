import errno
import subprocess
import sys

import pytest

from nosework.formats import inputs


@pytest.mark.parametrize(
    ("error", "message"),
    [(OSError(errno.ENOSPC, "No space left"), "disk is full"), (MemoryError(), "out of memory")],
)
def test_a_machine_that_runs_out_is_named(cli, monkeypatch, tmp_path, error, message):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(inputs, "read_survey", fail)
    status, printed = cli("map", "survey.csv", "--out", tmp_path)
    assert (status, message in printed) == (1, True)


def test_help_loads_no_heavy_library():
    program = "import sys, nosework.cli; nosework.cli.application(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "numba", "can", "matplotlib", "polars", "pydantic"} & set(loaded)
