"""The first stage of the default learner: a linear model on the short vectors of every item."""

import numpy as np

from termlabel.learners.layers import column_scales, energies, weighing_sample, worth_reweighing
from termlabel.learners.linear import Linear
from termlabel.learners.ridge import one_hot, ridge
from termlabel.learners.self_training import SelfTraining
from termlabel.learners.space import Space
from termlabel.learners.trainer import HeldOut, Lesson


class FirstTrainer:
    def __init__(self) -> None:
        self._version = 0
        self._weighed_on = 0

    def fit(self, lesson: Lesson, space: Space) -> tuple[Linear, HeldOut]:
        if space.version != self._version or worth_reweighing(len(lesson), self._weighed_on):
            self._weigh(lesson, space)
        vectors = space.vectors[lesson.items] * self._scales
        wanted = one_hot(lesson.targets, len(lesson.classes))
        prior = self._self_training.prior(vectors, wanted)
        rest, held_out = ridge(vectors, wanted, prior.scores(vectors), lesson.groups)
        weights = (prior.weights + rest.weights) * self._scales[:, None]
        return Linear(weights, prior.bias + rest.bias), held_out

    def _weigh(self, lesson: Lesson, space: Space) -> None:
        widths, sample = space.projection.widths, space.vectors[space.sample]
        if len(widths) > 1 or space.version != self._version:
            rows = weighing_sample(lesson, space.seed)
            vectors, energy = space.vectors[lesson.items[rows]], energies(sample, widths)
            self._scales = column_scales(vectors, lesson.targets[rows], widths, energy)
            self._self_training = SelfTraining(np.multiply(sample, self._scales))
        self._version, self._weighed_on = space.version, len(lesson)
