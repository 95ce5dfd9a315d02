"""What an operator can ask of a run, from the page or the keyboard."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from nosework.core.places import FURTHEST_METRES

Way = Literal["up", "down", "left", "right"]
_Number = Annotated[float, Field(gt=-FURTHEST_METRES, lt=FURTHEST_METRES, allow_inf_nan=False)]


class Switch(BaseModel, frozen=True):
    """For every robot of the run."""

    do: Literal["start", "stop"]


class _ForOne(BaseModel, frozen=True):
    robot: str = ""  # the first, unless one is named


class Go(_ForOne, frozen=True):
    do: Literal["go"] = "go"
    x: _Number
    y: _Number


class Place(_ForOne, frozen=True):
    """Says where the robot really is."""

    do: Literal["place"] = "place"
    x: _Number
    y: _Number
    yaw: _Number


class Key(_ForOne, frozen=True):
    do: Literal["key"] = "key"
    key: Way


Order = Annotated[Switch | Go | Place | Key, Field(discriminator="do")]
_ORDER: TypeAdapter[Order] = TypeAdapter(Order)


def parse_order(text: str) -> Order | None:
    """The order in some JSON, or None if it makes no sense."""
    try:
        return _ORDER.validate_json(text, strict=True)
    except ValidationError:
        return None
