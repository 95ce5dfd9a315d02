"""Map gas and wind, plan surveys, simulate robots, evolve their programs and run them.

Lengths are in metres, times in seconds and angles in radians, counter-clockwise from x.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nosework.bridge.bridge import Bridge as Bridge
    from nosework.core.errors import NoseworkError as NoseworkError
    from nosework.core.gas_map import GasMap as GasMap
    from nosework.core.leaks import LeakEstimate as LeakEstimate
    from nosework.core.plan import Plan as Plan
    from nosework.core.poses import Pose as Pose
    from nosework.core.samples import Samples as Samples
    from nosework.evolution.entrants import compare as compare
    from nosework.evolution.recipe import Recipe as Recipe
    from nosework.evolution.search import evolve as evolve
    from nosework.formats.inputs import Survey as Survey
    from nosework.formats.inputs import read_survey as read_survey
    from nosework.formats.ros_map import read_plan as read_plan
    from nosework.formats.run_log import Run as Run
    from nosework.formats.run_log import read_run as read_run
    from nosework.link.uri import open_link as open_link
    from nosework.mapping.change import Change as Change
    from nosework.mapping.change import change_since as change_since
    from nosework.mapping.evaluation import Score as Score
    from nosework.mapping.evaluation import evaluate as evaluate
    from nosework.mapping.live import LiveMap as LiveMap
    from nosework.mapping.live import estimate as estimate
    from nosework.mapping.summary import summarise as summarise
    from nosework.mapping.tuning import tune as tune
    from nosework.planning.next_place import next_place as next_place
    from nosework.planning.routes import Planner as Planner
    from nosework.planning.sweep import Sweep as Sweep
    from nosework.program.library import load_program as load_program
    from nosework.program.tree import Program as Program
    from nosework.rigs.simulated import SimulatedRig as SimulatedRig
    from nosework.run.live import Attendance as Attendance
    from nosework.run.live import run_live as run_live
    from nosework.run.options import RunOptions as RunOptions
    from nosework.run.results import write_run_results as write_run_results
    from nosework.run.simulated import run_simulated as run_simulated
    from nosework.view.picture.figure import draw_map as draw_map
    from nosework.view.results import write_results as write_results
    from nosework.world.description import World as World
    from nosework.world.library import load_world as load_world
    from nosework.world.simulation import Simulation as Simulation

# Each name's module, by the reference's headings. It is imported on first use, so that the command
# line starts without NumPy or numba.
_API = {
    "Map": {
        "read_survey": "formats.inputs",
        "Survey": "formats.inputs",
        "Samples": "core.samples",
        "Plan": "core.plan",
        "read_plan": "formats.ros_map",
        "estimate": "mapping.live",
        "LiveMap": "mapping.live",
        "GasMap": "core.gas_map",
        "LeakEstimate": "core.leaks",
        "draw_map": "view.picture.figure",
        "write_results": "view.results",
        "summarise": "mapping.summary",
        "change_since": "mapping.change",
        "Change": "mapping.change",
        "evaluate": "mapping.evaluation",
        "Score": "mapping.evaluation",
        "tune": "mapping.tuning",
    },
    "Plan": {
        "Planner": "planning.routes",
        "Sweep": "planning.sweep",
        "next_place": "planning.next_place",
    },
    "Simulate": {
        "load_world": "world.library",
        "World": "world.description",
        "Simulation": "world.simulation",
        "SimulatedRig": "rigs.simulated",
    },
    "Evolve": {
        "load_program": "program.library",
        "Program": "program.tree",
        "Recipe": "evolution.recipe",
        "evolve": "evolution.search",
        "compare": "evolution.entrants",
    },
    "Run": {
        "RunOptions": "run.options",
        "Pose": "core.poses",
        "run_simulated": "run.simulated",
        "run_live": "run.live",
        "Attendance": "run.live",
        "write_run_results": "run.results",
        "read_run": "formats.run_log",
        "Run": "formats.run_log",
        "open_link": "link.uri",
        "Bridge": "bridge.bridge",
    },
    "Errors": {
        "NoseworkError": "core.errors",
    },
}
_HOMES = {name: home for topic in _API.values() for name, home in topic.items()}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'nosework' has no attribute {name!r}")
    return getattr(import_module(f"nosework.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
