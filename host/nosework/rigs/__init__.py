"""The firmware in a simulated world: on CPython, on MicroPython, or on a real board."""
