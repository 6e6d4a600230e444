"""Uncertainty sampling by the top class alone (Lewis and Gale, 1994)."""

from termlabel.arrays import Floats
from termlabel.strategies.strategy import Strategy


def confidence(probabilities: Floats) -> Floats:
    return probabilities.max(axis=1)  # type: ignore[no-any-return]


LEAST_CONFIDENCE = Strategy(confidence)
