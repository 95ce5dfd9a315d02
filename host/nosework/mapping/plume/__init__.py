"""The `plume` estimator: air with momentum, gas with a source, and kriging for the rest."""
