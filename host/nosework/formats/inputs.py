"""Samples from whichever file the user has."""

from pathlib import Path

import polars as pl

from nosework.formats import limits
from nosework.model.samples import Samples


def read_samples(path: Path) -> Samples:
    limits.check_file(path)
    table = pl.read_csv(path, infer_schema=False).cast(pl.Float64)
    return Samples(**{name: table[name].to_numpy() for name in table.columns})  # type: ignore[arg-type]
