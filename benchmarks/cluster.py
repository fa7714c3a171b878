"""What a cluster costs: bytes and solving time for each case, and Dask on loopback."""

import csv
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.solving import solving
from benchmarks.timing import medians, report

_LOCAL = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


def _dask(*arguments: str | Path) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-m", "dask", *arguments, *_LOCAL], stderr=subprocess.DEVNULL
    )


def against_pool(workloads: Sequence[Path], scratch: Path, jobs: int, rounds: int) -> None:
    announced = scratch / "scheduler.json"
    processes = [_dask("scheduler", "--port", "0", "--scheduler-file", announced)]
    try:
        time.sleep(5)
        address = json.loads(announced.read_text())["address"]
        processes += [
            _dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(jobs)
        ]
        time.sleep(5)
        for inputs in workloads:
            both = [solving(inputs, jobs, "--cluster", address), solving(inputs, jobs)]
            remote, local = medians(both, scratch, rounds)
            report(f"{inputs.name} on Dask", remote, local, "local pool")
            with (scratch / "1" / "results.csv").open(newline="") as file:
                times = [
                    int(row["parse_ns"]) + int(row["solve_ns"]) for row in csv.DictReader(file)
                ]
            size = sum(path.stat().st_size for path in inputs.iterdir()) / len(times)
            print(f"{'':22} a case: {size:,.0f} bytes, {sum(times) / len(times) / 1e3:,.1f} µs")
    finally:
        for process in processes:
            process.kill()
