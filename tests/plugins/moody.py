"""A problem whose cases, one to a line, say how to misbehave. The answer is the first word."""

import os
import signal
import time
from pathlib import Path

import pipeline


class Moody(pipeline.Problem):
    def split(self, text):
        return text.splitlines()

    def warm_up(self):
        time.sleep(float(os.environ.get("MOODY_WARM_UP", 0)))

    def solve(self, case):
        word, *rest = case.split()
        if word == "sleep":
            time.sleep(float(rest[0]))
        elif word == "await":
            while not Path(rest[0]).exists():
                time.sleep(0.01)
        elif word == "spin":
            Path(rest[0]).touch()
            sum(range(10**15))  # holds the interpreter's lock all the while
        elif word == "crash" or (word == "crash-once" and not Path(rest[0]).exists()):
            Path(*rest or ["crashed"]).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        elif word == "raise":
            return {}[rest[0]]
        elif word == "print":
            print("chatter")
        elif word == "echo":
            time.sleep(0.002)
            return rest[0]
        return word
