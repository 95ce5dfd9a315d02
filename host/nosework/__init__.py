"""Map gas and wind from a robot's readings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nosework.core.errors import NoseworkError as NoseworkError
    from nosework.core.gas_map import GasMap as GasMap
    from nosework.core.plan import Plan as Plan
    from nosework.core.samples import Samples as Samples
    from nosework.formats.inputs import read_survey as read_survey
    from nosework.formats.ros_map import read_plan as read_plan
    from nosework.mapping.live import LiveMap as LiveMap
    from nosework.mapping.live import estimate as estimate

# Imported on first use, so that the command line starts without NumPy or numba.
_HOMES = {
    "GasMap": "core.gas_map",
    "LiveMap": "mapping.live",
    "NoseworkError": "core.errors",
    "Plan": "core.plan",
    "Samples": "core.samples",
    "estimate": "mapping.live",
    "read_plan": "formats.ros_map",
    "read_survey": "formats.inputs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'nosework' has no attribute {name!r}")
    return getattr(import_module(f"nosework.{_HOMES[name]}"), name)
