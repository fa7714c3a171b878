"""`judge`: compiles, runs and grades programs."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from pipeline.classroom.dry_run import DryRun, list_programs
from pipeline.classroom.gradebook import Gradebook, GradeSummary
from pipeline.classroom.programs import (
    MAX_SOURCE_BYTES,
    SourceFiles,
    find_program,
    mark_programs,
    own_solutions,
)
from pipeline.common.progress import Progress
from pipeline.common.words import counted
from pipeline.files.walking import stat_path
from pipeline.judging.inputs import prepare_inputs
from pipeline.judging.judge import Entrant, Judge, probe_tools
from pipeline.judging.lazy import LazyJudge
from pipeline.judging.package_programs import solution_source
from pipeline.judging.time_limit import time_solutions
from pipeline.options.classroom import answer_keys, marking_scheme, open_hand_ins
from pipeline.options.declarations import JudgeOptions
from pipeline.options.option import PathLike, as_path, as_paths, command
from pipeline.options.own_programs import languages_of, runner_of
from pipeline.options.resolve import open_task, recorded_options
from pipeline.packages.stages import Stage
from pipeline.store import run_log
from pipeline.store.folder import latest_run_of, open_run_folder
from pipeline.store.run import Run
from pipeline.store.schemas import table_files
from pipeline.store.tables import write_table


@command
def judge(tests: PathLike, programs: PathLike, **options: Unpack[JudgeOptions]) -> Any:
    """Compile, run and grade programs, as `casewise judge` does, and return the run.

    With `dry_run`, return each submission's source files as a frame instead.
    """
    result = run(as_paths([tests, programs]), options, Progress())
    return result.frame() if isinstance(result, DryRun) else Run(result.folder)


def run(paths: list[Path], options: JudgeOptions, progress: Progress) -> GradeSummary | DryRun:
    (tests, handed_in), resume, languages = paths, options["resume"], languages_of(options)
    out = as_path(options["out"]) or (latest_run_of("judge", paths) if resume else None)
    with ExitStack() as stack:
        enter = stack.enter_context
        stat_path(handed_in)
        stat_path(tests)
        if options["dry_run"]:  # which reads no test, and compiles no solver
            task, backend = enter(open_task({"encoding": options["encoding"]}, (), progress))
        else:
            task, backend = enter(open_task(options, [tests], progress, stage=Stage.JUDGE))
        decoder, matcher = task.tests.decoder, SourceFiles(languages)
        found = enter(open_hand_ins(options, paths, task, matcher, MAX_SOURCE_BYTES))
        rules, own = task.submission_rules, own_solutions(found.submissions, task)
        solutions = [
            (e, solution_source(e, rules, languages, decoder)) for e in task.solutions if rules
        ]
        by_name = {solution.name: source for solution, source in solutions}
        sources = [
            (
                each,
                by_name[own[each.id].name]
                if each.id in own
                else find_program(each, languages, decoder, rules),
            )
            for each in found.submissions
        ]
        if options["dry_run"]:
            return list_programs(found.layout, sources)
        folder = enter(open_run_folder(out, "judge", paths, force=options["force"]))
        folder.check_free([*table_files("executions"), run_log.NAME])
        runner = runner_of(options, hidden=(*paths, tests.parent, folder.path.absolute()))
        tools = probe_tools((source for _, source in (*sources, *solutions)), runner, backend)
        keys = answer_keys(options, task, backend, progress, for_files=False)
        inputs = enter(prepare_inputs(keys.marked, task, progress, per_case=options["per_case"]))
        gradebook = Gradebook(folder, keys, found, marking_scheme(options), task.grading)
        judge = Judge(
            tools, runner, backend, log := enter(run_log.open_run_log(folder, resume=resume))
        )
        folder.begin("judge", paths, recorded_options(options, task, backend), resume=resume)
        if task.time_rule and task.time_rule.resolution:
            timer = LazyJudge(
                judge, {each.file: each for each in inputs if not each.case}, progress
            )
            limits = time_solutions(task.time_rule, solutions, task.limits, timer, progress)
            task, judge.runs, judge.reused = replace(task, limits=limits), 0, 0
        entrants = [Entrant(*each, task.limits) for each in sources]
        with backend, write_table(folder, "executions") as executions:
            judged = judge.judge(entrants, inputs, progress)
            gradebook.write(mark_programs(judged, executions.add_rows, own))
        run_log.publish(log, folder)
        if resume:
            progress.note([f"Reused {judge.reused:,} of {counted(judge.runs, 'run')}."])
        return gradebook.finish(task.tests, options=recorded_options(options, task, backend))
