"""Least squares on one-hot labels, which gives held-out scores in closed form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from termlabel.arrays import Floats, Ints
from termlabel.learners.linear import Linear
from termlabel.learners.trainer import HeldOut

_PENALTY = 0.4
# The length of the constant feature that stands for the bias.
_BIAS = 0.5


@dataclass(frozen=True)
class Misses:
    """For each labeled row, what was wanted less what a model that did not see it would give."""

    alone: Floats
    with_group: Floats

    def held_out(self, wanted: Floats) -> HeldOut:
        return HeldOut(wanted - self.with_group, (wanted - self.alone).argmax(axis=1))


def one_hot(targets: Ints, classes: int) -> Floats:
    """Each row sums to zero."""
    rows = np.full((len(targets), classes), -1 / classes, np.float32)
    rows[np.arange(len(targets)), targets] += 1
    return rows


def ridge(vectors: Floats, wanted: Floats, groups: Ints) -> tuple[Linear, Misses]:
    inputs = np.column_stack([vectors, np.full(len(vectors), _BIAS, np.float32)])
    count, width = inputs.shape
    if count < width:
        inverse = np.linalg.inv(inputs @ inputs.T + _PENALTY * np.eye(count, dtype=np.float32))
        dual = inverse @ wanted
        weights = inputs.T @ dual
        found = misses(dual, inverse.diagonal(), groups, lambda rows: inverse[np.ix_(rows, rows)])
    else:
        inverse = np.linalg.inv(inputs.T @ inputs + _PENALTY * np.eye(width, dtype=np.float32))
        solved = inputs @ inverse
        weights = solved.T @ wanted
        found = misses(
            wanted - inputs @ weights,
            1 - np.einsum("ij,ij->i", solved, inputs),
            groups,
            lambda rows: np.eye(len(rows)) - solved[rows] @ inputs[rows].T,
        )
    return Linear(weights[:-1], weights[-1] * _BIAS), found


def misses(dual: Floats, diagonal: Floats, groups: Ints, block: Callable[[Ints], Floats]) -> Misses:
    """From the inverse kernel matrix: its product with the targets, its diagonal, its blocks."""
    alone = dual / np.maximum(diagonal, 1e-6)[:, None]
    with_group = alone
    for rows in _shared(groups):
        if with_group is alone:
            with_group = alone.copy()
        with_group[rows] = np.linalg.solve(block(rows), dual[rows])
    return Misses(alone, with_group)


def _shared(groups: Ints) -> Iterator[Ints]:
    """The rows of each group that has more than one."""
    rows = np.flatnonzero(groups >= 0)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    _, starts, counts = np.unique(groups[rows], return_index=True, return_counts=True)
    for start, count in zip(starts[counts > 1], counts[counts > 1], strict=True):
        yield rows[start : start + count]
