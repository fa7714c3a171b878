"""Turns every way in which a command can end into a message and an exit code."""

import sys
from collections.abc import Callable

from pipeline.cli import terminal
from pipeline.common.errors import CasewiseError, cause_of


def run_for_exit_code(command: Callable[[], int]) -> int:
    try:
        code = command()
        sys.stdout.flush()
        return code
    except CasewiseError as error:
        for line in (*error.details, error.message):
            terminal.error(line)
        return error.exit_code
    except BrokenPipeError:
        terminal.discard_output()
    except MemoryError:
        terminal.error("out of memory; lower --jobs, or raise the memory limit")
    except OSError as error:
        if not _can_flush():
            terminal.discard_output()
        terminal.error((f"{error.filename}: " if error.filename else "") + cause_of(error))
    return CasewiseError.exit_code


def _can_flush() -> bool:
    try:
        sys.stdout.flush()
    except OSError:
        return False
    return True
