"""Everything about the estimators that can be set, and the file that holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from os import PathLike
from pathlib import Path

import yaml

from nosework.core.errors import NoseworkError
from nosework.core.files import replacing
from nosework.core.settings_file import load_settings

FORMAT_VERSION = 1
SMALLEST, LARGEST = 1e-6, 1e6
AGEING = ("gas_ageing", "wind_ageing")
MAY_BE_ZERO = (*AGEING, "kernel_stretch")


@dataclass(frozen=True)
class Parameters:
    """Table 1 of Gongora et al.: for 0.1 m cells, wind in m/s and gas scaled to a peak of 1."""

    sigma_gz: float = 0.1  # noise of a gas reading
    sigma_gr: float = 1.128  # gas between neighbours
    sigma_wz: float = 0.1  # noise of a wind reading
    sigma_wr: float = 0.825  # wind between neighbours
    sigma_wc: float = 0.048  # air made or lost in a block of four cells
    sigma_wo: float = 0.22  # wind into a wall
    sigma_gw: float = 0.12  # change of gas along the wind
    sigma_d: float = 1e4  # distance from the default value
    gas_ageing: float = 0.012  # a reading's variance grows by the square of this each second
    wind_ageing: float = 0.012
    kernel_width: float = 0.38  # σ₀, in metres
    kernel_confidence: float = 4.956  # σ_Ω
    kernel_stretch: float = 0.33  # γ, in seconds
    leak_radius: float = 0.1  # plume: how wide gas is where it starts, in site lengths
    streak_stretch: float = 8.0  # plume: how much longer than wide the unexplained gas lies
    viscosity: float = 0.025  # plume: that of the eddies, in site lengths times the typical wind
    mask_variance: float = 1.0  # gas with more variance than this is not shown

    @property
    def ageing_rates(self) -> tuple[float, float]:
        """Of gas and of wind: a reading's weight is 1 / (1 + rate × its age)."""
        return (self.gas_ageing / self.sigma_gz) ** 2, (self.wind_ageing / self.sigma_wz) ** 2

    @classmethod
    def of(cls, given: Mapping[str, float]) -> "Parameters":
        names = [field.name for field in fields(cls)]
        values = {}
        for name, value in given.items():
            if name not in names:
                near = get_close_matches(str(name), names, 1) or names
                raise NoseworkError(f"There is no parameter {name!r}. Try {', '.join(near)}.")
            least = 0 if name in MAY_BE_ZERO else SMALLEST
            try:
                values[name] = float(value)
                allowed = least <= values[name] <= LARGEST
            except (TypeError, ValueError):
                allowed = False
            if not allowed:
                raise NoseworkError(
                    f"{name} cannot be {value!r}. Give a number from {least:g} to {LARGEST:g}."
                )
        return cls(**values)


def read_parameters(path: str | PathLike[str]) -> dict[str, float]:
    """Read lines of `name: number`, as `nosework tune` writes them."""
    given = load_settings(Path(path), "a file of parameters")
    try:
        if not isinstance(given, dict):
            raise NoseworkError("it holds no parameters. Write lines such as `sigma_gz: 0.1`.")
        if given.pop("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise NoseworkError("a newer nosework wrote it. Upgrade to read it.")
        checked = Parameters.of(given)
    except NoseworkError as error:
        raise NoseworkError(f"{path}: {error}") from error
    return {name: getattr(checked, name) for name in given}


def write_parameters(path: Path, values: Mapping[str, float]) -> None:
    content = {"format_version": FORMAT_VERSION, **values}
    with replacing(path) as scratch:
        scratch.write_text(yaml.safe_dump(content, sort_keys=False))
