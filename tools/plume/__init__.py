"""Generated buildings and surveys, and the scores of `plume` on them."""
