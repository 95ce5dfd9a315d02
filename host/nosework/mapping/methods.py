"""The estimators by name, and what each must offer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

from nosework.core.errors import NoseworkError

if TYPE_CHECKING:
    import numpy as np

    from nosework.core.leaks import Verdict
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


@dataclass(frozen=True, eq=False)
class Finding:
    """What an estimator says of leaks. The arrays have a row for each, strongest first."""

    verdict: "Verdict"
    reason: str
    sources: "np.ndarray | None" = None  # metres from the plan's corner, and strength
    heights: "np.ndarray | None" = None
    rates: "np.ndarray | None" = None


@dataclass(frozen=True, eq=False)
class Estimate:
    """`gas` and `gas_var`; perhaps `wind`, `wind_covariance` and other grids of a GasMap.

    A grid `known` replaces the mask by variance.
    """

    grids: dict[str, "np.ndarray"]
    finding: Finding | None = None


class Estimator(Protocol):
    """Works on a plan's free cells, row by row, along the plan's axes, with gas peaking at 1."""

    parameters: frozenset[str]  # those that it uses: any other is refused
    tunable: tuple[str, ...]  # those of them that shape its mean
    seeks_source: bool  # and so needs the evidence's timeline, and room upwind of the samples

    def __init__(self, plan: "Plan", parameters: "Parameters") -> None: ...

    def update(self, evidence: "Evidence", progress: Progress) -> Estimate: ...


def check_method(name: str) -> None:
    if name not in METHODS:
        raise NoseworkError(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")


def estimator_for(name: str) -> type[Estimator]:
    check_method(name)
    return resolve_name(METHODS[name])


def check_parameters(method: str, names: Iterable[str]) -> None:
    """A parameter that nothing would use is refused, lest the user think that it had worked."""
    for name in names:
        if name not in estimator_for(method).parameters:
            owner = next(other for other in METHODS if name in estimator_for(other).parameters)
            raise NoseworkError(
                f"The method {method} does not use {name}. Leave it out, or use --method {owner}."
            )
