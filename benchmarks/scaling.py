"""Time and memory as a workload grows. It reads /proc, so it needs Linux."""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.timing import CASEWISE


def watched(arguments: Sequence[str | Path]) -> tuple[float, float]:
    """Seconds, and the highest resident MiB of the command or any one of its workers."""
    started = time.perf_counter()
    process = subprocess.Popen([CASEWISE, *arguments, "-q"])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, process.args)
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def grown(inputs: Path, larger: Path, times: int) -> None:
    """The same cases `times` over: as more files, or as one longer file if it is a single one."""
    files = sorted(inputs.glob("*.in"))
    larger.mkdir(parents=True)
    if len(files) > 1:
        for copy in range(times):
            for file in files:
                shutil.copy(file, larger / f"{copy}-{file.name}")
        return
    with (larger / files[0].name).open("wb") as target:
        for copy in range(times):
            target.seek(-len(b"0 0\n") if copy else 0, os.SEEK_CUR)
            with files[0].open("rb") as source:
                shutil.copyfileobj(source, target)


def measure(inputs: Path, scratch: Path, jobs: int, rounds: int) -> tuple[float, float]:
    runs = []
    for _ in range(rounds):
        with suppress(FileNotFoundError):
            shutil.rmtree(scratch / "run")
        os.sync()
        runs.append(watched(["solve", inputs, "-o", scratch / "run", "-j", str(jobs)]))
    return sorted(seconds for seconds, _ in runs)[rounds // 2], max(peak for _, peak in runs)


def tenfold(inputs: Path, scratch: Path, jobs: int, rounds: int) -> None:
    grown(inputs, scratch / "larger", 10)
    once, _ = measure(inputs, scratch, jobs, rounds)
    seconds, peak = measure(scratch / "larger", scratch, jobs, rounds)
    shutil.rmtree(scratch / "larger")
    print(
        f"{inputs.name:22} ×10: {seconds:6.2f} s ({seconds / once:.1f}× the time), {peak:.0f} MiB"
    )


def large_reports(half_a_million: Path, scratch: Path) -> None:
    for millions in (1, 5):
        grown(half_a_million, scratch / "rows", 2 * millions)
        watched(["solve", scratch / "rows", "-o", scratch / "reported"])
        seconds, peak = watched(["report", scratch / "reported"])
        size = (scratch / "reported" / "report.html").stat().st_size / 1e6
        figures = f"{seconds:.2f} s, {peak:.0f} MiB, a page of {size:.1f} MB"
        print(f"{'report':22} {millions},000,000 rows: {figures}")
        for name in ("rows", "reported"):
            shutil.rmtree(scratch / name)


def extremes(scratch: Path, jobs: int, rounds: int) -> None:
    side = 5000
    wall, inside = "#" * side + "\n", "#" + "." * (side - 2) + "#\n"
    first, last = inside.replace(".", "X", 1), inside.replace(".#", "O#")
    contents = {
        "50,000 files": (50_000, ["1\n2 2 1\n1 1\n1 1\n0 0 1 1\n"]),
        "bloxorz 5000²": (
            1,
            [f"{side} {side}\n", wall, first, *[inside] * (side - 4), last, wall, "0 0\n"],
        ),
        "march 5000²": (
            1,
            [f"1\n{side} {side} 5\n", *["1009 " * side + "\n"] * side, "0 0 4999 4999\n"],
        ),
    }
    for name, (files, lines) in contents.items():
        (scratch / "extreme").mkdir(parents=True)
        for number in range(files):
            with (scratch / "extreme" / f"{number}.in").open("w") as file:
                file.writelines(lines)
        seconds, peak = measure(scratch / "extreme", scratch, jobs, rounds)
        shutil.rmtree(scratch / "extreme")
        print(f"{name:22} {seconds:6.2f} s, {peak:.0f} MiB")
