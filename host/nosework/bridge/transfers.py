"""Loading a program, settings or a calibration onto a board, and reading them back."""

from collections.abc import Mapping

from nosework.bridge.channel import RETRY_S, Command, CommandChannel, Procedure, Refused
from nosework.core.errors import NoseworkError
from nosework.link.wire.calibration import Calibration
from nosework.link.wire.messages import RECORDS
from nosework.link.wire.settings import CALIBRATION, SETTINGS, pack_values, unpack_values
from nosework_protocol import transfer

# A Teensy's CAN controller holds six frames, and a 57,600 baud radio carries two in 5 ms.
_CHUNKS_A_BURST, _BURST_S = 2, 0.009
_TRANSFER_TRIES = 3
_WIND_WAIT_S = 2.5


class Transfers(CommandChannel):
    def load_program(self, image: bytes, settings: Mapping[str, float] | None = None) -> Command:
        """Store a compiled program on the board, and any settings with it."""
        pack_values(SETTINGS, settings or {})
        if len(image) > transfer.MAX_SIZE - transfer.OVERHEAD:
            raise NoseworkError("That program is too large for the board. Simplify it.")

        def load() -> Procedure:
            yield from self._store("program", image)
            if settings:
                yield from self._merge_settings(settings)

        return self._enqueue("take the program", load())

    def load_settings(self, settings: Mapping[str, float], keep_others: bool = True) -> Command:
        """Store settings by name. Without `keep_others`, the rest return to their defaults."""
        payload = pack_values(SETTINGS, settings)
        load = self._merge_settings(settings) if keep_others else self._store("settings", payload)
        return self._enqueue("take the settings", load)

    def load_calibration(self, calibration: Calibration) -> Command:
        """Store a calibration on the board."""
        store = self._store("calibration", calibration.to_payload())
        return self._enqueue("take the calibration", store)

    def fetch(self, record: str) -> Command:
        """Read back the "program", "settings" or "calibration", as the command's value."""
        return self._enqueue(f"send its {record}", self._fetch(RECORDS.index(record)))

    def _merge_settings(self, settings: Mapping[str, float]) -> Procedure:
        stored = yield from self._fetch(RECORDS.index("settings"))
        yield from self._store("settings", pack_values(SETTINGS, (stored or {}) | dict(settings)))

    def _store(self, name: str, payload: bytes) -> Procedure:
        record = transfer.seal(RECORDS.index(name), payload)
        for _ in range(_TRANSFER_TRIES):
            ack = yield from self._send_record(record)
            if ack["result"] != "damaged":
                break
        # The board learns of an anemometer on the host only from its first reading.
        give_up_at = self.now + _WIND_WAIT_S
        while ack["result"] == "lacks_sensor" and self.now < give_up_at:
            yield from self._pause(2 * RETRY_S)
            ack = yield from self._ask("commit")
        self._require(ack)

    def _send_record(self, record: bytes) -> Procedure:
        self._require((yield from self._ask("begin", size=len(record))))
        first, count = 0, transfer.chunks_in(len(record))
        while True:
            for index in range(first, count):
                start = index * transfer.CHUNK_SIZE
                self._send("chunk", index=index, data=record[start : start + transfer.CHUNK_SIZE])
                if index % _CHUNKS_A_BURST == _CHUNKS_A_BURST - 1:
                    yield from self._pause(_BURST_S)
            ack = yield from self._ask("commit")
            if ack["result"] != "gap":
                return ack
            first = ack["detail"]

    def _fetch(self, kind: int) -> Procedure:
        while (payload := (yield from self._fetch_once(kind))) is False:
            pass
        if payload is None or RECORDS[kind] == "program":
            return payload
        table = SETTINGS if RECORDS[kind] == "settings" else CALIBRATION
        if any(place >= len(table) for place in payload[:: transfer.ENTRY_SIZE]):
            raise Refused("its firmware is newer than this nosework. Update nosework")
        values = unpack_values(table, payload)
        return values if table is SETTINGS else Calibration.from_values(values)

    def _fetch_once(self, kind: int) -> Procedure:
        """The payload, None if the board has none, or False if stray chunks got in."""
        chunks: dict[int, bytes] = {}
        size, ask_at, asked = 1, self.now, 0
        while missing := [i for i in range(transfer.chunks_in(size)) if i not in chunks]:
            if self.now >= ask_at or missing[0] >= asked + transfer.CHUNKS_A_FETCH:
                ask_at, asked = self.now + 2 * RETRY_S, missing[0]
                self._send("fetch", record=kind, index=asked)
            yield
            chunks |= {
                got["index"]: got["data"] for name, got in self.received if name == "content"
            }
            if 0 in chunks:
                if chunks[0][1] != kind:
                    return False
                if chunks[0][0] == 0:
                    return None
                size = int.from_bytes(chunks[0][2:4], "little") + transfer.OVERHEAD
                if size > transfer.MAX_SIZE:
                    return False
        record = b"".join(chunks[index] for index in range(transfer.chunks_in(size)))[:size]
        payload = transfer.unseal(record, kind)
        return False if payload is None else payload
