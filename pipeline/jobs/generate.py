"""`generate`: a test set with its answers. The same seed gives the same bytes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_bytes, listed
from pipeline.jobs.made_cases import answered, required_solver
from pipeline.jobs.options import Observer, RunOptions, SolverOptions, require_count
from pipeline.jobs.solver_choice import users_code
from pipeline.problems.interface import Problem
from pipeline.store.folder import claim

# Any problem that takes sizes has these two, made from its own families.
LARGE_THEN_SMALL, SWEEP = "large-then-small", "sweep"
_SIZES = re.compile(r"([0-9]{1,9})(?:(?:-|\.\.|:|–)([0-9]{1,9}))?")
_FIXED_SIZE = ("smallest", "largest", LARGE_THEN_SMALL, SWEEP)
_USUAL_CASES = 20


@dataclass(frozen=True, kw_only=True)
class GenerateOptions:
    run: RunOptions = field(default_factory=RunOptions)
    solver: SolverOptions = field(default_factory=SolverOptions)
    seed: int = 1
    family: Sequence[str] = ()
    files: int | None = None
    cases: int | None = None
    size: str | None = None


@dataclass(frozen=True)
class GenerateSummary:
    folder: Path
    files: list[str]
    cases: int


def generate(options: GenerateOptions, observer: Observer) -> GenerateSummary:
    with required_solver(options.solver, "generate") as solver:
        problem = solver.problem
        families, sizes = _families(problem, options), _sizes(problem, options.size)
        files = len(families) if options.files is None else options.files
        cases = (problem._most_cases or _USUAL_CASES) if options.cases is None else options.cases
        require_count("--files", files)
        require_count("--cases", cases, problem._most_cases or 1_000_000)
        with claim(
            options.run.folder, "generate", [Path(problem.id)], force=options.run.force
        ) as folder:
            drafts = []
            observer.start("Generating", files, "files")
            for number in range(files):
                # With fewer files than families, each file takes several.
                plan = families[number::files] or [families[number % len(families)]]
                name = f"{number + 1:0{max(2, len(str(files)))}}-{_file_word(plan)}"
                rng = Random(f"{problem.id}/{options.seed}/{_file_word(plan)}/{number}")
                steps = range(number * cases, (number + 1) * cases)
                own_sizes = [_swept(sizes, step, files * cases) for step in steps]
                if plan == [SWEEP] == families and not sizes:
                    own_sizes = [_swept(problem.sizes, step, files * cases) for step in steps]
                text = _input(problem, plan, rng, own_sizes)
                key = answered(solver, text, name).text or b""
                for ending, content in ((".in", as_bytes(text)), (".ans", key)):
                    drafts.append((name + ending, draft := folder.draft()))
                    draft.write(content)
                observer.advance(1, 1)
            folder.check_room(drafts)
            settings = {
                key: getattr(options, key) for key in ("seed", "family", "files", "cases", "size")
            }
            folder.begin("generate", [Path(problem.id)], settings, resume=False)
            for name, draft in drafts:
                folder.put(name, draft)
            folder.finish(faults=0)
    return GenerateSummary(folder.path, [name for name, _ in drafts[::2]], files * cases)


def _input(problem: Problem, plan: Sequence[str], rng: Random, sizes: Sequence[int | None]) -> str:
    with users_code(problem):
        cases = [
            _case(problem, plan[at % len(plan)], rng, (at, len(sizes)), size)
            for at, size in enumerate(sizes)
        ]
        return problem.join(cases)


def _file_word(plan: Sequence[str]) -> str:
    return re.sub(r"[^\w-]", "_", plan[0]) if len(plan) == 1 else "mixed"


def _families(problem: Problem, options: GenerateOptions) -> list[str]:
    known = [*problem.families, *((LARGE_THEN_SMALL, SWEEP) if problem.sizes else ())]
    asked = [name.strip() for names in options.family for name in names.split(",")]
    if unknown := [name for name in asked if name not in known]:
        raise CasewiseError(
            f"{problem.id} has no family '{unknown[0]}'; it has {listed(known, 30)}"
        )
    return asked or [name for name in known if not (options.size and name in _FIXED_SIZE)] or known


def _sizes(problem: Problem, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = _SIZES.fullmatch(text.strip())
    low, high = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    least, most = problem.sizes or (1, 10**9)
    if not least <= low <= high <= most:
        raise CasewiseError(
            f"--size must be a number or a range such as 10-50, within {least:,} to {most:,}"
        )
    return low, high


def _swept(sizes: tuple[int, int] | None, step: int, steps: int) -> int | None:
    """Evenly spaced on a log axis, where `report` fits its line."""
    if sizes is None:
        return None
    low, high = max(1, sizes[0]), sizes[1]
    return round(float(low * (high / low) ** (step / max(1, steps - 1))))


def _case(
    problem: Problem, family: str, rng: Random, place: tuple[int, int], size: int | None
) -> str:
    if family not in (LARGE_THEN_SMALL, SWEEP) or problem.sizes is None:
        return str(problem.generate(family, rng, size)).rstrip("\n")
    least, most = problem.sizes
    if family == SWEEP:
        size = size or _swept(problem.sizes, *place)
    elif place[0] % 2:
        size = rng.randint(least, min(most, least + 6))
    else:
        size = size or max(least, most // rng.randint(1, 5))
    usual = "random" if "random" in problem.families else problem.families[0]
    return str(problem.generate(usual, rng, size)).rstrip("\n")
