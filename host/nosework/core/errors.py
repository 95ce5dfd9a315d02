"""The one kind of error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class NoseworkError(Exception):
    """A problem that the user can mend. Its text gives the place, the cause and the remedy."""


def did_you_mean(wrong: str, names: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest that is known, or else all of them."""
    names = list(names)
    nearest = get_close_matches(wrong, names, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"There are: {', '.join(names)}."
