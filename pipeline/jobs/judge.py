"""`judge`: compiles, runs and grades programs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.grading.layouts import ICPC_CATEGORIES
from pipeline.grading.runs import LEFT_OVER, overall, with_left_over_state
from pipeline.grading.submissions import Submission
from pipeline.grading.verdicts import Marks, Verdict
from pipeline.intake.walking import status_of
from pipeline.jobs import judge_inputs
from pipeline.jobs.answer_key import answer_keys
from pipeline.jobs.class_list import found_submissions
from pipeline.jobs.grade import Pair
from pipeline.jobs.gradebook import Gradebook, GradeSummary
from pipeline.jobs.handed_in_programs import MAX_SOURCE_BYTES, Refusal, SourceFiles, program_of
from pipeline.jobs.intake import found_inputs
from pipeline.jobs.judge_runs import Result, Runs
from pipeline.jobs.options import GradingOptions, Observer, ProgramOptions, recorded
from pipeline.jobs.programs import open_bench
from pipeline.jobs.solver_choice import given_solver, languages_of
from pipeline.store.folder import claim, latest_run_of
from pipeline.store.journal import Journal
from pipeline.store.schemas import table_files
from pipeline.store.tables import TableWriter, writing

# The verdicts of which each folder of an ICPC package expects at least one.
_EXPECTED = {
    "wrong_answer": {Verdict.WA, Verdict.PE, Verdict.MISSING, Verdict.EXTRA},
    "time_limit_exceeded": {Verdict.TLE},
    "run_time_error": {Verdict.RTE, Verdict.MLE, Verdict.OLE},
}


@dataclass(frozen=True, kw_only=True)
class JudgeOptions:
    grading: GradingOptions = field(default_factory=GradingOptions)
    programs: ProgramOptions = field(default_factory=ProgramOptions)
    per_case: bool = False
    resume: bool = False


def judge(tests: Path, handed_in: Path, options: JudgeOptions, observer: Observer) -> GradeSummary:
    grading, paths = options.grading, [tests, handed_in]
    out = grading.run.folder or (latest_run_of("judge", paths) if options.resume else None)
    languages = languages_of(grading.solver)
    with ExitStack() as stack:
        enter = stack.enter_context
        status_of(handed_in)
        inputs = enter(found_inputs([tests], grading.run))
        folder = enter(claim(out, "judge", paths, force=grading.run.force))
        folder.check_free(table_files("executions"))
        bench = enter(open_bench(options.programs, [*paths, tests.parent, folder.path]))
        wanted = SourceFiles(languages)
        division = enter(found_submissions(handed_in, [tests], wanted, grading, MAX_SOURCE_BYTES))
        solver = enter(given_solver(grading.solver, may_be_none=True))
        keys = answer_keys(inputs, solver, grading, observer)
        tasks = enter(judge_inputs.prepared(keys.marked, per_case=options.per_case))
        gradebook = Gradebook(folder, keys, division, grading)
        folder.begin("judge", paths, recorded(options), resume=options.resume)
        journal = enter(closing(Journal(folder.work / "checkpoint-runs.jsonl")))
        runs = Runs(
            bench, tasks, journal, (options.programs, grading.comparison.rules(), languages)
        )
        results = enter(closing(runs.results(division.submissions, grading.run.workers, observer)))
        with writing(folder, "executions") as executions:
            gradebook.write(_marked(results, executions))
        journal.close()
        return gradebook.finish(inputs.skipped)


def _marked(
    results: Iterable[tuple[Submission, list[Result]]], executions: TableWriter
) -> Iterator[tuple[Submission, Sequence[Marks]]]:
    for submission, own in results:
        executions.add_rows(result.row for result in own if result.row)
        alone: dict[str, dict[int, bool]] = defaultdict(dict)
        for result in own:
            if result.task.case is not None:
                alone[result.task.file][result.task.case] = result.marks.passed
        whole = [result for result in own if result.task.case is None]
        marks = [with_left_over_state(result.marks, alone[result.task.file]) for result in whole]
        yield _noted(submission, marks), marks


def _noted(submission: Submission, marks: Sequence[Marks]) -> Submission:
    if not submission.files:
        submission = submission.noting("handed in nothing")
    if any(LEFT_OVER in (each.message or "") for file in marks for each in file.cases.values()):
        submission = submission.noting(f"some cases pass alone: {LEFT_OVER}")
    category, slash, _ = submission.name.partition("/")
    verdicts = set(map(overall, marks))
    if slash and category in ICPC_CATEGORIES:
        is_accepted = verdicts == {Verdict.AC}
        lacks_its_verdict = category in _EXPECTED and verdicts.isdisjoint(_EXPECTED[category])
        if lacks_its_verdict or is_accepted != (category == "accepted"):
            submission = submission.noting(f"doesn't belong in {category}")
    return submission


def pair(tests: Path, handed_in: Path, options: JudgeOptions) -> tuple[str, list[Pair]]:
    """The layout and each submission's program, without compiling or writing anything."""
    status_of(tests)
    languages = languages_of(options.grading.solver)
    wanted, pairs = SourceFiles(languages), []
    with found_submissions(
        handed_in, [tests], wanted, options.grading, MAX_SOURCE_BYTES
    ) as division:
        for each in division.submissions:
            found = program_of(each, languages)
            if isinstance(found, Refusal):
                pairs.append(Pair(each.id, None, None, found.message))
            else:
                pairs += [Pair(each.id, None, path, found.language.name) for path in found.files]
        return division.layout, pairs
