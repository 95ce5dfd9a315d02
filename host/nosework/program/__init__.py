"""Tracking programs: their trees, their text and their compiler."""
