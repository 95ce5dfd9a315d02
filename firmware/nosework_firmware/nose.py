"""The six gas sensors: their readings, their warm-up, and which of them can be trusted."""

from array import array

from nosework_firmware.devices import Devices
from nosework_firmware.records import Records
from nosework_protocol import codec, signals, slots

_READ_MS = 30
_CHECK_MS = 100
_LONGEST_MS = 0x1000000
LOW_RAIL = 300
HIGH_RAIL = 65200
# Doubt grows by one at each bad check, and fades by one at each good one.
_FAILED_AT = 20
_STUCK_CHECKS = 30
_QUIET_JITTER = 200
_AGREEMENT = 3000


class Nose:
    """Each sensor is judged against the other two of its nostril, which breathe the same air."""

    def __init__(self, devices: Devices, records: Records, longest_warm_up_ms: int) -> None:
        self._devices = devices
        self._records = records
        self._longest_warm_up_ms = longest_warm_up_ms
        self.counts = array("i", [0] * 6)
        self.faults = 0
        self.warm_in_ms = 1
        self._on_ms = self._read_in_ms = self._check_in_ms = 0
        self._failed = 0
        self._levels = [0] * 6
        self._previous = [0] * 6
        self._change = [0] * 6
        self._jitter = [0] * 6
        self._still = [0] * 6
        self._doubt = [0] * 6
        self.calibrate()

    def calibrate(self) -> None:
        """Give the brain the calibration, less the sensors that have failed."""
        values, brain = self._records.calibration, self._records.brain
        self.faults = self._failed * codec.FAULT_SENSOR_LEFT_A
        for side in range(2):
            working = saturated = 0
            for sensor in range(3 * side, 3 * side + 3):
                gain = 0 if self._failed >> sensor & 1 else values[codec.CAL_GAIN_LEFT_A + sensor]
                offset = values[codec.CAL_OFFSET_LEFT_A + sensor]
                signals.set_calibration(brain, sensor, offset, gain)
                if gain:
                    working += 1
                    saturated += self.counts[sensor] > HIGH_RAIL
            if working < 2:
                self.faults |= codec.FAULT_NOSTRIL
            elif saturated == working:
                self.faults |= codec.FAULT_SATURATED

    def level(self, side: int) -> int:
        return signals.nostril(self._records.brain, self.counts, side)

    def update(self, elapsed_ms: int) -> None:
        self._on_ms = min(self._on_ms + elapsed_ms, _LONGEST_MS)
        warm_up_ms = min(self._records.settings[codec.SET_WARM_UP], self._longest_warm_up_ms)
        self.warm_in_ms = max(0, warm_up_ms - self._on_ms)
        self._check_in_ms -= elapsed_ms
        self._read_in_ms -= elapsed_ms
        if self._read_in_ms <= 0:
            self._read_in_ms = _READ_MS
            self._devices.read_gas(self.counts)
            # A reading on a rail is judged at once, or a sniff could take it for the source.
            if self._check_in_ms <= 0 or self._newly_railed():
                self._check_in_ms = _CHECK_MS
                self._check()

    def _newly_railed(self) -> bool:
        for sensor in range(6):
            was = LOW_RAIL <= self._previous[sensor] <= HIGH_RAIL
            if was and not LOW_RAIL <= self.counts[sensor] <= HIGH_RAIL:
                return True
        return False

    def _check(self) -> None:
        values = self._records.calibration
        for sensor in range(6):
            counts = self.counts[sensor]
            change = counts - self._previous[sensor]
            # A smooth rise has a steady change. Noise has not.
            jitter = abs(change - self._change[sensor]) if self._on_ms > 3 * _CHECK_MS else 0
            self._jitter[sensor] += (jitter - self._jitter[sensor]) >> 4
            self._change[sensor] = change
            self._previous[sensor] = counts
            self._levels[sensor] = signals.calibrated(
                counts,
                values[codec.CAL_OFFSET_LEFT_A + sensor],
                values[codec.CAL_GAIN_LEFT_A + sensor],
            )
        if self.warm_in_ms:
            return  # A cold sensor may read anything.
        for sensor in range(6):
            if not values[codec.CAL_GAIN_LEFT_A + sensor]:
                self._doubt[sensor] = 0
            else:
                doubt = self._doubt[sensor] + self._judge(sensor)
                self._doubt[sensor] = max(0, min(_FAILED_AT, doubt))
            if self._doubt[sensor] == _FAILED_AT:
                self._failed |= 1 << sensor
            elif self._doubt[sensor] == 0:
                self._failed &= ~(1 << sensor)
        self.calibrate()

    def _judge(self, sensor: int) -> int:
        """How much doubt this check adds."""
        first = sensor - sensor % 3
        one, other = first + (sensor + 1) % 3, first + (sensor + 2) % 3
        # A neighbour that is out of use is no witness.
        gains = self._records.brain
        if not gains[slots.GAINS + one]:
            one = other
        if not gains[slots.GAINS + other]:
            other = one
        counts, level = self.counts[sensor], self._levels[sensor]
        lower = min(self._levels[one], self._levels[other])
        upper = max(self._levels[one], self._levels[other])
        if counts < LOW_RAIL or (counts > HIGH_RAIL and lower < level // 3):
            return _FAILED_AT
        if counts > HIGH_RAIL:
            return -1
        if self._change[sensor]:
            self._still[sensor] = 0
        elif self._change[one] and self._change[other]:
            self._still[sensor] = min(self._still[sensor] + 1, _STUCK_CHECKS)
        jitter = max(self._jitter[one], self._jitter[other])
        stuck = self._still[sensor] == _STUCK_CHECKS
        if stuck or self._jitter[sensor] > 4 * jitter + _QUIET_JITTER:
            return 1
        # They need agree only once the nose is calibrated. Of two, neither can be blamed.
        if one != other and self._records.calibration[codec.CAL_RISE_S]:
            slack = _AGREEMENT + 2 * jitter + abs(upper) // 3
            if upper - lower < slack and not lower - slack < level < upper + slack:
                return 1
        return -1
