"""What one robot's sensors and drive really do, as `nosework calibrate` measures it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_type_hints

from pydantic import ConfigDict, create_model

from nosework.core.errors import NoseworkError
from nosework.core.files import replacing
from nosework.core.settings_file import read_settings
from nosework.link.wire.faults import SENSORS
from nosework.link.wire.settings import CALIBRATION, pack_values

_FORMAT, _VERSION = "nosework-calibration", 1
_DEFAULT = {setting.name: setting.default for setting in CALIBRATION}


@dataclass(frozen=True)
class Calibration:
    """A sensor's level is (counts - offset) * gain. `settings.CALIBRATION` gives each unit.

    Sensors are in the order of `faults.SENSORS`: the left nostril's three, then the right's.
    """

    offsets: tuple[float, ...] = (_DEFAULT["offset_left_a"],) * 6
    gains: tuple[float, ...] = (_DEFAULT["gain_left_a"],) * 6
    threshold: float = _DEFAULT["threshold"]
    top_speed: float = _DEFAULT["top_speed"]
    track_width: float = _DEFAULT["track_width"]
    gyro_bias: float = _DEFAULT["gyro_bias"]
    gyro_sign: float = _DEFAULT["gyro_sign"]
    metres_per_tick: float = _DEFAULT["metres_per_tick"]
    rise_s: float = _DEFAULT["rise_s"]
    decay_s: float = _DEFAULT["decay_s"]
    noise: float = _DEFAULT["noise"]
    purge_s: float = _DEFAULT["purge_s"]

    def __post_init__(self) -> None:
        for name in ("offsets", "gains"):
            object.__setattr__(self, name, tuple(map(float, getattr(self, name))))
            if len(getattr(self, name)) != len(SENSORS):
                raise NoseworkError(f"{name} must hold six numbers, one for each sensor.")
        if abs(self.gyro_sign) != 1:
            raise NoseworkError("gyro_sign must be 1 or -1.")
        self.to_payload()

    def to_payload(self) -> bytes:
        values = asdict(self)
        for prefix in ("offset", "gain"):
            names = (f"{prefix}_{sensor}" for sensor in SENSORS)
            values.update(zip(names, values.pop(prefix + "s"), strict=True))
        return pack_values(CALIBRATION, values)

    @classmethod
    def from_values(cls, stored: Mapping[str, float]) -> Calibration:
        values: dict[str, Any] = _DEFAULT | dict(stored)
        for prefix in ("offset", "gain"):
            values[prefix + "s"] = tuple(values.pop(f"{prefix}_{sensor}") for sensor in SENSORS)
        return cls(**values)

    @classmethod
    def read(cls, path: str | Path) -> Calibration:
        hints = get_type_hints(cls)
        entries: dict[str, Any] = {"format": Literal[_FORMAT], "version": Literal[_VERSION]}
        entries |= {field.name: (hints[field.name], field.default) for field in fields(cls)}
        model = create_model("File", __config__=ConfigDict(extra="forbid"), **entries)
        stored = read_settings(Path(path), model, "a calibration", "JSON")
        try:
            return cls(**stored.model_dump(exclude={"format", "version"}))
        except NoseworkError as error:
            remedy = "Mend it, or make a new one with `nosework calibrate`."
            raise NoseworkError(f"{path}: not a usable calibration: {error} {remedy}") from None

    def write(self, path: str | Path) -> None:
        stored = {"format": _FORMAT, "version": _VERSION} | asdict(self)
        with replacing(Path(path)) as scratch:
            scratch.write_text(json.dumps(stored, indent=2) + "\n")
