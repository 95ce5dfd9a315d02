"""Checking a robot's wiring at the bench, and calibrating its nose and its drive."""
