"""Scores tracking programs in simulated worlds, and breeds better ones."""
