"""The mapper's public face: a map that grows with its samples, or one made at once."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.gas_map import GasMap
from nosework.core.grid import rotate
from nosework.core.plan import Plan
from nosework.core.samples import Samples, common_unit
from nosework.mapping.area import Area, open_box
from nosework.mapping.ledger import Ledger
from nosework.mapping.methods import DEFAULT_METHOD, Progress, estimator_for
from nosework.mapping.parameters import Parameters
from nosework.mapping.solver.schedule import single_threaded_blas


class LiveMap:
    """Add samples as they come, and update for a current map, at a cost that the plan sets.

    `cell` is in metres: by default 0.1, or the plan's pixel if that is larger. Without `ageing`,
    old readings count as much as new ones. Where readings say nothing, the map tends to `prior`.
    `parameters` override those of `nosework.mapping.parameters.Parameters` by name, and
    `progress` is told what a long update is doing.
    """

    def __init__(
        self,
        plan: Plan,
        method: str = DEFAULT_METHOD,
        *,
        cell: float | None = None,
        height: float | None = None,
        ageing: bool = True,
        prior: GasMap | None = None,
        parameters: Mapping[str, float] | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._method, self._prior = method, prior
        self._parameters = Parameters.of(parameters or {})
        if not ageing:
            self._parameters = replace(self._parameters, gas_ageing=0, wind_ageing=0)
        self._progress = progress or (lambda doing: None)
        self._settle_on(Area(plan, cell))
        self._ledger = Ledger(self._area, self._parameters)

    def add(self, samples: Samples) -> None:
        self._ledger.add(samples)

    def set_plan(self, plan: Plan) -> None:
        """Go on with the same samples and cell on a changed plan, such as one with a door shut."""
        if plan.origin_yaw != self._area.plan.origin_yaw:
            raise NoseworkError("A live map's plan cannot turn. Start a new LiveMap for this one.")
        self._settle_on(Area(plan, self._area.plan.cell))
        self._ledger.move_to(self._area)

    def update(self) -> GasMap:
        """The map of all samples so far, with its variances."""
        counts, area = self._ledger.counts(), self._area
        unit = common_unit([self._ledger.unit, self._prior.unit if self._prior else ""])
        evidence = self._ledger.evidence(self._default)
        try:
            with single_threaded_blas(), np.errstate(over="ignore", invalid="ignore"):
                fields = self._estimator.update(evidence, self._progress)
        except np.linalg.LinAlgError as error:
            raise NoseworkError(
                f"The map's equations have no stable solution: {error}. Check that wind is in m/s, "
                "and bring any parameter that you set nearer its default."
            ) from error
        known = fields.pop("known", fields["gas_var"] <= self._parameters.mask_variance)
        sources = fields.pop("sources", None)
        if sources is not None:
            x, y = area.plan.to_map(*sources.T[1::-1] / area.plan.cell)
            sources = np.column_stack([x, y, sources[:, 2] * evidence.scale])
        fields = _in_users_terms(fields, evidence.scale, area.plan.origin_yaw)
        values: dict[str, Any] = {name: area.spread(field) for name, field in fields.items()}
        values |= counts | area.plan.placement
        return GasMap(
            method=self._method,
            free=area.plan.free.copy(),
            wall=area.plan.wall.copy(),
            known=area.spread(known) == 1,
            sources=sources,
            unit=unit,
            **values,
        )

    def _settle_on(self, area: Area) -> None:
        self._estimator = estimator_for(self._method)(area.plan, self._parameters)
        self._area, self._default = area, np.zeros((area.size, 3))
        if self._prior:
            self._default = self._prior.values_at(*area.centres)
            if np.isnan(self._default[:, 0]).all():
                raise NoseworkError(
                    "The prior map covers none of the plan. Give one of this place."
                )
            gas, u, v = np.nan_to_num(self._default).T
            self._default = np.stack([gas, *rotate(u, v, -area.plan.origin_yaw)], 1)


def estimate(
    samples: Samples,
    plan: Plan | None = None,
    method: str = DEFAULT_METHOD,
    *,
    cell: float | None = None,
    height: float | None = None,
    ageing: bool = True,
    prior: GasMap | None = None,
    parameters: Mapping[str, float] | None = None,
    progress: Progress | None = None,
) -> GasMap:
    """Map samples on a plan, or on an open box round them. The keywords are those of `LiveMap`."""
    readings = np.isfinite(samples.gas) | np.isfinite(samples.wind_u) | np.isfinite(samples.wind_v)
    if not (readings & np.isfinite(samples.x) & np.isfinite(samples.y)).any():
        raise NoseworkError("No sample has both a position and a reading, so there is no map.")
    if plan is None:
        plan = open_box(samples, cell)
        cell = plan.cell
    live = LiveMap(
        plan,
        method,
        cell=cell,
        height=height,
        ageing=ageing,
        prior=prior,
        parameters=parameters,
        progress=progress,
    )
    live.add(samples)
    return live.update()


def _in_users_terms(
    fields: dict[str, np.ndarray], scale: float, yaw: float
) -> dict[str, np.ndarray]:
    """Gas back in its own unit, and wind back in the map's frame."""
    fields["gas"] = fields["gas"].clip(0) * scale
    for name in fields.keys() & {"gas_var", "predictive_var"}:
        fields[name] = fields[name] * scale**2
    if "wind" in fields:
        along, across = fields.pop("wind").T
        fields["wind_u"], fields["wind_v"] = rotate(along, across, yaw)
        (xx, xy), (_, yy) = fields.pop("wind_covariance").transpose(1, 2, 0)
        cos, sin = np.cos(yaw), np.sin(yaw)
        fields["wind_u_var"] = cos**2 * xx - 2 * cos * sin * xy + sin**2 * yy
        fields["wind_v_var"] = sin**2 * xx + 2 * cos * sin * xy + cos**2 * yy
    return fields
