"""One URI picks the link."""

from nosework.core.errors import NoseworkError
from nosework.link.address import parse
from nosework.link.base import Link
from nosework.link.serial_link import SerialLink

__all__ = ["open_link", "parse"]


def open_link(uri: str) -> Link:
    """Open a `can://` or `serial://` link, or say why that cannot be done."""
    address = parse(uri)
    if address.scheme == "serial":
        return SerialLink(address)
    if address.scheme == "can":
        from nosework.link.can_link import CanLink  # python-can is slow to import

        return CanLink(address)
    raise NoseworkError(
        f"{uri}: this needs a port. Start `nosework sim`, and use the link that it prints."
    )
