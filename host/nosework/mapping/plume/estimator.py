"""Wind first, then the leaks that it would carry to the readings, then the rest."""

from dataclasses import asdict, replace

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.plan import Plan
from nosework.mapping.energies import GAS, WIND_X
from nosework.mapping.ledger import Evidence
from nosework.mapping.methods import Progress
from nosework.mapping.parameters import Parameters
from nosework.mapping.plume.floor import Floor
from nosework.mapping.plume.kriging import Kriging, Residual
from nosework.mapping.plume.likelihood import Likelihood
from nosework.mapping.plume.patches import Patches, pool
from nosework.mapping.plume.sources import GUESSES, Sources, find_sources
from nosework.mapping.plume.transport import Carrier
from nosework.mapping.plume.wind import Wind, WindModel

MOST_WEIGHT = 3.0  # readings in one cell share their errors, so many count as this few
PRIOR_WIND_WEIGHT = 0.01
PLUME_GAIN, PLUME_DOUBT = 0.9, 0.2
# The variance is that of the kriging, of the guesses' plumes, of the level nearby, of a plume that
# runs elsewhere than thought, and of gas that nothing foretells: each times one of these.
MARGINS = np.array([1.0, 2.0, 0.05, 9.0, 0.0003])
ASTRAY = 0.5  # metres
PINNING = 10.0  # how firmly each metre of path nearby holds the plume in its place
UNKNOWN = 0.9  # the ignorance above which a cell is masked, at a mask_variance of 1
PUFF_NOISE = 0.15  # of a reading's square root
GAS_INTEREST = 0.03  # nats in a cell about which nothing is known
OTHERS_PARAMETERS = {
    **{f"sigma_{energy}": "gw-gmrf" for energy in ("gr", "wr", "wc", "wo", "gw", "d")},
    **{f"kernel_{part}": "kdm-vw" for part in ("width", "confidence", "stretch")},
}


class Plume:
    tunable: tuple[str, ...] = ("leak_radius", "streak_stretch", "viscosity", "gas_ageing")

    def __init__(self, plan: Plan, parameters: Parameters) -> None:
        for name, value in asdict(parameters).items():
            if name in OTHERS_PARAMETERS and value != getattr(Parameters, name):
                raise NoseworkError(
                    f"The method plume does not use {name}. Leave it out, or add --method "
                    f"{OTHERS_PARAMETERS[name]}."
                )
        self._parameters, self._floor = parameters, Floor(plan)
        self._wind = WindModel(self._floor, parameters.viscosity)
        self._carrier = Carrier(self._floor)
        self._kriging = Kriging(self._floor, parameters.streak_stretch)

    def update(self, evidence: Evidence, progress: Progress) -> dict[str, np.ndarray]:
        """Takes away a sensor's baseline first, so that it is the plume that peaks at 1."""
        readings = evidence.mean[evidence.weight[:, GAS] > 0, GAS]
        baseline, span = 0.0, 1.0
        if len(readings) and not evidence.default[:, GAS].any():
            low = max(float(np.quantile(readings, 0.1)), 0.0)
            if readings.max() - low > 1e-6:
                baseline, span = low, readings.max() - low
        scaled = (evidence.mean - [baseline, 0, 0]) / [span, 1, 1]
        fields = self._estimate(replace(evidence, mean=scaled), progress)
        fields["gas"] = baseline + span * fields["gas"]
        # The least of a few readings may be no baseline at all.
        fields["gas_var"] = span**2 * fields["gas_var"] + baseline**2 / 2.0 ** min(
            len(readings), 99
        )
        fields["sources"][:, 2] *= span
        return fields

    def _estimate(self, evidence: Evidence, progress: Progress) -> dict[str, np.ndarray]:
        weight = evidence.weight / (1 + evidence.weight / MOST_WEIGHT)
        progress("wind")
        wind = self._fit_wind(weight[:, WIND_X:], evidence)
        weight, fields = weight[:, GAS], {}
        if wind.speed:
            fields = {
                "wind": wind.mean * wind.speed,
                "wind_covariance": wind.covariance * wind.speed**2,
            }
        if not weight.any():
            ones = np.ones(len(weight))
            blank = {"gas": evidence.default[:, GAS], "gas_var": ones, "known": ones == 0}
            return (
                fields | blank | {"information": GAS_INTEREST * ones, "sources": np.zeros((0, 3))}
            )

        progress("sources")
        patches = pool(self._floor.centres, weight, evidence.mean[:, GAS])
        likelihood = Likelihood(self._carrier, patches, self._parameters.leak_radius)
        sources = find_sources(likelihood, patches, wind)
        progress("gas")
        fields |= self._fit_gas(weight, evidence, wind, patches, sources)
        strongest = np.argsort(-sources.rates)
        places = self._floor.centres[sources.chances.argmax(1)] / self._floor.zoom
        rates = sources.rates * (wind.speed or 1) / self._floor.zoom
        fields["sources"] = np.column_stack([places, rates])[strongest]
        if len(strongest):
            chances = sources.chances.mean(0)
            if not wind.speed:  # a draught that nobody measured may have moved the gas
                smell = (fields["gas"] - patches.background).clip(1e-9)
                chances = (chances + smell / smell.sum()) / 2
            fields["source_probability"] = chances
        return fields

    def _fit_wind(self, weight: np.ndarray, evidence: Evidence) -> Wind:
        readings, prior = evidence.mean[:, WIND_X:], evidence.default[:, WIND_X:]
        if abs(readings).max() > 1e3:
            raise np.linalg.LinAlgError("the wind is faster than sound")
        borrowed = (weight == 0) & (prior != 0)
        weight = np.where(borrowed, PRIOR_WIND_WEIGHT, weight)
        return self._wind.fit(weight, np.where(borrowed, prior, readings), GUESSES // 2)

    def _fit_gas(
        self, weight: np.ndarray, evidence: Evidence, wind: Wind, patches: Patches, sources: Sources
    ) -> dict[str, np.ndarray]:
        readings, prior, plume = evidence.mean[:, GAS], evidence.default[:, GAS], sources.mean
        offset = np.full(len(plume), 0.02)
        if prior.any():  # it stands, and the plume comes in as far as the readings call for it
            expected, trends = prior, [plume, PLUME_DOUBT * prior, offset]
        else:
            expected, trends = (
                PLUME_GAIN * plume + patches.background,
                [PLUME_DOUBT * plume, offset],
            )
        power, streaks = plume**2 + sources.variance, self._kriging.streaks(wind.mean)
        excess = readings - patches.background
        residual = Residual(
            weight, readings - expected, patches.noise, np.transpose(trends), power, excess
        )
        correction, variance = self._kriging.fit(streaks, residual)
        gas, ignorance = expected + correction, self._kriging.ignorance(streaks, weight)
        astray = np.cbrt(ignorance) * self._floor.blur(np.maximum(power, gas**2), ASTRAY)
        astray /= 1 + PINNING * self._floor.cell * self._floor.crowd(weight > 0, ASTRAY)
        doubts = variance, sources.variance, self._floor.blur(gas**2, 0.15), astray, ignorance
        about_sources = np.log1p(sources.disagreement / PUFF_NOISE**2) / 2
        return {
            "gas": gas,
            "gas_var": MARGINS @ np.array(doubts),
            "known": (ignorance < UNKNOWN * self._parameters.mask_variance)
            | (plume**2 > sources.variance + 0.01 * patches.excess.max() ** 2),
            "information": about_sources + GAS_INTEREST * ignorance,
        }
