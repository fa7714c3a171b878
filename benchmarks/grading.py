"""`grade` against a shell loop of `diff` over the same pairs of files."""

import csv
import sys
from pathlib import Path
from random import Random

from benchmarks.scaling import watched
from benchmarks.timing import CASEWISE, medians, report, run

SUBMISSIONS, FILES, CASES = 1000, 20, 30

_LOOP = """
for person in "$1"/class/*; do for answer in "$1"/tests/*.ans; do
    name=${answer##*/}
    diff -q "$answer" "$person/${name%.ans}.out" >/dev/null || echo "${person##*/}"
done; done > "$2/wrong"
"""


def _write_class(home: Path, rng: Random) -> None:
    (home / "tests").mkdir()
    for number in range(FILES):
        cases = [f"2 {size} 2\n" + "1 " * 2 * size + f"\n0 0 1 {size - 1}\n"
                 for size in rng.choices(range(2, 40), k=CASES)]  # fmt: skip
        (home / "tests" / f"{number}.in").write_text(f"{CASES}\n" + "".join(cases))
    run([CASEWISE, "solve", home / "tests", "--beside", "-o", home / "key", "-q"])
    answers = {path.stem: path.read_text() for path in (home / "tests").glob("*.ans")}
    for person in range(SUBMISSIONS):
        folder = home / "class" / f"student{person}"
        folder.mkdir(parents=True)
        for name, text in answers.items():
            lines = text.splitlines(keepends=True)
            for case in rng.sample(range(CASES), rng.randint(1, 5)) if rng.random() < 0.1 else ():
                lines[case] = f"Case {case + 1}: 0\n"
            (folder / f"{name}.out").write_text("".join(lines))


def against_diff(scratch: Path, seed: int, rounds: int) -> None:
    home = scratch / "grading"
    home.mkdir()
    _write_class(home, Random(seed))
    peaks: list[float] = []
    jobs = [
        lambda out: peaks.append(watched(["grade", home / "tests", home / "class", "-o", out])[1]),
        lambda out: run(["bash", "-c", _LOOP, "-", home, out]),
    ]
    ours, theirs = medians(jobs, scratch, rounds)
    with (scratch / "0" / "file_scores.csv").open(newline="") as file:
        wrong = [row["submission"] for row in csv.DictReader(file) if row["files_passed"] == "0"]
    if sorted(wrong) != sorted((scratch / "1" / "wrong").read_text().split()):
        sys.exit("casewise and diff fail different files")
    report("grade", ours, theirs, "diff loop")
    print(f"{'':22} peak memory {max(peaks):.0f} MiB")
