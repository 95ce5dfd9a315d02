"""The host's side of the conversation with one robot. It has no I/O, sleep or clock."""

from nosework.bridge.bridge import Bridge
from nosework.bridge.channel import Command

__all__ = ["Bridge", "Command"]
