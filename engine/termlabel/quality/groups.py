"""Near-identical items, found by comparing within small buckets and never over all pairs."""

from collections.abc import Iterator

import numpy as np

from termlabel.arrays import Floats, Ints
from termlabel.session.events import NONE

_BUCKET = 512
_TREES = 3
_WIDTH = 96
# Squared distances, where two unrelated items lie 2 apart.
_NEAR = (0.25, 0.1, 0.03, 0.003)
# A larger cluster is a scene or a kind of thing, not an event, and is cut at the next distance.
_LARGEST = 120


def near_duplicates(vectors: Floats, items: Ints, seed: int) -> Ints:
    """For each of `items`, one member of its group, or NONE. Vectors are those of a `Space`."""
    rng = np.random.default_rng(seed)
    points = _shortened(vectors, items, rng)
    trees = _TREES if len(items) > _BUCKET else 1
    found = [_links(points, bucket) for _ in range(trees) for bucket in _buckets(points, rng)]
    left, right, distances = map(np.concatenate, zip(*found, strict=True))
    groups = np.full(len(items), NONE, np.int32)
    for near in _NEAR:
        kept = (distances < near) & (groups[left] == NONE)
        roots = _components(len(items), left[kept], right[kept])
        sizes = np.bincount(roots, minlength=len(items))[roots]
        settled = (sizes > 1) & (sizes <= _LARGEST)
        groups[settled] = items[roots[settled]]
    return groups


def _shortened(vectors: Floats, items: Ints, rng: np.random.Generator) -> Floats:
    """A random projection, which keeps distances about as they are."""
    width = vectors.shape[1]
    if width <= _WIDTH:
        return vectors[items]
    turn = np.linalg.qr(rng.normal(size=(width, _WIDTH)))[0] * np.sqrt(width / _WIDTH)
    short: Floats = vectors @ turn.astype(np.float32)
    return short[items]


def _buckets(points: Floats, rng: np.random.Generator) -> Iterator[Ints]:
    """The leaves of a random projection tree."""
    pending = [np.arange(len(points))]
    while pending:
        members = pending.pop()
        if len(members) <= _BUCKET:
            yield members
        else:
            one, other = points[rng.choice(members, 2, replace=False)]
            half = len(members) // 2
            order = members[np.argpartition(points[members] @ (one - other), half)]
            pending += [order[:half], order[half:]]


def _links(points: Floats, members: Ints) -> tuple[Ints, Ints, Floats]:
    """Each member's few nearest others in its bucket."""
    own = points[members]
    lengths = np.einsum("ij,ij->i", own, own)
    distances = lengths[:, None] + lengths - 2 * own @ own.T
    np.fill_diagonal(distances, np.inf)
    rows = np.arange(len(members))
    others, apart = [], []
    for _ in range(3):
        nearest = distances.argmin(axis=1) if len(members) else rows
        others.append(members[nearest])
        apart.append(distances[rows, nearest])
        distances[rows, nearest] = np.inf
    return np.tile(members, 3), np.concatenate(others), np.concatenate(apart)


def _components(count: int, left: Ints, right: Ints) -> Ints:
    """The lowest index in each one's connected component."""
    roots = np.arange(count)
    while (differ := roots[left] != roots[right]).any():
        one, other = roots[left[differ]], roots[right[differ]]
        np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
        while ((higher := roots[roots]) != roots).any():
            roots = higher
    return roots
