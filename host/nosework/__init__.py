"""Map gas and wind from a robot's readings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nosework.mapping.live import LiveMap as LiveMap
    from nosework.mapping.live import estimate as estimate
    from nosework.model.errors import NoseworkError as NoseworkError
    from nosework.model.gas_map import GasMap as GasMap
    from nosework.model.plan import Plan as Plan
    from nosework.model.samples import Samples as Samples

# Imported on first use, so that the command line starts without NumPy or numba.
_HOMES = {
    "GasMap": "model.gas_map",
    "LiveMap": "mapping.live",
    "NoseworkError": "model.errors",
    "Plan": "model.plan",
    "Samples": "model.samples",
    "estimate": "mapping.live",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'nosework' has no attribute {name!r}")
    return getattr(import_module(f"nosework.{_HOMES[name]}"), name)
