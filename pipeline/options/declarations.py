"""Every option, in the groups that commands share. Help and signatures are made from these."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal, TypedDict

from pipeline.options.option import (
    Option,
    PathLike,
    check_count,
    check_encoding,
    check_out,
    check_seconds,
    check_tolerance,
)
from pipeline.tasks.task import Limits

_output, _problem, _own = (partial(Option, panel) for panel in ("Output", "Problem", "Options"))
_programs, _grading = partial(Option, "Programs"), partial(Option, "Grading")
_comparison = partial(Option, "Comparison")

Layout = Literal["auto", "folders", "files", "single", "moodle", "canvas", "gradescope", "icpc"]
Grouping = Literal[
    "problem", "file", "folder", "size", "reachable", "worker", "submission",
    "size-band", "reachability",
]  # fmt: skip


class ForceOption(TypedDict, total=False):
    force: Annotated[
        bool, _output("Replace another run, or a file that casewise didn't write.", default=False)
    ]


class RunOptions(ForceOption, total=False):
    out: Annotated[
        PathLike | None,
        _output("The run folder.", "DIR", short="-o", check=check_out),
    ]
    jobs: Annotated[
        int | None,
        _own("Work in parallel.", "N", shown_default="all cores", short="-j", check=check_count),
    ]


class ProblemOptions(TypedDict, total=False):
    problem: Annotated[
        PathLike | None,
        _problem("march, bloxorz, an installed problem or a Python file.", "PROBLEM", short="-p"),
    ]
    case_timeout: Annotated[
        float | None,
        _problem(
            "The solver's limit for a case.",
            "SECONDS",
            shown_default=Limits.case_timeout,
            check=check_seconds,
        ),
    ]


class EncodingOption(TypedDict, total=False):
    encoding: Annotated[
        str | None,
        _own("The code page of files that aren't Unicode.", "NAME", check=check_encoding),
    ]


class BuildOptions(EncodingOption, total=False):
    languages: Annotated[PathLike | None, _programs("A table of further languages.", "TOML")]


class TestOptions(RunOptions, ProblemOptions, BuildOptions, total=False):
    glob: Annotated[str | None, _problem("Take exactly the inputs whose names match.", "PATTERN")]
    solver: Annotated[
        PathLike | None, _problem("Your model solution: source or executable.", "PROGRAM")
    ]
    split: Annotated[str | None, _problem("How the solver's cases are framed.", "FRAMING")]


class ComparisonOptions(TypedDict, total=False):
    case_sensitive: Annotated[bool | None, _comparison("Letter case counts.")]
    exact: Annotated[bool | None, _comparison("Letter case and spacing count.")]
    float_tolerance: Annotated[
        float | None,
        _comparison(
            "Numbers may be off by this much, absolutely or relatively.",
            "ERROR",
            check=check_tolerance,
        ),
    ]


class ProgramOptions(TypedDict, total=False):
    time_limit: Annotated[
        float | None,
        _programs(
            "CPU time for each run.",
            "SECONDS",
            shown_default=Limits.time_limit,
            check=check_seconds,
        ),
    ]
    memory_limit: Annotated[
        int | None,
        _programs(
            "Peak memory for each run.", "MIB", shown_default=Limits.memory_limit, check=check_count
        ),
    ]
    no_sandbox: Annotated[
        bool, _programs("Run without bubblewrap. Only for code that you trust.", default=False)
    ]


class ResumeOption(TypedDict, total=False):
    resume: Annotated[bool, _output("Keep what an earlier run finished.", default=False)]


class SeedOption(TypedDict, total=False):
    seed: Annotated[int, _own("Another seed gives other cases.", "N", 1)]


class SolveOptions(TestOptions, ResumeOption, total=False):
    beside: Annotated[bool, _output("Write each answer next to its input.", default=False)]
    suffix: Annotated[str, _output("The ending of answer files.", "ENDING", ".ans")]
    repeat: Annotated[
        int, _own("Time each case this often, and keep the median.", "N", 1, check=check_count)
    ]
    cluster: Annotated[str | None, _own("Work on this Dask scheduler's workers.", "ADDRESS")]


class ValidateOptions(TestOptions, ComparisonOptions, total=False):
    pass


class GradeOptions(TestOptions, ComparisonOptions, total=False):
    layout: Annotated[Layout, _grading("How submissions are laid out: {}.", "LAYOUT", "auto")]
    dry_run: Annotated[bool, _grading("Print which files belong to whom, and stop.", default=False)]
    roster: Annotated[PathLike | None, _grading("A class list; the absent get 0.", "CSV")]
    score_by: Annotated[Literal["cases", "files"], _grading("What counts: {}.", "UNIT", "cases")]
    accept_pe: Annotated[bool, _grading("Accept a right answer in the wrong form.", default=False)]
    show_expected: Annotated[bool, _grading("Give the right answers in feedback.", default=False)]
    trust_answers: Annotated[
        bool, _grading("Mark against an answer file even if the solver disagrees.", default=False)
    ]
    skip_bad_cases: Annotated[
        bool, _grading("Leave invalid and disputed test cases out of the totals.", default=False)
    ]
    fail_on_wrong: Annotated[
        bool, _grading("Exit with 1 unless every submission passes every file.", default=False)
    ]


class JudgeOptions(GradeOptions, ProgramOptions, ResumeOption, total=False):
    per_case: Annotated[
        bool, _programs("Also run each case alone: its time, and left-over state.", default=False)
    ]


class ReportOptions(ForceOption, total=False):
    by: Annotated[Grouping, _own("What the summary groups by: {}.", "GROUP", "problem")]
    against: Annotated[
        PathLike | None, _own("An earlier run to compare answers and speed with.", "RUN_DIR")
    ]


class ShowOptions(ProblemOptions, EncodingOption, ForceOption, total=False):
    case: Annotated[int, _own("Which case.", "N", 1, check=partial(check_count, most=10**9))]
    svg: Annotated[PathLike | None, _output("Also write the picture to this file.", "PATH")]


class GenerateOptions(RunOptions, ProblemOptions, SeedOption, total=False):
    family: Annotated[
        Sequence[str] | None, _own("A kind of case; repeat it for more.", "NAME", None, "all")
    ]
    files: Annotated[
        int | None, _own("How many inputs.", "N", None, "one for each family", check=check_count)
    ]
    cases: Annotated[int | None, _own("How many cases in each.", "N", None, "20; 30 for March")]
    size: Annotated[
        str | int | None, _own("A size, such as 50, or a range to sweep, such as 10-100.", "SIZE")
    ]


class StressOptions(
    RunOptions,
    ProblemOptions,
    BuildOptions,
    ProgramOptions,
    ComparisonOptions,
    SeedOption,
    total=False,
):
    seconds: Annotated[float, _own("How long to search.", "SECONDS", 30.0, check=check_seconds)]
