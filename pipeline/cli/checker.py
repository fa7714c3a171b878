"""`casewise checker`."""

from typing import Annotated

from typer import Argument

from pipeline.cli.console import Console
from pipeline.cli.quick import check_output


def checker(
    _: Console,
    test: Annotated[str, Argument(metavar="INPUT")],
    answer: Annotated[str, Argument(metavar="ANSWER")],
    feedback_dir: Annotated[str, Argument(metavar="FEEDBACK_DIR")],
    flags: Annotated[list[str] | None, Argument(metavar="[FLAG]...")] = None,
) -> int:
    """Be an ICPC package's output validator: exit 42 or 43.

    The output comes on standard input. The flags are case_sensitive, space_change_sensitive,
    float_tolerance E, float_absolute_tolerance E and float_relative_tolerance E.
    """
    return check_output(test, answer, feedback_dir, flags or ())
