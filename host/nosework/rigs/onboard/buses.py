"""Fakes of `machine.CAN` and `machine.UART`, with the limits of the real ones."""

from array import array

from . import wires

# The Teensy's FlexCAN has a receive FIFO of six frames, and more transmit slots than this.
_FIFO_FRAMES = 6
_TX_SLOTS = 16


class Controller:
    """Follows MicroPython's docs of `machine.CAN`, for standard identifiers."""

    STATE_STOPPED, STATE_ACTIVE, STATE_WARNING, STATE_PASSIVE, STATE_BUS_OFF = 0, 1, 2, 3, 4
    MODE_NORMAL = 0
    FLAG_RTR, FLAG_EXT_ID, FLAG_UNORDERED = 1, 2, 16
    RECV_ERR_FULL, RECV_ERR_OVERRUN = 1, 2
    TX_QUEUE_LEN = _TX_SLOTS

    def __init__(self, inputs: array, on_the_bus: bool) -> None:
        self._on_the_bus = on_the_bus
        self._state = self.STATE_ACTIVE
        self._filters: list[tuple[int, int, int]] = []
        self._slot_ids = array("i", [-1] * _TX_SLOTS)
        self._slots = [bytearray(9) for _ in range(_TX_SLOTS)]  # the length comes last
        self._pending = 0
        self._fifo = array("i", [0] * _FIFO_FRAMES)  # where each frame is in the inputs
        self._first = self._count = self._errors = 0
        self._inputs = inputs
        self._views = [memoryview(bytearray(size)) for size in range(9)]
        self._bus_off_error = OSError(22)

    def set_filters(self, filters: list[tuple[int, int, int]] | None) -> None:
        self._filters = [(0, 0, 0)] if filters is None else list(filters)

    def _accepts(self, identifier: int) -> bool:
        for wanted, mask, flags in self._filters:
            if not (identifier ^ wanted) & mask and not flags:
                return True
        return False

    def send(self, identifier: int, data: bytes, flags: int = 0) -> int | None:
        if self._state == self.STATE_BUS_OFF:
            raise self._bus_off_error
        if not 0 <= identifier < 0x800 or len(data) > 8:
            raise ValueError("invalid id or data")
        ids, free = self._slot_ids, self._pending
        if free == _TX_SLOTS:
            return None
        for slot in range(free):
            if ids[slot] == identifier and not flags & self.FLAG_UNORDERED:
                return None
        ids[free] = identifier
        self._pending = free + 1
        held = self._slots[free]
        held[8] = len(data)
        for index in range(len(data)):
            held[index] = data[index]
        return free

    def recv(self, result: list | None = None) -> list | None:
        if self._first == self._count:
            return None
        inputs, at = self._inputs, self._fifo[self._first]
        self._first += 1
        size = inputs[at + 1]
        if result is None:
            result, view = [0, None, 0, 0], memoryview(bytearray(size))
        else:
            view = self._views[size]  # the real one resizes the caller's view, as Python cannot
        for index in range(size):
            view[index] = inputs[at + 2 + index]
        result[0], result[1] = inputs[at], view
        result[2], result[3] = 0, self._errors
        self._errors = 0
        return result

    def state(self) -> int:
        return self._state

    def restart(self) -> None:
        self._state = self.STATE_ACTIVE
        self._pending = 0

    def take_in(self, inputs: array) -> None:
        """Frames that the last pass left unread are lost, so the firmware must drain them."""
        self._first = self._count = 0
        if inputs[wires.CONDITIONS] & wires.BUS_OFF:
            self._state = self.STATE_BUS_OFF
        if self._state == self.STATE_BUS_OFF or not self._on_the_bus:
            return
        for number in range(inputs[wires.CAN]):
            at = wires.CAN + 1 + number * wires.FRAME_WORDS
            if not self._accepts(inputs[at]):
                continue
            if self._count == _FIFO_FRAMES:
                self._errors = self.RECV_ERR_FULL | self.RECV_ERR_OVERRUN
            else:
                self._fifo[self._count] = at
                self._count += 1

    def put_out(self, outputs: array) -> None:
        """The lowest identifier goes first. With nobody to acknowledge them, frames wait."""
        outputs[wires.CAN] = 0
        if not self._pending or self._state == self.STATE_BUS_OFF:
            return
        if self._inputs[wires.CONDITIONS] & wires.CAN_UNPLUGGED or not self._on_the_bus:
            self._state = self.STATE_PASSIVE
            return
        self._state = self.STATE_ACTIVE
        ids, pending = self._slot_ids, self._pending
        outputs[wires.CAN], self._pending = pending, 0
        for slot in range(pending):
            identifier, held, at = ids[slot], self._slots[slot], wires.CAN + 1
            for other in range(pending):
                if ids[other] < identifier or (ids[other] == identifier and other < slot):
                    at += wires.FRAME_WORDS
            outputs[at], outputs[at + 1] = identifier, held[8]
            for index in range(held[8]):
                outputs[at + 2 + index] = held[index]


class _Ring:
    def __init__(self, size: int) -> None:
        self.data, self.size = bytearray(size), size
        self.first = self.count = 0

    def put(self, byte: int) -> None:
        self.data[(self.first + self.count) % self.size] = byte
        self.count += 1

    def take(self) -> int:
        byte = self.data[self.first]
        self.first = (self.first + 1) % self.size
        self.count -= 1
        return byte


class SerialPort:
    """Follows `machine.UART`: bytes leave at the baud rate, and a full buffer drops arrivals."""

    def __init__(self, region: int, baudrate: int, rxbuf: int, txbuf: int) -> None:
        self._region, self._baudrate = region, baudrate
        self._received, self._sending = _Ring(rxbuf), _Ring(txbuf)
        self._millibits = self._elapsed_ms = 0

    def any(self) -> int:
        return self._received.count

    def txdone(self) -> bool:
        return not self._sending.count

    def readinto(self, buffer: bytearray, most: int | None = None) -> int | None:
        size = min(self._received.count, len(buffer) if most is None else most)
        for index in range(size):
            buffer[index] = self._received.take()
        return size or None

    def write(self, data: bytes, size: int | None = None) -> int:
        size = len(data) if size is None else size
        # On the i.MX RT a write waits for the one before it, and on any port for room.
        if self._sending.count or size > self._sending.size:
            raise RuntimeError("UART.write would hold up the loop")
        for index in range(size):
            self._sending.put(data[index])
        return size

    def take_in(self, inputs: array) -> None:
        self._elapsed_ms = inputs[wires.ELAPSED_MS]
        ring, first = self._received, self._region + 1
        for index in range(min(inputs[self._region], ring.size - ring.count)):
            ring.put(inputs[first + index])

    def put_out(self, outputs: array) -> None:
        if self._region != wires.SERIAL:
            self._sending.count = 0
            return
        budget = self._millibits + self._baudrate * min(self._elapsed_ms, 1000)
        self._millibits = budget % 10_000  # a byte takes ten bits
        size = min(budget // 10_000, self._sending.count, wires.SERIAL_BYTES)
        outputs[wires.SERIAL] = size
        for index in range(size):
            outputs[wires.SERIAL + 1 + index] = self._sending.take()
