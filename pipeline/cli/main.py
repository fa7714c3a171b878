"""The `casewise` command: picks the subcommand, and turns every ending into an exit code."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

import click

from pipeline.cli import options, terminal
from pipeline.common import system
from pipeline.common.errors import CasewiseError, cause_of

COMMANDS = (
    "solve",
    "validate",
    "grade",
    "judge",
    "checker",
    "report",
    "show",
    "generate",
    "stress",
)
INTERRUPTED = 130
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Commands(click.Group):
    """Imports only the subcommand that runs. Each is a module here with a function of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"pipeline.cli.{cmd_name}"), cmd_name)
        return command


@click.group(
    cls=_Commands,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
@options.version
def casewise() -> None:
    """Solve, validate, grade and time competitive-programming test data, case by case."""


def _ignore_stop_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _interrupt(*_: object) -> None:
    _ignore_stop_signals()  # a second one would cut the clean-up short
    raise KeyboardInterrupt


def _tune_process() -> None:
    """Settings that a library may not make for its caller, but the command may for itself."""
    # Arrow's own allocator reserves a gigabyte of addresses, which fails under `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    system.keep_freed_memory()
    gc.set_threshold(100_000)
    sys.setswitchinterval(0.0005)  # a worker waits while the thread that feeds it does


def _run() -> int:
    try:
        return int(casewise.main(prog_name="casewise", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return CasewiseError.exit_code
    except CasewiseError as error:
        for line in (*error.details, error.message):
            terminal.error(line)
        return error.exit_code
    except BrokenPipeError:
        terminal.discard_output()
    except MemoryError:
        terminal.error("out of memory; lower --jobs, or raise the memory limit")
    except OSError as error:
        terminal.error((f"{error.filename}: " if error.filename else "") + cause_of(error))
    return CasewiseError.exit_code


def main() -> None:
    try:
        for number in _STOP_SIGNALS:
            signal.signal(number, _interrupt)
        system.on_hang_up(_interrupt)
        _tune_process()
        terminal.prepare()
        code = _run()
        _ignore_stop_signals()
    except BaseException:
        # Libraries wrap an interrupt in errors of their own.
        if signal.getsignal(signal.SIGTERM) is not signal.SIG_IGN:
            raise
        terminal.error("interrupted")
        code = INTERRUPTED
    with suppress(OSError):
        sys.stdout.flush()
    gc.freeze()  # spares the collection at exit
    sys.exit(code)
