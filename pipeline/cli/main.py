"""The `casewise` command. Each subcommand imports its job only when it runs."""

import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from pipeline.cli import options, solve, terminal
from pipeline.common.errors import CasewiseError, cause_of

INTERRUPTED = 130
_interrupted = threading.Event()

app = typer.Typer(
    name="casewise",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(solve.solve)


@app.callback()
def _casewise(_version: Annotated[bool, options.VERSION] = False) -> None:
    """Solve, validate, grade and time competitive-programming test data, case by case."""


def _interrupt(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # a second one would cut the clean-up short
    _interrupted.set()
    raise KeyboardInterrupt


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    # Arrow's own allocator reserves a gigabyte of addresses, which fails under `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    terminal.prepare()
    code: object = 0
    try:
        app(prog_name="casewise")
    except SystemExit as ending:
        code = ending.code
    except CasewiseError as error:
        terminal.error(str(error))
        code = error.exit_code
    except (OSError, MemoryError) as error:
        place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
        terminal.error("out of memory" if isinstance(error, MemoryError) else place + cause_of(error))
        code = CasewiseError.exit_code
    except BaseException:
        if not _interrupted.is_set():  # else a library has wrapped the interrupt in its own error
            raise
    if _interrupted.is_set():
        terminal.error("interrupted")
        code = INTERRUPTED
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):
        sys.stdout.flush()
    sys.exit(code if isinstance(code, int) else 0)
