"""MicroPython firmware of the nose board."""
