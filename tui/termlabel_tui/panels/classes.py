"""Each class's key, counts and own figures."""

from termlabel.standing import Standing
from termlabel_tui.legend import Legend
from termlabel_tui.panels import ink
from termlabel_tui.panels.ink import BOLD, FAINT, GOOD, HUMAN, KEY, MUTED, PLAIN, Line

_SCORED_WIDTH = 48
_BAR_WIDTH = 24


class ClassTable:
    def __init__(self, standing: Standing, legend: Legend) -> None:
        self._legend = legend
        self.human, self.auto = standing.class_counts("human"), standing.class_counts("auto")
        self._scores = standing.accuracy.by_class if standing.accuracy else {}
        self._largest = max(map(self.total, self.human), default=0)
        self._digits = max(5, len(f"{self._largest:,}") + 1)

    def total(self, class_id: int) -> int:
        return self.human[class_id] + self.auto[class_id]

    def head(self, width: int) -> Line:
        heads = "you".rjust(self._digits) + "auto".rjust(self._digits)
        heads += "   recall  precision" if width >= _SCORED_WIDTH else ""
        return [(ink.pad("Classes", 2 + self._name_room(width)), BOLD), (heads, MUTED)]

    def row(self, class_id: int, width: int) -> Line:
        line = self._named(class_id, self._name_room(width))
        line += [
            (f"{self.human[class_id]:{self._digits},}", HUMAN),
            (f"{self.auto[class_id]:{self._digits},}", GOOD),
        ]
        if width >= _SCORED_WIDTH:
            score = self._scores.get(class_id)
            for of, room in ((score and score.labeled, 9), (score and score.guessed, 11)):
                line += [
                    (f"{score.right}/{of}".rjust(room), PLAIN)
                    if score and of
                    else ("·".rjust(room), FAINT)
                ]
        if (spare := min(2 * _BAR_WIDTH, width - ink.length(line) - 2)) >= _BAR_WIDTH // 2:
            line += [
                ("  ", PLAIN),
                *ink.bar(self.total(class_id) / max(1, self._largest), spare, HUMAN),
            ]
        return line

    def lines(self, width: int, height: int) -> list[Line]:
        """Classes with keys come first, and then the largest."""
        legend = self._legend
        if not legend.classes or height < 2:
            return []
        rest = sorted(legend.ordered[len(legend.keyed) :], key=self.total, reverse=True)
        ids = [*legend.keyed, *rest]
        if len(legend.keyed) + legend.many >= height:
            return self._two_columns(ids, width, height)
        shown = ids if len(ids) < height else ids[: height - 2]
        lines = [self.head(width), *(self.row(class_id, width) for class_id in shown)]
        if more := len(ids) - len(shown):
            lines.append([(f"  and {more:,} more", MUTED)])
        return lines

    def _two_columns(self, ids: list[int], width: int, height: int) -> list[Line]:
        def cell(class_id: int) -> Line:
            total = ink.brief(self.total(class_id))
            return [*self._named(class_id, width // 2 - 3 - len(total)), (f" {total}", MUTED)]

        shown = ids[: 2 * (height - 1)]
        half = -(-len(shown) // 2)
        note = f"{len(shown)} of {len(ids):,}" if len(shown) < len(ids) else "labeled"
        lines = [ink.heading("Classes", width, note), *map(cell, shown[:half])]
        for line, class_id in zip(lines[1:], shown[half:], strict=False):
            line += [(" " * (width % 2 or 1), PLAIN), *cell(class_id)]
        return lines

    def _named(self, class_id: int, room: int) -> Line:
        key = ink.pad(self._legend.class_key(class_id), 2)
        return [(key, KEY), (ink.pad(self._legend.name(class_id), room), PLAIN)]

    def _name_room(self, width: int) -> int:
        room = width - 2 - 2 * self._digits - (20 if width >= _SCORED_WIDTH else 0)
        return (
            room if room - self._legend.longest < _BAR_WIDTH else max(8, self._legend.longest + 2)
        )
