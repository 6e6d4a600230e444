"""Fills a cache with vectors that can be told from their hashes, for tests to kill."""

import sys
from pathlib import Path

import numpy as np

from termlabel.features.cache import FeatureCache
from termlabel.media.content import content_hash

WIDTHS = (30, 20)


def hashes(numbers):
    return [content_hash(b"%d" % number) for number in numbers]


def vectors(numbers):
    return np.cos(np.outer(np.add(numbers, 1), np.arange(sum(WIDTHS)))).astype(np.float16)


if __name__ == "__main__":
    cache = FeatureCache(Path(sys.argv[1]), WIDTHS, sys.exit)
    first, last = map(int, sys.argv[2:])
    for start in range(first, last, 5):
        cache.add(hashes(range(start, start + 5)), vectors(range(start, start + 5)))
        if start == first:
            print("writing", flush=True)
