"""Timings and scores, as docs/figures.md gives them."""
