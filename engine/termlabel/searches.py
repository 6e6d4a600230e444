"""Searches that the person starts: more like this, and likely mistakes."""

from termlabel.protocol import Search
from termlabel.quality.neighbors import Sketches
from termlabel.recipes.recipe import Plan, Situation
from termlabel.session.events import Question


class Searches:
    def __init__(self) -> None:
        self._sketches = Sketches()

    def answer(self, search: Search, situation: Situation, plan: Plan) -> list[Question]:
        state, table = situation.state, next(iter(situation.tables.values()))
        near = self._sketches.nearest(table, search.item, state.open, search.count)
        return [plan.predictions.question(each, "neighbor", plan.outlook.model) for each in near]
