"""The expected answers that `grade` and `judge` mark against. Nobody gets a doubtful key."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pipeline.common.errors import FaultFound
from pipeline.common.words import counted, listed
from pipeline.engine.batches import Settings, Solved
from pipeline.grading.key import Key
from pipeline.grading.marking import mark
from pipeline.grading.wording import against_solver
from pipeline.intake.answers import read_answer
from pipeline.intake.discovery import InputFile
from pipeline.intake.entries import Skipped, Unreadable
from pipeline.jobs.intake import Inputs, open_input
from pipeline.jobs.options import GradingOptions, Observer
from pipeline.jobs.solving import SolvedFile, Solving, runner
from pipeline.jobs.tally import place
from pipeline.problems.interface import Likeness
from pipeline.problems.outcomes import Status
from pipeline.solvers.choice import Chooser
from pipeline.solvers.descriptions import Solver

_FAULTS_SHOWN = 20


@dataclass(frozen=True)
class KeyedTest:
    input: InputFile
    key: Key
    solver: Solver | None = None
    hash: str | None = None
    digests: Sequence[str] = ()  # of its cases
    sizes: Sequence[int | None] = ()

    @property
    def name(self) -> str:
        return self.input.name

    @property
    def is_left_out(self) -> bool:
        return self.key.text is None and not self.key.numbers


@dataclass
class AnswerKeys:
    tests: list[KeyedTest] = field(default_factory=list)
    solver_facts: dict[str, object] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)  # tests whose key no solver confirms
    left_out: list[str] = field(default_factory=list)

    @property
    def marked(self) -> list[KeyedTest]:
        return [test for test in self.tests if not test.is_left_out]


def sort_tests(
    inputs: Inputs, solver: Solver | None, options: GradingOptions
) -> tuple[list[InputFile], set[str]]:
    """The tests, and the names of those that a solver answers. The rest have only answer files."""
    chooser, opened = Chooser(solver), {}
    for test in inputs.files if not options.solver.is_none else ():
        file = open_input(test, chooser)
        opened[test.name] = file if isinstance(file, Skipped) else (file.solver, file.likeness)
    known = {
        each[0] for each in opened.values() if isinstance(each, tuple) and each[1] is Likeness.SURE
    }
    known.discard(None)
    tests, solved = [], set()
    for test in inputs.files:
        found = opened.get(test.name)
        # Other problems' grids look like ours; a look alone doesn't overrule an answer file.
        if isinstance(found, tuple) and (solver or not test.answers or found[0] in known):
            solved.add(test.name)
        elif not (test.answers or test.certain):
            inputs.skipped.append(
                found if isinstance(found, Skipped) else Skipped(test.name, "has no answer file")
            )
            continue
        tests.append(test)
    if not tests:
        raise inputs.none_found(inputs.skipped)
    return tests, solved


def answer_keys(
    inputs: Inputs, solver: Solver | None, options: GradingOptions, observer: Observer
) -> AnswerKeys:
    """Raises FaultFound where the key is in doubt, unless the options say what to do then."""
    tests, solved = sort_tests(inputs, solver, options)
    builder = _Builder(options)
    subset = replace(inputs, files=[test for test in tests if test.name in solved])
    settings = Settings(case_timeout=options.solver.case_timeout, disputes=True)
    solving = Solving(subset, solver, settings, observer)
    with runner(options.run.workers) as workers:
        keyed = {file.name: builder.from_solver(file) for file in solving.files(workers, "Solving")}
    keys = builder.keys
    keys.tests = [keyed.get(test.name) or builder.from_answer_file(test) for test in tests]
    keys.solver_facts = solving.facts()
    builder.stop_if_doubtful()
    if keys.unchecked:
        observer.notice(
            f"the key is unchecked: no solver confirms that of {listed(keys.unchecked, 3)}"
        )
    if keys.left_out:
        observer.notice(f"left out of the totals: {listed(keys.left_out, 5)}")
    if not keys.marked:
        raise FaultFound("every test case was left out, so there is nothing to grade")
    return keys


class _Builder:
    def __init__(self, options: GradingOptions) -> None:
        self.keys = AnswerKeys()
        self._options = options
        self._disagreements: list[str] = []

    def from_answer_file(self, test: InputFile) -> KeyedTest:
        text = self._answer_text(test)
        if text is None:
            if not test.answers:
                self.keys.left_out.append(
                    f"{test.name}: {test.entry.fault or 'has no answer file'}"
                )
            return KeyedTest(test, Key([]))
        self.keys.unchecked.append(test.name)
        try:
            content = test.entry.content_hash()
        except Unreadable:
            content = None  # `grade` doesn't need the input
        return KeyedTest(test, Key.from_text(text), hash=content)

    def _answer_text(self, test: InputFile) -> bytes | None:
        try:
            found = read_answer(test)
        except Unreadable as error:
            self.keys.left_out.append(f"{test.name}: {error}")
            return None
        return found[1] if found else None

    def from_solver(self, file: SolvedFile) -> KeyedTest:
        answers: list[str | None] = []
        digests: list[str] = []
        sizes: list[int | None] = []
        is_open_ended = False
        for event in file:
            if isinstance(event, Solved):
                file.answer_lines(event.outcomes.answer)
                answers += self._trusted_answers(file, event)
                digests += event.digests
                sizes += event.outcomes.size
            elif event.is_fatal:
                is_open_ended = True
                self.keys.left_out.append(f"{file.name}: {event}")
        test, solver = file.opened.test, file.opened.solver
        key = file.key(answers, is_open_ended=is_open_ended) if solver else Key([])
        if solver and (text := self._answer_text(test)) is not None:
            key = self._reconciled(test, key, text)
        elif test.answers:
            key = Key([])
        return KeyedTest(test, key, solver, file.opened.hash, digests, sizes)

    def _trusted_answers(self, file: SolvedFile, solved: Solved) -> list[str | None]:
        answers, outcomes = list(solved.outcomes.answer), solved.outcomes
        for index, status in enumerate(outcomes.status):
            if (
                fault := outcomes.message[index]
                if status != Status.OK
                else solved.disputes.get(index)
            ):
                self.keys.left_out.append(f"{place(file.name, file.cases + index + 1)}: {fault}")
                answers[index] = None
        return answers

    def _reconciled(self, test: InputFile, key: Key, text: bytes) -> Key:
        lenient = replace(
            self._options.comparison.rules(), case_sensitive=False, space_sensitive=False
        )
        differences = list(against_solver(key, mark(key, text, lenient)))
        if not differences:
            return key
        if not self._options.trust_answers:
            name = test.answers[0].name
            self._disagreements += [f"{place(name, case)}: {why}" for case, _, why in differences]
            return key
        self.keys.unchecked.append(test.name)
        theirs = replace(Key.from_text(text), words=key.words)
        if key.text is not None:
            return theirs
        bad = {index for index, part in enumerate(key.parts) if part is None}
        kept = theirs.parts[: len(key.parts) if key.is_open_ended else None]
        parts = [None if index in bad else part for index, part in enumerate(kept)]
        return replace(theirs, parts=parts, text=None, is_open_ended=key.is_open_ended)

    def stop_if_doubtful(self) -> None:
        bad = [] if self._options.skip_bad_cases else self.keys.left_out
        remedies = []
        if self._disagreements:
            remedies.append(
                "where an answer file and the solver disagree, mend the file or mark against it "
                "with --trust-answers (or with --problem none, if this is another problem)"
            )
        if bad:
            remedies.append("mend the bad cases, or leave them out with --skip-bad-cases")
        if faults := self._disagreements + bad:
            raise FaultFound(
                f"nothing was graded, as the key is in doubt in {counted(len(faults), 'place')}; "
                + "; ".join(remedies),
                details=faults[:_FAULTS_SHOWN],
            )
