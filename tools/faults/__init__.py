"""Faults planted in a copy of the code, to show that the tests can fail."""
