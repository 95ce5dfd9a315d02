"""What the page may ask of a run."""

import json
import math
from typing import Any

_FIELDS = {
    "start": (),
    "stop": (),
    "go": ("robot", "x", "y"),
    "place": ("robot", "x", "y", "yaw"),
    "key": ("robot", "key"),
}
_KEYS = ("up", "down", "left", "right")


def parse_order(text: str) -> dict[str, Any] | None:
    """An order with just its own fields, each of the right kind, or None."""
    try:
        given = json.loads(text)
        order = {name: given[name] for name in ("do", *_FIELDS[given["do"]])}
        numbers = [order[name] for name in ("x", "y", "yaw") if name in order]
        sound = all(map(math.isfinite, numbers)) and order.get("key", "up") in _KEYS
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        return None
    return order if sound and isinstance(order.get("robot", ""), str) else None
