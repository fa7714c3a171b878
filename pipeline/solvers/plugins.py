"""Users' own problems: a Python file that was named, or a package that is installed."""

import linecache
import re
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

import xxhash

from pipeline.common.errors import CasewiseError, cause_of
from pipeline.common.words import as_bytes, listed
from pipeline.problems.interface import Problem
from pipeline.problems.stepwise import describe_in
from pipeline.solvers.descriptions import Solver

ENTRY_POINT_GROUP = "casewise.problems"


@dataclass(frozen=True)
class ProblemFile(Solver):
    """It carries its source, so a cluster needs no copy and an edit can't change a run halfway."""

    path: str
    source: bytes

    @classmethod
    def read(cls, path: Path) -> "ProblemFile":
        try:
            return cls(str(path.absolute()), path.read_bytes())
        except OSError as error:
            raise CasewiseError(f"{path}: {cause_of(error)}; check --problem") from error

    def _load(self) -> Problem:
        name = xxhash.xxh3_64_hexdigest(as_bytes(self.path) + self.source)
        module = ModuleType(f"casewise_problem_{name}")
        module.__file__ = self.path
        sys.modules[module.__name__] = module  # dataclasses and pickle look a module up there
        folder = str(Path(self.path).parent)
        sys.path.append(folder)  # only while it loads, so that nothing else is imported from there
        try:
            with redirect_stdout(sys.stderr):
                lines = decode_source(self.source).splitlines(keepends=True)
                linecache.cache[self.path] = (len(self.source), None, lines, self.path)
                exec(compile(self.source, self.path, "exec"), vars(module))
                return _instance(_only_problem(module), "")
        except CasewiseError:
            raise
        except (Exception, SystemExit) as error:
            raise CasewiseError(
                f"can't load {self.path}: {describe_in(error, self.path)}"
            ) from error
        finally:
            sys.path.pop(len(sys.path) - 1 - sys.path[::-1].index(folder))

    def facts(self) -> dict[str, object]:
        problem, own = self.problem, Path(self.path)
        loaded = {Path(str(getattr(each, "__file__", ""))) for each in list(sys.modules.values())}
        helpers = sorted(
            path for path in loaded - {own} if path.parent == own.parent and path.is_file()
        )
        content = xxhash.xxh3_128_hexdigest(b"".join([self.source, *map(Path.read_bytes, helpers)]))
        return {"problem": problem.id, "kind": "file", "compiled": False, "hash": content}


@dataclass(frozen=True)
class Installed(Solver):
    id: str
    target: str  # module:attribute
    version: str

    def _load(self) -> Problem:
        from importlib.metadata import EntryPoint

        try:
            with redirect_stdout(sys.stderr):
                found = EntryPoint(self.id, self.target, ENTRY_POINT_GROUP).load()
                return _instance(found, self.id)
        except (Exception, SystemExit) as error:
            raise CasewiseError(
                f"can't load the installed problem '{self.id}' ({self.target}): "
                f"{describe_in(error, None)}; repair or uninstall its package"
            ) from error

    def facts(self) -> dict[str, object]:
        # An editable install changes without a new version.
        path = Path(getattr(sys.modules[type(self.problem).__module__], "__file__", None) or "")
        content = xxhash.xxh3_128_hexdigest(path.read_bytes()) if path.is_file() else None
        facts: dict[str, object] = {
            "problem": self.problem.id,
            "kind": "package",
            "compiled": False,
        }
        return facts | {"version": self.version, "hash": content}


def installed() -> list[Installed]:
    from importlib.metadata import entry_points

    return [
        Installed(point.name, point.value, point.dist.version if point.dist else "")
        for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name)
    ]


def _only_problem(module: ModuleType) -> type[Problem]:
    defined = {
        item
        for item in vars(module).values()
        if isinstance(item, type)
        and issubclass(item, Problem)
        and item.__module__ == module.__name__
    }
    leaves = [item for item in defined if not defined.intersection(item.__subclasses__())]
    if len(leaves) != 1:
        found = listed(sorted(item.__name__ for item in leaves)) or "none"
        raise CasewiseError(
            f"{module.__file__} must define one subclass of pipeline.Problem; found {found}"
        )
    return leaves[0]


def _instance(found: object, default_id: str) -> Problem:
    problem = found() if isinstance(found, type) else found
    if not isinstance(problem, Problem):
        raise TypeError(f"{found!r} is not a pipeline.Problem")
    problem.id = str(problem.id or default_id or type(problem).__name__.lower())
    for part, signature in (("split", "text"), ("solve", "case")):
        if not problem._has(part):
            raise CasewiseError(
                f"{type(problem).__name__} needs `{part}(self, {signature})`; add it"
            )
    if not isinstance(problem.label, str) or re.search(r"\{[^}]+\}", problem.label):
        raise CasewiseError('`label` must be text, with {} for the case\'s number: "Case {}: "')
    if isinstance(problem.families, str) or not problem.families:
        raise CasewiseError('`families` must list at least one name: ["random"]')
    return problem
