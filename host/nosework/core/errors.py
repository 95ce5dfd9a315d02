"""The one kind of error that users are meant to read."""


class NoseworkError(Exception):
    """A problem that the user can mend. Its text gives the place, the cause and the remedy."""
