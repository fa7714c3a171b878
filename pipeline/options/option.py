"""What an option is, and how a function gets its options as keywords."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar, get_args, get_origin

from pipeline.common.errors import CasewiseError
from pipeline.files.naming import is_plain_name

PathLike = str | os.PathLike[str]
Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Option:
    """Declares an option. Without a `default` it is None unless given: the Task's value holds."""

    panel: str
    help: str
    metavar: str | None = None
    check: Callable[[str, Any], object] | None = None
    default: object = None
    shown: object = None  # what the help gives as the default, if that isn't `default`
    short: str | None = None


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def options_of(function: Callable[..., Any]) -> Iterator[tuple[str, Any, Option]]:
    """Yield the name, type and declaration of each key of a function's `**options: Unpack[...]`."""
    groups = get_args(function.__annotations__.get("options"))
    hints = {key: get_args(hint) for each in groups for key, hint in each.__annotations__.items()}
    for name, (kind, option) in hints.items():
        yield name, kind, replace(option, default=False) if kind is bool else option


def check_options(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return `given` with every option of `function` in it, checked or set to its default."""
    complete = dict(given)
    for name, kind, option in options_of(function):
        if (value := given.get(name)) is None:
            complete[name] = option.default
        elif get_origin(kind) is Literal and value not in get_args(kind):
            known = ", ".join(get_args(kind))
            raise CasewiseError(f"{flag_of(name)} must be one of {known}, not '{value}'")
        elif option.check:
            option.check(flag_of(name), value)
    return complete


def command(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Give a function a keyword for each of its options, as `help` shows and calls are held to."""
    own = inspect.signature(function)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=o.default, annotation=kind)
        for name, kind, o in options_of(function)
    ]
    kept = [each for each in own.parameters.values() if each.kind is not each.VAR_KEYWORD]
    signature = own.replace(parameters=kept + keywords)

    @wraps(function)
    def call(*arguments: Any, **given: Any) -> Returned:
        signature.bind(*arguments, **given)
        return function(*arguments, **check_options(function, given))

    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Make paths absolute. Links stay as they are, since the tables show the user's names."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed or "" in listed:
        raise CasewiseError("give at least one path, and no empty one")
    return [path.resolve() if ".." in path.parts else path.absolute() for path in map(Path, listed)]


def as_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def check_seconds(flag: str, value: float) -> None:
    if not 0 < value < 1e9:
        raise CasewiseError(f"{flag} must be above 0 and below 1,000,000,000, not {value}")


def check_tolerance(flag: str, value: float) -> None:
    if value != 0:
        check_seconds(flag, value)


def check_count(flag: str, value: int, most: int = 1_000_000) -> None:
    if not isinstance(value, int) or not 1 <= value <= most:
        raise CasewiseError(f"{flag} must be a whole number from 1 to {most:,}, not {value}")


def check_out(_: str, value: PathLike) -> None:
    if value == "":
        raise CasewiseError("-o is empty; give it a folder")


def check_file_name(flag: str, name: str) -> None:
    if not is_plain_name(name):
        raise CasewiseError(f"{flag} must be a name without a folder, such as input.txt")


def check_encoding(flag: str, name: str) -> None:
    try:
        b" ".decode(name, "replace")
    except (LookupError, ValueError):
        raise CasewiseError(f"{flag} '{name}' is unknown; give one such as cp1251 or gbk") from None
