"""Builds the Typer application from the commands' functions and their declared options."""

import inspect
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

import pipeline
from pipeline.cli.exit_codes import run_for_exit_code
from pipeline.options.option import Option, check_options, flag_of, options_of

COMMANDS = {
    "solve": "Tests and answers",
    "validate": "Tests and answers",
    "generate": "Tests and answers",
    "show": "Tests and answers",
    "grade": "Submissions",
    "judge": "Submissions",
    "stress": "Submissions",
    "checker": "Submissions",
    "report": "Analysis",
}

Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print faults only.")]
Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="Print everything in full.")]


def _print_version(asked: bool) -> None:
    if asked:
        from pipeline.commands.version import kernels_compiled

        state = "compiled" if kernels_compiled() else "not compiled; the reference solvers run"
        print(f"casewise {pipeline.__version__} (kernels {state})")
        raise typer.Exit


_VERSION_HELP = "Print the version, and whether the kernels are compiled."
_Version = Annotated[
    bool, typer.Option("--version", help=_VERSION_HELP, callback=_print_version, is_eager=True)
]


def _casewise(version: _Version = False) -> None:
    """Solve, validate, grade and time competitive-programming test data, case by case."""


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """Only the command that runs is imported, if the first argument names it."""
    app = typer.Typer(
        callback=_casewise,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        function = getattr(import_module(f"pipeline.cli.{name}"), name)
        settings = {"ignore_unknown_options": name == "checker"}
        app.command(name, rich_help_panel=COMMANDS[name], context_settings=settings)(
            _as_typer_command(function)
        )
    return app


def _as_typer_command(function: Callable[..., int]) -> Callable[..., None]:
    """Spell out the function's `**options` as the parameters that Typer reads."""

    def call(version: bool, **given: Any) -> None:
        raise typer.Exit(run_for_exit_code(lambda: function(**check_options(function, given))))

    own = [p for p in inspect.signature(function).parameters.values() if p.name != "options"]
    hints = {name: _typer_hint(name, *each) for name, each in options_of(function).items()}
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        for name, hint in {**hints, "version": _Version}.items()
    ]
    call.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in own + added}
    call.__doc__ = function.__doc__
    return call


def _typer_hint(name: str, kind: Any, option: Option) -> object:
    text, shown = option.help, option.shown_default or option.default
    if get_origin(kind) is Literal:
        text = text.format(", ".join(get_args(kind)))
    else:
        kind = next(iter(get_args(kind)), kind)  # a union's first member is what a shell can give
    declaration = typer.Option(
        *filter(None, (option.short, flag_of(name))),
        help=f"{text} Default: {shown}." if shown else text,
        metavar=option.metavar,
        rich_help_panel=option.panel,
    )
    return Annotated[(list[str] if get_origin(kind) is Sequence else kind) | None, declaration]
