"""The job that finds a file's cases, or says why it stays one unit."""

import gc
from collections import Counter
from dataclasses import dataclass

from pipeline.cases.labels import label_of, split_at_labels
from pipeline.cases.layout import Layout
from pipeline.cases.split import Cases
from pipeline.checking.key import AnswerKey
from pipeline.common.errors import cause_of
from pipeline.common.words import as_bytes
from pipeline.engine.heartbeat import Heartbeat
from pipeline.engine.jobs import Job
from pipeline.programs.execution import Ending
from pipeline.programs.launching import LauncherFailed
from pipeline.programs.tools import ToolError
from pipeline.programs.watching import CannotWatch
from pipeline.splitting.divisions import Division, spelling_of
from pipeline.splitting.probe import GaveUp, Probe
from pipeline.splitting.strategies import find_divisions
from pipeline.tasks.program import ProgramSolver

_LIGHT_SECONDS = 1.5  # of a file that can afford a whole run for each division tried
_ALWAYS_ALONE, _MOST_ALONE, _ALONE_SECONDS = 200, 50_000, 30


@dataclass(frozen=True)
class Found:
    """Cases that passed a first trial. Running each alone confirms them, unless there is a key."""

    layout: Layout
    cases: Cases
    output: bytes  # of the whole file
    spelling: str | None
    key: AnswerKey | None = None  # of cases that were too many for that, and confirmed in reverse


@dataclass(frozen=True)
class FindCasesJob(Job[Found | str]):
    solver: ProgramSolver
    text: bytes

    @property
    def size(self) -> int:
        return len(self.text)

    def run(self, heartbeat: Heartbeat) -> Found | str:
        gc.disable()  # or it would scan a million lines again and again
        try:
            return _find(Probe(self.solver, self.text))
        except (GaveUp, CannotWatch, ToolError, LauncherFailed, OSError) as error:
            return cause_of(error)
        finally:
            gc.enable()


def _find(probe: Probe) -> Found:
    if probe.labels == 1 or len(probe.lines) < 2:
        raise GaveUp("it holds one case")
    tried: list[tuple[Layout, list[int]]] = []
    is_dependent = False
    for division in find_divisions(probe):
        layout, cases = division.layout, division.cases
        if probe.labels not in (None, len(cases)) or (layout, division.first_lines) in tried:
            continue
        tried.append((layout, division.first_lines))
        first = probe.run(layout, cases[:1])
        if not probe.opens_like_the_file(first):
            continue
        start_up = (first.wall_ns or 0) / 1e9 - probe.cpu_seconds / len(cases)
        are_many = len(cases) > _ALWAYS_ALONE and start_up * len(cases) > _ALONE_SECONDS
        key = (
            _divide_output(probe.output, len(cases))
            if are_many or len(cases) > _MOST_ALONE
            else None
        )
        if key is None and len(cases) > _MOST_ALONE:
            raise GaveUp(
                "it has too many cases to run each alone, and their answers can't be told apart"
            )
        if _passes_rearranged(probe, division, key):
            found = Cases.of(map(as_bytes, cases), division.first_lines)
            return Found(
                layout,
                found,
                probe.output,
                division.spelling or spelling_of(probe.lines, division),
                key,
            )
        is_dependent = True
    if is_dependent:
        raise GaveUp(
            "its cases give other answers when rearranged, so they may depend on each other"
        )
    if probe.stops_by_itself or len(probe.prints) > 1:
        raise GaveUp("no part of it gives its own answer alone")
    raise GaveUp("the solver reads everything before it prints")


def _passes_rearranged(probe: Probe, division: Division, key: AnswerKey | None) -> bool:
    layout, cases = division.layout, division.cases
    if key is not None:
        run = probe.run(layout, cases[::-1])
        other = _divide_output(run.output, len(cases)) if run.ending is Ending.OK else None
        return other is not None and _answers(other)[::-1] == _answers(key)
    if probe.cpu_seconds < _LIGHT_SECONDS or len(cases) <= 4:
        # Case numbers change places too, so only the tokens' counts are compared here.
        run = probe.run(layout, cases[::-1])
        return run.ending is Ending.OK and Counter(run.output.split()) == Counter(probe.tokens)
    swapped = probe.run(layout, cases[1::-1])
    return swapped.ending is Ending.OK and set(swapped.output.split()) <= set(probe.tokens)


def _answers(key: AnswerKey) -> list[bytes]:
    return [(part or b"").strip() for part in key.parts]


def _divide_output(output: bytes, count: int) -> AnswerKey | None:
    """Divide an output by its labels, or into equal numbers of lines."""
    if label := label_of(output):
        parts = split_at_labels(output, label)
        return AnswerKey(parts, label, output) if parts and len(parts) == count else None
    lines = output.splitlines(keepends=True)
    each, rest = divmod(len(lines), count)
    if rest or not each:
        return None
    return AnswerKey(
        [b"".join(lines[at : at + each]) for at in range(0, len(lines), each)], None, output
    )
