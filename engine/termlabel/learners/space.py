"""Every item's input, reduced to a short vector that is cheap to compare and to train on."""

from dataclasses import dataclass

import numpy as np

from termlabel.arrays import Floats, Ints, Mask, resized
from termlabel.features.inputs import Table
from termlabel.seeding import shuffled

_WIDTH = 384
_SAMPLE = 4096
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Projection:
    """Principal components of the standardized input. Vectors have a mean square length of 1."""

    mean: Floats
    matrix: Floats

    @classmethod
    def fit(cls, sample: Floats, parts: tuple[slice, ...]) -> "Projection":
        mean = sample.mean(axis=0)
        spread = sample.std(axis=0)
        scale = 1 / (spread + 0.05 * spread.mean() + 1e-12)
        standard = (sample - mean) * scale
        width = min(_WIDTH, *standard.shape)
        basis = standard[:width].T
        for _ in range(2):
            basis = np.linalg.qr(standard.T @ (standard @ basis))[0]
        reduced = standard @ basis
        variances, turn = np.linalg.eigh(reduced.T @ reduced / len(sample))
        matrix = scale[:, None] * (basis @ turn[:, ::-1]) / np.sqrt(variances.sum() + 1e-12)
        return cls(mean, matrix.astype(np.float32))

    def __call__(self, inputs: Floats) -> Floats:
        return (inputs - self.mean) @ self.matrix

    def of(self, table: Table, items: Ints) -> Floats:
        result = np.empty((len(items), self.matrix.shape[1]), np.float32)
        for start in range(0, len(items), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            result[rows] = self(table.take(items[rows]))
        return result


class Space:
    """Follows a table as it fills. The projection is fitted anew each time the count doubles."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.version = 0  # counts the projections
        self.projection = Projection(np.zeros(0, np.float32), np.zeros((0, 0), np.float32))
        self.vectors: Floats = np.zeros((0, 0), np.float32)  # by item, and maybe longer
        self.ready: Mask = np.zeros(0, np.bool_)
        self._fitted_on = 0

    def update(self, table: Table, ready: Mask) -> None:
        count = int(np.count_nonzero(ready))
        had = resized(self.ready, len(ready), False)
        if count >= max(2 * self._fitted_on, 1) and self._fitted_on < 8 * _SAMPLE:
            sample = shuffled(np.flatnonzero(ready), self.seed, "space")[:_SAMPLE]
            self.projection = Projection.fit(table.take(sample), table.parts)
            self.vectors = np.zeros((len(ready), self.projection.matrix.shape[1]), np.float32)
            self.version += 1
            self._fitted_on = count
            had[:] = False
        if len(self.vectors) < len(ready):
            grown = np.zeros((len(ready) * 5 // 4, self.vectors.shape[1]), np.float32)
            grown[: len(self.vectors)] = self.vectors
            self.vectors = grown
        new = np.flatnonzero(ready & ~had)
        for start in range(0, len(new), _ROWS_AT_ONCE):
            items = new[start : start + _ROWS_AT_ONCE]
            self.vectors[items] = self.projection(table.take(items))
        self.ready = ready
