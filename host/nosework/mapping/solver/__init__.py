"""Symmetric positive definite systems on the cells of a masked grid, with exact variances.

No library wheel offers the diagonal of a sparse inverse, which is why this one is ours.
"""
