"""`solve` against a program that is run over the same files on the same cores."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.timing import CASEWISE, medians, report, run


def solving(inputs: Path, jobs: int, *flags: str) -> Callable[[Path], None]:
    return lambda out: run([CASEWISE, "solve", inputs, "-o", out, "-j", str(jobs), "-q", *flags])


def against_program(
    inputs: Path, baseline: Sequence[str], scratch: Path, jobs: int, rounds: int
) -> None:
    files = sorted(inputs.rglob("*.in"))
    if not files:
        sys.exit(f"{inputs} holds no *.in file")

    def solve_one(number: int, out: Path) -> None:
        with files[number].open("rb") as source, (out / str(number)).open("wb") as target:
            subprocess.run(baseline, stdin=source, stdout=target, check=True)

    def loop(out: Path) -> None:
        with ThreadPoolExecutor(jobs) as threads:
            list(threads.map(solve_one, range(len(files)), [out] * len(files)))

    ours, theirs = medians([solving(inputs, jobs), loop], scratch, rounds)
    for number, file in enumerate(files):
        answer = scratch / "0" / "answers" / file.relative_to(inputs).with_suffix(".ans")
        if answer.read_bytes() != (scratch / "1" / str(number)).read_bytes():
            sys.exit(f"{file}: casewise and the baseline give different answers")
    report(inputs.name, ours, theirs, "baseline")


def against_own_time(inputs: Path, other: Path, scratch: Path, jobs: int, rounds: int) -> None:
    ours, theirs = medians([solving(inputs, jobs), solving(other, jobs)], scratch, rounds)
    report(inputs.name, ours, theirs, other.name)


def start_up(scratch: Path, rounds: int) -> None:
    one_case = b"3 6\n######\n#X..O#\n######\n0 0\n"
    jobs = [
        lambda _: run([CASEWISE, "solve", "-"], one_case),
        lambda _: run([sys.executable, "-c", "import typer"]),
    ]
    ours, theirs = medians(jobs, scratch, 4 * rounds + 1)
    report("solve -", ours, theirs, "import typer")
