"""Fuzzers for the parsers, driven by atheris."""
