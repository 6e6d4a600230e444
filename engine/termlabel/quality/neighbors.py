"""The items nearest to one item in feature space."""

import numpy as np

from termlabel.arrays import Floats, Ints, Mask, resized
from termlabel.features.inputs import Table

_WIDTH = 96
_SAMPLE = 1000
_ROWS_AT_ONCE = 2048
# The sketches pick this many candidates for each result, and the whole vectors rank them.
_SHORTLIST = 3


class Sketches:
    """Short vectors that keep the main directions of the features, for a quick first cut."""

    def __init__(self) -> None:
        self._fitted_on = 0
        self._mean = self._scale = self._basis = self._values = np.empty(0, np.float32)
        self._have: Mask = np.empty(0, np.bool_)

    def update(self, table: Table) -> None:
        """Sketch the rows that are new. It takes about a second for 100,000."""
        ready = np.flatnonzero(table.ready)
        if len(ready) > 2 * self._fitted_on and self._fitted_on < _SAMPLE:
            self._fit(table, ready)
        if len(self._have) < len(table.rows):
            grown = np.zeros((len(table.rows), self._basis.shape[-1]), np.float32)
            grown[: len(self._have)] = self._values[: len(self._have)].reshape(-1, grown.shape[1])
            self._values, self._have = grown, resized(self._have, len(grown), False)
        new = ready[~self._have[ready]]
        for start in range(0, len(new), _ROWS_AT_ONCE):
            items = new[start : start + _ROWS_AT_ONCE]
            self._values[items] = _unit(self._standard(table, items) @ self._basis)
        self._have[new] = True

    def nearest(self, table: Table, item: int, among: Mask, count: int) -> Ints:
        """By cosine of standardized features, nearest first. Empty while `item` has none."""
        if item >= len(table.rows) or not table.ready[item]:
            return np.empty(0, np.int64)
        self.update(table)
        pool = np.flatnonzero(among & table.ready)
        pool = pool[pool != item]
        if len(pool) > (most := _SHORTLIST * count):
            rough = (self._values @ self._values[item])[pool]
            pool = pool[np.argpartition(-rough, most)[:most]]
        exact = _unit(self._standard(table, pool)) @ self._standard(table, np.array([item]))[0]
        return pool[np.argsort(-exact)[:count]]

    def _fit(self, table: Table, ready: Ints) -> None:
        rng = np.random.default_rng(0)
        sample = rng.choice(ready, min(len(ready), _SAMPLE), replace=False)
        rows = table.take(sample)
        self._mean, self._scale = rows.mean(axis=0), 1 / (rows.std(axis=0) + 1e-6)
        rows = self._standard(table, sample)
        # One step of subspace iteration is close enough to the principal directions.
        probe = rng.standard_normal((table.width, min(_WIDTH, table.width)), np.float32)
        self._basis = np.linalg.qr(rows.T @ (rows @ probe))[0]
        self._fitted_on, self._have = len(sample), np.empty(0, np.bool_)

    def _standard(self, table: Table, items: Ints) -> Floats:
        rows = table.take(items)
        rows -= self._mean
        rows *= self._scale
        return rows


def _unit(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)  # type: ignore[no-any-return]
