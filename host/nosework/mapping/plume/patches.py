"""Readings pooled into a few patches (eq. 8): small in a plume, and large in clean air."""

from dataclasses import dataclass

import numpy as np

from nosework.core.jit import kernel

CLEAN_AIR = 0.2  # how much clean air is worth dividing, beside the strongest gas


@dataclass(frozen=True, eq=False)
class Patches:
    member: np.ndarray  # the patch of each reading
    share: np.ndarray  # its weight there
    count: np.ndarray  # of readings in each patch

    @classmethod
    def of(cls, labels: np.ndarray, weight: np.ndarray) -> "Patches":
        member = np.unique(labels, return_inverse=True)[1]
        return cls(member, weight / np.bincount(member, weight)[member], np.bincount(member))

    def mean(self, values: np.ndarray) -> np.ndarray:
        if np.iscomplexobj(values):
            return self.mean(values.real) + 1j * self.mean(values.imag)
        return np.bincount(self.member, self.share * values)

    def variance(self, values: np.ndarray) -> np.ndarray:
        return self.mean(abs(values - self.mean(values)[self.member]) ** 2)


def pool(
    points: np.ndarray,
    group: np.ndarray,
    gas: np.ndarray,
    weight: np.ndarray,
    most: int,
    smallest: float,
) -> Patches:
    """Halve patches of `points[reading, axis]` until there are `most`. None spans two groups."""
    member = np.unique(group, return_inverse=True)[1]
    order = np.argsort(member, kind="stable")
    ends = np.append(0, np.bincount(member).cumsum())
    interest = np.sqrt(gas.clip(0) / max(gas.max(), 1e-30)) + CLEAN_AIR
    _halve(
        np.ascontiguousarray(points),
        interest,
        order,
        ends,
        max(most, len(ends) - 1),
        smallest,
        member,
    )
    return Patches.of(member, weight)


@kernel
def _halve(
    points: np.ndarray,
    interest: np.ndarray,
    order: np.ndarray,
    ends: np.ndarray,
    most: int,
    smallest: float,
    member: np.ndarray,
) -> None:
    """Each patch is a range of `order`. The next to be halved is the largest for the gas in it."""
    first, last, axes = np.zeros(most, np.int64), np.zeros(most, np.int64), np.zeros(most, np.int64)
    urgency, middle = np.full(most, -1.0), np.zeros(most)
    count = len(ends) - 1
    for patch in range(count):
        first[patch], last[patch] = ends[patch], ends[patch + 1]
    while count < most:
        best = 0
        for patch in range(count):
            if urgency[patch] < 0:
                widest, strongest = 0.0, 0.0
                for axis in range(points.shape[1]):
                    low, high = np.inf, -np.inf
                    for i in order[first[patch] : last[patch]]:
                        low, high = min(low, points[i, axis]), max(high, points[i, axis])
                        strongest = max(strongest, interest[i])
                    if high - low > widest:
                        widest, axes[patch], middle[patch] = high - low, axis, (low + high) / 2
                urgency[patch] = widest * strongest if widest > smallest else 0.0
            if urgency[patch] > urgency[best]:
                best = patch
        if urgency[best] == 0:
            break
        cut = first[best]
        for at in range(first[best], last[best]):
            if points[order[at], axes[best]] < middle[best]:
                order[at], order[cut] = order[cut], order[at]
                cut += 1
            else:
                member[order[at]] = count
        first[count], last[count], last[best], urgency[best] = cut, last[best], cut, -1.0
        count += 1
