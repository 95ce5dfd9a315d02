"""What olfaction_msgs, the usual messages of gas sensors and anemometers, hold."""

from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore


def _types(*names: str) -> tuple[str, ...]:
    return tuple(f"olfaction_msgs/msg/{name}" for name in names)


GAS = _types("GasSensor", "gas_sensor", "GasSensorArray", "gas_sensor_array")
WIND = _types("Anemometer", "anemometer")
NOT_GAS = (100, 101, 255)  # temperature, humidity and not valid, as a technology or as a unit
SIMULATED_ANEMOMETER = "Fake_Anemo"  # GADEN's, which feels no headwind as the robot moves

# The fields in their order on the wire, for bags from before ROS 2 Iron, which carry none.
_FIELDS = {
    "GasSensor": "uint8 technology, uint8 manufacturer, uint8 mpn, float64 raw, uint8 raw_units,"
    " float64 raw_air, float64 calib_a, float64 calib_b",
    "GasSensorArray": "olfaction_msgs/GasSensor[] sensors",
    "Anemometer": "string sensor_label, float32 wind_speed, float32 wind_direction",
}


def usual_types() -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in _FIELDS.items():
        text = f"std_msgs/Header header, {fields}".replace(", ", "\n")
        store.register(get_types_from_msg(text, *_types(name)))
    return store


def measures_gas(sensor: Any) -> bool:
    return sensor.raw_units not in NOT_GAS and sensor.technology not in NOT_GAS
