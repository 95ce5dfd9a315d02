"""What `import nosework` offers."""

import ast
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import nosework


def test_the_reference_is_that_of_the_docstrings():
    command = [sys.executable, "-m", "tools.generate.reference", "--check"]
    checked = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


def test_type_checkers_are_told_of_the_same_names():
    source = ast.parse(Path(nosework.__file__).read_text("utf-8"))
    imports = (node for node in ast.walk(source) if isinstance(node, ast.ImportFrom))
    told = {node.names[0].asname: node.module for node in imports if node.names[0].asname}
    assert told == {name: getattr(nosework, name).__module__ for name in nosework.__all__}


@pytest.mark.parametrize(
    "line",
    [
        "from nosework.bridge import Bridge",
        "from nosework.evolution.policy import Action",
        "from nosework.evolution.recipe import Recipe",
        "from nosework.evolution.search import evolve",
        "from nosework.formats.run_log import read_run",
        "from nosework.link.uri import open_link",
        "from nosework.planning.next_place import next_place",
        "from nosework.planning.routes import Planner",
        "from nosework.rigs.body import Chassis",
        "from nosework.world.description import Filaments, Inlet, Leak, World",
        "from nosework.world.library import load_world",
        "from nosework.world.simulation import Simulation",
    ],
)
def test_the_imports_of_the_first_manual_still_work(line):
    exec(line)


def test_a_map_plots_itself_and_shows_in_a_notebook():
    samples = nosework.Samples(x=np.linspace(20, 23, 40), y=5, gas=np.linspace(0, 1, 40))
    gas_map = nosework.estimate(samples, method="g-gmrf", cell=0.2)
    axes = gas_map.plot(samples).axes[0]
    assert axes.get_xlim() == pytest.approx((19, 24), abs=0.3)
    assert any(np.array_equal(line.get_xdata(), samples.x) for line in axes.lines)
    assert len(Image.open(BytesIO(gas_map._repr_png_())).getcolors(2**24)) > 50
