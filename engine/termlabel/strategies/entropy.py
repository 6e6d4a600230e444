"""Uncertainty sampling by the entropy of all the classes (Shannon, 1948)."""

import numpy as np

from termlabel.arrays import Floats
from termlabel.strategies.strategy import Strategy


def negative_entropy(probabilities: Floats) -> Floats:
    logs = np.log(np.maximum(probabilities, 1e-30))
    return np.einsum("ij,ij->i", probabilities, logs)  # type: ignore[no-any-return]


ENTROPY = Strategy(negative_entropy)
