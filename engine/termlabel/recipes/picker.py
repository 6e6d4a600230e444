"""Which open items teach the most. Each order is worked out once, and used until it is spent."""

from collections.abc import Callable

import numpy as np

from termlabel.arrays import Floats, Ints, Mask
from termlabel.recipes.opinion import Opinion
from termlabel.recipes.student import Student
from termlabel.seeding import shuffled
from termlabel.session.state import State
from termlabel.strategies.cover import cover
from termlabel.strategies.strategy import Strategy, lowest

_COVER_SAMPLE = 1024
_CANDIDATES_PER_PICK = 3


class Picker:
    def __init__(self, student: Student, strategy: Strategy, seed: int, length: int) -> None:
        self._student = student
        self._strategy = strategy
        self._seed = seed
        self._length = length
        self._orders: dict[str, tuple[object, Ints]] = {}

    def covering(self, state: State) -> Ints:
        """Items that stand for the parts of the folder that have no label yet."""
        space = self._student.space

        def order() -> Ints:
            sample = self._sample(state.open & space.ready, _COVER_SAMPLE, f"cover {state.seen}")
            known = self._sample(~state.open & space.ready, 4 * _COVER_SAMPLE, "known")
            return sample[cover(space.vectors[sample], space.vectors[known], 2 * self._length)]

        return self._kept("cover", space.version, state, order)

    def torn(self, state: State, opinion: Opinion) -> Ints:
        def order() -> Ints:
            items = np.flatnonzero(state.open & opinion.judged)
            return self.best(items, opinion.scores[items], opinion.number)

        return self._kept("torn", opinion.number, state, order)

    def best(self, items: Ints, scores: Floats, turn: int) -> Ints:
        """The items to ask first, by the strategy's way of selecting among low scores."""
        rng, select = np.random.default_rng([self._seed, turn]), self._strategy.select
        if select is None:
            return items[lowest(scores, 2 * self._length, rng)]
        few = lowest(scores, _CANDIDATES_PER_PICK * self._length, rng)
        vectors, groups = self._student.space.vectors[items[few]], self._student.groups[items[few]]
        return items[few[select(scores[few], vectors, groups, 2 * self._length)]]

    def at_random(self, items: Ints) -> Ints:
        return shuffled(items, self._seed, "leftovers")

    def _sample(self, among: Mask, count: int, purpose: str) -> Ints:
        return shuffled(np.flatnonzero(among), self._seed, purpose)[:count]

    def _kept(self, name: str, stamp: object, state: State, order: Callable[[], Ints]) -> Ints:
        before, items = self._orders.get(name, (None, np.empty(0, np.int64)))
        left = items[state.open[items]]
        if before != stamp or len(left) <= len(items) // 2:
            left = order()
            self._orders[name] = (stamp, left)
        return left
