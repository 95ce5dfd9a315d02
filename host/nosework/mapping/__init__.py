"""Estimators that turn samples and a plan into a map of gas and wind."""
