"""Random numbers that depend only on a key and a count, so on no order of evaluation."""

from statistics import NormalDist

import numpy as np

_QUANTILES = np.array([NormalDist().inv_cdf((rank + 0.5) / 1024) for rank in range(1024)])
_NORMAL = _QUANTILES / _QUANTILES.std()


def draw(key: int, count: int) -> int:
    """Sixty random bits, from the SplitMix64 generator."""
    bits = np.uint64(key) + np.uint64(count) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(4))  # type: ignore[return-value]


def normal(bits: int, which: int) -> float:
    """One of the six independent standard normal values in a draw."""
    return _NORMAL[(bits >> (10 * which)) & 1023]
