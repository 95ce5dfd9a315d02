"""What runs beside the firmware, in its interpreter: the fakes of `machine`, and their wiring.

This package runs on MicroPython too, so it imports nothing of the host's, and its steady paths do
not allocate.
"""
