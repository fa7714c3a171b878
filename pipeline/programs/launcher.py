"""Runs one program under limits, and reports what it used. It is the sandbox's first process.

Measured from outside, bubblewrap would hide the program's time, memory and signal, and the
program would inherit the judge's peak memory. This file is passed to a bare interpreter as text,
so it imports nothing of ours, and little else: its own few MiB are the least that a run can read.
"""

import _signal as signal  # `signal` would import `enum`
import ctypes
import marshal
import os
import resource
import sys
import time

POLL_SECONDS = 0.01
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 1, 4, 36
TICKS, PAGE = os.sysconf("SC_CLK_TCK"), os.sysconf("SC_PAGE_SIZE")
WAKING = (signal.SIGCHLD, signal.SIGTERM)
IS_FIRST = os.getpid() == 1

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Job = dict[str, "Any"]  # see `execution.py`


def read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()
    except OSError:
        return b""


def descendants(parent: int) -> list[int]:
    found = []
    try:
        if IS_FIRST:
            return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]  # noqa: PTH208
        for thread in os.listdir(f"/proc/{parent}/task"):  # noqa: PTH208
            for child in map(int, read(f"/proc/{parent}/task/{thread}/children").split()):
                found += [child, *descendants(child)]
    except OSError:
        pass
    return found


def usage(child: int) -> tuple[float, int, int]:
    """CPU seconds, resident bytes and threads, of every process together."""
    reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, memory, threads = reaped.ru_utime + reaped.ru_stime, 0, 0
    processes = {child, *descendants(os.getpid())}
    for process in processes:
        if status := read(f"/proc/{process}/stat").rpartition(b")")[2].split():
            seconds += sum(map(int, status[11:15])) / TICKS
            # Pages that several share must count once, which is slower to find out.
            shares = read(f"/proc/{process}/smaps_rollup") if len(processes) > 1 else b""
            kibibytes = shares.partition(b"\nPss:")[2].split()[:1]
            memory += int(kibibytes[0]) * 1024 if kibibytes else int(status[21]) * PAGE
            threads += int(status[17])
    return seconds, memory, threads


def become(job: Job, errors: int) -> None:
    """In the child: take on the limits, give up root, and run the program."""
    try:
        os.setsid()
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        for name, amount in job["rlimits"].items():
            kind = getattr(resource, name)
            hard = resource.getrlimit(kind)[1]
            most = amount if hard == resource.RLIM_INFINITY else min(amount, hard)
            if sys.platform == "linux" or name not in ("RLIMIT_AS", "RLIMIT_STACK"):
                resource.setrlimit(kind, (most, most))
        if job["user"]:
            os.umask(0o022)  # what one run compiles, another user runs
            os.setgroups([])
            os.setgid(job["user"])
            os.setuid(job["user"])
        os.execve(job["command"][0], job["command"], job["environment"])
    except (OSError, ValueError) as error:
        os.write(errors, str(error).encode("utf-8", "replace"))
    os._exit(127)


def watch(job: Job, child: int, started: float) -> Job:
    """Wait for the program's end, or for a limit that it passes."""
    report: Job = {"stopped": None, "status": None, "memory": 0, "output": 0}
    while report["status"] is None and not report["stopped"]:
        if hasattr(signal, "sigtimedwait"):
            woken = signal.sigtimedwait(WAKING, POLL_SECONDS)
        else:
            woken = None
            time.sleep(POLL_SECONDS)
        report["wall"] = time.monotonic() - started
        ended, status = os.waitpid(child, os.WNOHANG)
        report["status"] = status if ended else None
        seconds, memory, threads = usage(child)
        output = os.fstat(1).st_size
        report["memory"] = max(report["memory"], memory)
        # What was written by the time of a breach; a judge would have seen no more.
        if seconds <= job["cpu"] and not ended:
            report["output"] = output
        breaches = {
            "interrupt": (woken and woken.si_signo == signal.SIGTERM)
            or signal.SIGTERM in signal.sigpending(),
            "processes": threads > job["processes"],
            "memory": memory > job["memory"],
            "output": output > job["output"],
            "cpu": seconds > job["cpu_stop"],
            "wall": report["wall"] > job["wall"] and not ended,
        }
        report["stopped"] = next((name for name, is_so in breaches.items() if is_so), None)
    return report


def end_all(child: int) -> int | None:
    """Kill and reap what is left. Returns the program's status, if that wasn't known."""
    status = None
    while True:
        for process in [-1] if IS_FIRST else [-child, *descendants(os.getpid())]:
            try:  # noqa: SIM105
                os.kill(process, signal.SIGKILL)
            except OSError:
                pass
        try:
            ended, code = os.waitpid(-1, 0)
        except ChildProcessError:
            return status
        status = code if ended == child else status


def main() -> None:
    job, channel = marshal.loads(bytes.fromhex(sys.argv[1])), int(sys.argv[2])
    os.set_inheritable(channel, False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the first process gets only what it handles
    signal.pthread_sigmask(signal.SIG_BLOCK, WAKING[: 1 if IS_FIRST else 2])
    if sys.platform == "linux":
        control = ctypes.CDLL(None).prctl
        control(PR_SET_DUMPABLE, 0, 0, 0, 0)  # or the program could write this report
        control(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        if not IS_FIRST:
            control(PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)
    failure, errors = os.pipe()
    started = time.monotonic()
    if (child := os.fork()) == 0:
        become(job, errors)
    os.close(errors)
    error = os.read(failure, 1000).decode("utf-8", "replace")
    report = watch(job, child, started)
    last_status = end_all(child)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    status = last_status if report["status"] is None else report["status"]
    report |= {
        "error": error,
        "status": os.waitstatus_to_exitcode(status or 0),
        "cpu": used.ru_utime + used.ru_stime,
        "memory": max(report["memory"], peak),
    }
    os.write(channel, marshal.dumps(report))
    os._exit(0)


if __name__ == "__main__":
    main()
