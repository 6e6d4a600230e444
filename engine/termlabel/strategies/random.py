"""Random sampling: the baseline that every other strategy must beat."""

import numpy as np

from termlabel.arrays import Floats
from termlabel.strategies.strategy import Strategy


def tie(probabilities: Floats) -> Floats:
    """Every item ties, and ties fall at random."""
    return np.zeros(len(probabilities), np.float32)


RANDOM = Strategy(tie)
