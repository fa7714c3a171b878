"""Verdicts and crashes, in a beginner's words."""

import re
import signal

from pipeline.checking.verdicts import Verdict

# What went wrong, to follow "on this test,"; and what to do about it.
VERDICTS = {
    Verdict.WA: (
        "the answer is wrong",
        "Work a small example by hand, and compare it with your output.",
    ),
    Verdict.PE: (
        "the answer is not written in the required form",
        "Check the labels, the order and the spacing against the task's example.",
    ),
    Verdict.MISSING: ("an answer is missing", "Every test needs its output, with all its answers."),
    Verdict.EXTRA: (
        "there is more output than the answer",
        "Remove prompts and debugging lines, and print each answer only once.",
    ),
    Verdict.UNREADABLE: (
        "what you handed in could not be read",
        "Hand in plain text files, loose or in a zip.",
    ),
    Verdict.AMBIGUOUS: (
        "it is not clear which of your files is meant",
        "Hand in only the one that counts, under the name that the task asks for.",
    ),
    Verdict.CE: (
        "your program does not compile",
        "Mend the first error that the compiler names; the later ones often follow from it.",
    ),
    Verdict.TLE: (
        "your program ran out of time",
        "Look for a loop that never ends, or for a method that is too slow for a large input.",
    ),
    Verdict.MLE: (
        "your program used too much memory",
        "Look for a list that keeps growing, or a recursion that never ends.",
    ),
    Verdict.OLE: ("there is far too much output", "Look for a loop that keeps printing."),
    Verdict.RTE: (
        "your program crashed, or ended with an error code",
        "It must run to its end, and in C or C++ return 0 from main.",
    ),
    Verdict.JE: (
        "your work could not be marked",
        "That is no verdict on it, and your teacher has been told.",
    ),
}
_SIGNALS = {
    signal.SIGSEGV: "It used memory that is not its own: look for an index out of range, "
    "a null pointer, or a recursion that never ends.",
    signal.SIGFPE: "It divided a whole number by zero.",
    signal.SIGABRT: "It stopped itself, at a failed assert or an exception that nothing caught.",
    signal.SIGILL: "Look for a function that ends without returning its value.",
}
_ERRORS = {
    r"sys\.argv\[.*\n(?:.*\n)?IndexError": "It expects a command-line argument, but gets none. "
    "Read the input as the task says, usually from standard input.",
    r"FileNotFound|NoSuchFile|ENOENT": "It opens a file that is not there. Read the input as the "
    "task says, usually from standard input.",
    r"EOFError|NoSuchElementException.*\n.*Scanner": "It reads more input than the test has.",
    r"ValueError: (invalid literal|could not convert)|NumberFormatException|InputMismatch": (
        "It reads something as one number that is not one, such as a line of several numbers."
    ),
    r"IndexError|IndexOutOfBounds|out_of_range|index out of": "It uses an index out of range.",
    r"ZeroDivisionError|/ by zero|divide by zero": "It divides by zero.",
    r"RecursionError|StackOverflow": "Its recursion goes too deep, or never ends.",
    r"ModuleNotFoundError": "It imports a module that is neither handed in nor installed here.",
}


def explain_crash(errors: str, exit_code: int | None) -> str | None:
    ending = errors[-2000:]
    known = (advice for pattern, advice in _ERRORS.items() if re.search(pattern, ending))
    return next(known, None) or _SIGNALS.get(-(exit_code or 0))  # type: ignore[call-overload]
