"""Whole runs: links, robots, missions and the log, in real or simulated time."""
