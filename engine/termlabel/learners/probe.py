"""The default learner: a linear head on the reduced features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from termlabel.arrays import Floats, Ints
from termlabel.features.inputs import Input
from termlabel.learners.classifier import Tables, Wants
from termlabel.learners.linear import Linear, softmax
from termlabel.learners.plain import within
from termlabel.learners.space import Projection, Space
from termlabel.learners.trainer import Lesson, Trained
from termlabel.quality.calibration import sharpness
from termlabel.session.options import Options


@dataclass
class Probe:
    projection: Projection
    head: Linear
    classes: tuple[int, ...]
    kind: str = "probe"

    def wants(self, tables: Tables, items: Ints) -> Wants:
        lacking = items[~tables["quick"].ready[items]] if "quick" in tables else items
        return {"quick": lacking} if len(lacking) else {}

    def predict(self, tables: Tables, items: Ints) -> Floats:
        return self.head.probabilities(self.projection.of(tables["quick"], items))

    def tensors(self) -> dict[str, NDArray[Any]]:
        return {
            "classes": np.array(self.classes, np.int32),
            "mean": self.projection.mean,
            "matrix": self.projection.matrix,
            **{f"head.{name}": value for name, value in self.head.tensors().items()},
        }

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> Self:
        projection = Projection(tensors["mean"], tensors["matrix"])
        head = Linear.from_tensors(within(tensors, "head"))
        return cls(projection, head, tuple(tensors["classes"].tolist()))


class ProbeTrainer:
    input: Input = "quick"

    def __init__(self, options: Options) -> None:
        pass

    def batch(self, labels: int) -> int:
        return min(max(1, labels // 16), 100)

    def train(
        self, lesson: Lesson, space: Space, tables: Tables, offered: tuple[Input, ...]
    ) -> Trained:
        vectors = space.vectors
        inputs = np.column_stack([vectors[lesson.items], np.full(len(lesson), 0.5)])
        wanted = np.eye(len(lesson.classes))[lesson.targets] - 1 / len(lesson.classes)
        solved = np.linalg.solve(inputs.T @ inputs + 0.2 * np.eye(inputs.shape[1]), inputs.T)
        weights = solved @ wanted
        leverage = np.einsum("ij,ji->i", inputs, solved)[:, None]
        held_out = wanted - (wanted - inputs @ weights) / (1 - leverage)
        factor = sharpness(held_out, lesson.targets, 8.0)
        weights = (weights * factor).astype(np.float32)
        head = Linear(weights[:-1], weights[-1] * 0.5)
        return Trained(
            Probe(space.projection, head, lesson.classes),
            lambda items: head.probabilities(vectors[items]),
            True,
            softmax(held_out * factor),
            float(np.mean(held_out.argmax(axis=1) == lesson.targets)),
        )
