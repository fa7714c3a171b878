"""`solve` against a program that is run over the same files on the same cores."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.timing import CASEWISE, medians, report, run


def solving(
    inputs: Path, jobs: int, *flags: str, command: str = CASEWISE
) -> Callable[[Path], None]:
    return lambda out: run([command, "solve", inputs, "-o", out, "-j", str(jobs), "-q", *flags])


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
    _report_parents_share(inputs, scratch, jobs)


def _report_parents_share(inputs: Path, scratch: Path, jobs: int) -> None:
    """The CPU time that more cores can't divide, from one more run. It reads /proc."""
    if sys.platform != "linux":
        return
    out = scratch / "share"
    with subprocess.Popen([CASEWISE, "solve", inputs, "-o", out, "-j", str(jobs), "-q"]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    shutil.rmtree(out)
    own, workers = sum(map(int, fields[11:13])), sum(map(int, fields[13:15]))
    seconds = own / os.sysconf("SC_CLK_TCK")
    print(f"{'':22} the parent took {seconds:.2f} s, {own / (own + workers):.0%} of the CPU time")


def against_release(commit: str, scratch: Path, jobs: int, rounds: int) -> None:
    """50,000 files of one case, against an earlier commit, which is installed under build/."""
    home, inputs = Path("build", commit), scratch / "one-case-files"
    if not (home / "bin" / "casewise").exists():
        run([sys.executable, "-m", "venv", home])
        run([home / "bin" / "pip", "install", f"git+{Path.cwd().as_uri()}@{commit}"])
    inputs.mkdir()
    for number in range(50_000):
        (inputs / f"{number}.in").write_text(f"1\n2 2 1\n1 1\n1 1\n0 0 1 {number % 2}\n")
    earlier = solving(inputs, jobs, command=str(home / "bin" / "casewise"))
    ours, theirs = medians([solving(inputs, jobs), earlier], scratch, rounds)
    run(["diff", "-r", scratch / "0" / "answers", scratch / "1" / "answers"])
    report(inputs.name, ours, theirs, commit)
    _report_parents_share(inputs, scratch, jobs)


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
