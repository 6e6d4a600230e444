"""The default recipe: find the classes, learn, look for what is missing, and prove."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pkgutil import resolve_name

import msgspec
import numpy as np

from termlabel.arrays import Ints
from termlabel.quality.certificate import Proof, assess, draws, new_round
from termlabel.quality.checks import Check, checks
from termlabel.recipes.agenda import Agenda, Due, interleave
from termlabel.recipes.picker import Picker
from termlabel.recipes.proving import Course, set_course, stands, strays
from termlabel.recipes.recipe import Plan, Situation
from termlabel.recipes.showing import Showing
from termlabel.recipes.student import Student
from termlabel.session.events import Reason
from termlabel.session.options import Options
from termlabel.session.predictions import Outlook, Phase
from termlabel.session.state import Round, State
from termlabel.strategies import DEFAULT_STRATEGY, STRATEGIES

_QUEUE = 24
# While checks are drawn, new labels teach little, so the model behind the round retrains rarely.
_PATIENCE_WHILE_PROVING = 4
# Covering takes this many labels for each class, and then every other one while a class is unseen.
_COVER_PER_CLASS, _MOST_COVER_PER_CLASS = 2, 10

Step = tuple[Phase, list[Due]]


class Pool:
    def __init__(self, options: Options, earlier: Plan | None) -> None:
        strategy = resolve_name(STRATEGIES[options.strategy or DEFAULT_STRATEGY])
        self._options = options
        self._student = Student(options, strategy, earlier.outlook.model if earlier else 0)
        self._picker = Picker(self._student, strategy, options.seed, _QUEUE)
        self._agenda = Agenda(options.seed)
        self._showing = Showing(options, earlier)
        self._course: Course | None = None
        self._course_basis: tuple[object, ...] = ()
        self.input = self._student.trainer.input

    def plan(self, situation: Situation) -> Plan:
        state, student = situation.state, self._student
        scored = checks(state)
        proof = assess(state, scored)
        self._agenda.read(state)
        student.observe(situation)
        certified = bool(proof and proof.certificate and stands(state, proof))
        if not (certified and (student.opinion or self._showing.remembers(state.rounds[-1]))):
            checking = self._course is not None and self._course.step == "check"
            student.study(situation, patience=_PATIENCE_WHILE_PROVING if checking else 1)
        if proof and certified:
            return self._finish(state, scored, proof)
        if proof and not situation.complete and stands(state, proof):
            return self._hold(state, scored, proof.round, None)  # a resume, still loading

        course = self._set_course(state, scored, proof)
        if proof and course and course.step in ("check", "mend"):
            return self._hold(state, scored, proof.round, course)
        phase, main = self._learn(state, course, situation.complete)
        if situation.complete and not main and state.usable.any():
            return self._start_round(situation, scored, proof)
        timed = self._timed(state, scored)
        if student.opinion:
            timed += self._agenda.checks(state, _QUEUE)
        self._showing.follow(state, student)
        return self._plan(state, phase, interleave(main, timed, state, _QUEUE), course)

    def _set_course(
        self, state: State, scored: Sequence[Check], proof: Proof | None
    ) -> Course | None:
        opinion = self._student.opinion
        if opinion is None:
            return None
        mending = self._course is not None and self._course.step == "mend"
        basis = (
            opinion.number,
            opinion.edition,
            len(state.rounds),
            proof is not None and stands(state, proof),
            sum(check.verdict == "wrong" for check in scored) if proof else 0,
            self._agenda.count // (4 if mending else 16) if proof else 0,
            state.open.any(),
        )
        if basis != self._course_basis or self._course is None:
            self._course = set_course(state, opinion, scored, proof)
            self._course_basis = basis
        return self._course

    def _learn(self, state: State, course: Course | None, complete: bool) -> Step:
        """What to ask while no round stands. Nothing, once it is time to prove."""
        opinion, picker = self._student.opinion, self._picker
        if not (state.open & self._student.space.ready).any():
            return "finishing" if complete and state.usable.any() else "starting", []
        classes = len(state.classes)
        if opinion is None or course is None or len(opinion.lesson) < _COVER_PER_CLASS * classes:
            return "covering", _as(picker.covering(state), "cover")
        unseen = len(opinion.lesson.classes) < classes
        if unseen and len(opinion.lesson) < _MOST_COVER_PER_CLASS * classes:
            both = [_as(picker.covering(state), "cover"), _as(picker.torn(state, opinion), "torn")]
            turns = zip_longest(*both[:: 1 if len(opinion.lesson) % 2 else -1])
            return "covering", [due for due in chain.from_iterable(turns) if due]
        if course.step == "learn" or not complete:
            return "learning", _as(picker.torn(state, opinion), "torn")
        if self._options.threshold is not None:
            torn = np.flatnonzero(
                state.open & (opinion.predictions.margin < self._options.threshold)
            )
            if len(torn):
                return "learning", _as(picker.best(torn, opinion.scores[torn], 0), "torn")
        return "proving", []

    def _start_round(
        self, situation: Situation, scored: Sequence[Check], proof: Proof | None
    ) -> Plan:
        state, student = situation.state, self._student
        if proof and stands(state, proof):
            if not state.open.any():
                return self._finish(state, scored, proof)  # too much is skipped for any proof
            if proof.round.model == student.models or proof.round.seen == state.seen:
                return self._hold(state, scored, proof.round, None)  # nothing new to hold
        self._showing.follow(state, student)
        held = new_round(state, self._showing.predictions.guess, student.models)
        state = replace(state, rounds=(*state.rounds, held))
        proof = assess(state, scored)
        assert proof
        if proof.certificate or not proof.auto:
            # The phase is "done" only once the round is stored, and its certificate with it.
            plan = self._finish(state, scored, proof)
            return replace(
                plan, outlook=msgspec.structs.replace(plan.outlook, phase="finishing"), round=held
            )
        return replace(self._hold(state, scored, held, self._course), round=held)

    def _hold(
        self, state: State, scored: Sequence[Check], held: Round, course: Course | None
    ) -> Plan:
        self._showing.hold(state, self._student, held)
        undecided = np.flatnonzero(state.open & ~self._showing.predictions.auto)
        main = _as(self._picker.at_random(undecided), "leftover")
        if course and course.step == "mend":
            left = state.open[course.suspects]
            main += _as(course.suspects[left][:_QUEUE], "torn")
        else:
            main += _as(draws(state, held, _QUEUE), "proof")
        queue = interleave(main, self._timed(state, scored), state, _QUEUE)
        return self._plan(state, "proving" if queue else "done", queue, course, held)

    def _finish(self, state: State, scored: Sequence[Check], proof: Proof) -> Plan:
        self._showing.hold(state, self._student, proof.round)
        main = _as(self._picker.at_random(strays(state, proof.round.labels)), "leftover")
        queue = interleave(main, self._timed(state, scored), state, _QUEUE)
        return self._plan(state, "finishing" if queue else "done", queue, None, proof.round)

    def _timed(self, state: State, scored: Sequence[Check]) -> list[Due]:
        agenda = self._agenda
        return [*agenda.second_looks(state, scored, []), *agenda.skipped(state, scored)]

    def _plan(
        self,
        state: State,
        phase: Phase,
        queue: list[Due],
        course: Course | None,
        held: Round | None = None,
    ) -> Plan:
        showing, opinion = self._showing, self._student.opinion
        accuracies = opinion.held_out_accuracies if opinion else (None, None)
        outlook = Outlook(
            phase=phase,
            model=showing.model,
            threshold=showing.threshold,
            forecast=course.forecast if course else [],
            naive_accuracy=accuracies[0],
            grouped_accuracy=accuracies[1],
        )
        questions = [
            showing.predictions.question(
                due.item,
                due.reason,
                showing.model,
                held.number if held and due.reason == "proof" else 0,
            )
            for due in queue
        ]
        wants = {} if phase == "done" else self._student.wants
        space = self._student.space if self.input == "quick" else None
        return Plan(showing.predictions, outlook, questions, showing.classifier, wants, space=space)


def _as(items: Ints, reason: Reason) -> list[Due]:
    return [Due(item, reason) for item in items[:_QUEUE].tolist()]
