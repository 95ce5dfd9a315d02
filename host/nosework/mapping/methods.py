"""The estimators by name, and what each must offer."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

from nosework.core.errors import NoseworkError

if TYPE_CHECKING:
    import numpy as np

    from nosework.core.plan import Plan
    from nosework.mapping.ledger import Evidence
    from nosework.mapping.parameters import Parameters

METHODS = {
    "gw-gmrf": "nosework.mapping.gmrf:GasWindGmrf",
    "g-gmrf": "nosework.mapping.gmrf:GasGmrf",
    "kdm-vw": "nosework.mapping.kernel_dm:KernelDm",
    "plume": "nosework.mapping.plume.estimator:Plume",
}
DEFAULT_METHOD = "plume"

Progress = Callable[[str], None]


class Estimator(Protocol):
    """Works on a plan's free cells, row by row, along the plan's axes, with gas peaking at 1."""

    tunable: tuple[str, ...]  # the parameters that shape its mean

    def __init__(self, plan: "Plan", parameters: "Parameters") -> None: ...

    def update(self, evidence: "Evidence", progress: Progress) -> dict[str, "np.ndarray"]:
        """`gas` and `gas_var`; perhaps `wind`, `wind_covariance` and other grids of a GasMap.

        `known` replaces the mask by variance. `sources` are in metres from the plan's corner.
        """


def check_method(name: str) -> None:
    if name not in METHODS:
        raise NoseworkError(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")


def estimator_for(name: str) -> type[Estimator]:
    check_method(name)
    return resolve_name(METHODS[name])
