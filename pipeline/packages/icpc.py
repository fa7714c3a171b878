"""Reads the settings of an ICPC package, in the legacy format and those after it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import yaml

from pipeline.checking.flags import parse_flags
from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_bytes
from pipeline.files.entries import Entry
from pipeline.files.packages import ICPC, Package
from pipeline.files.text import Decoder
from pipeline.packages.settings import Settings, positive, read_settings_file
from pipeline.packages.stages import Stage
from pipeline.tasks.task import TimeRule

Table = dict[str, Any]
_LEGACY, _LATER = ("legacy", "legacy-icpc"), ("2023-07-draft", "2023-07", "2025-09")
_USUAL_MEMORY = 2048  # MiB
_UNMET_LIMITS = ("output", "code", "compilation_time", "compilation_memory")
_GRADER_FLAGS = ("always_accept", "accept_if_any_accepted", "ignore_sample")
_SUBMISSION_KEYS = ("language", "entrypoint", "permitted", "required", "use_for_time_limit")


def _words(value: object) -> list[str]:
    """Read a list of words, which the legacy format writes as one string."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    return " ".join(map(str, items)).split()


def _keys(table: object) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        yield key
        yield from _keys(value)


class IcpcReader:
    def __init__(self, package: Package, decoder: Decoder) -> None:
        self._package, self._decoder, self._settings = package, decoder, Settings()
        self._table = cache(self._read_table)
        self._problem, self._name = self._table(ICPC), package.root + ICPC
        self._version = str(self._problem.get("problem_format_version") or "legacy")
        self._is_legacy = self._version in _LEGACY
        self._with_files = {p.partition(".files/")[0] for p in package.files if ".files/" in p}

    def read(self, tests: Sequence[str]) -> Settings:
        if self._version not in _LEGACY + _LATER:
            self._refuse(Stage.SOLVE, ICPC, f"problem_format_version: {self._version}")
        has_validator = self._read_kind()
        self._read_limits()
        self._read_build()
        for name in tests:
            path = name.removeprefix(self._package.root)
            self._read_test(path)
            if not has_validator:  # whose flags are its own
                self._read_flags(path)
        folders = ("input_validators/", "input_format_validators/")
        self._settings.has_validators = any(p.startswith(folders) for p in self._package.files)
        return self._settings

    def _refuse(self, stage: Stage, path: str, setting: str) -> None:
        self._settings.refuse(stage, self._package.root + path, setting)

    def _read_table(self, path: str) -> Table:
        if (entry := self._package.files.get(path)) is None:
            return {}
        try:
            table = yaml.safe_load(self._decoder.read(read_settings_file(entry), entry.name))
        except (yaml.YAMLError, ValueError) as error:
            mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", error)
            place = f"{entry.name}:{mark.line + 1}" if mark else entry.name
            raise CasewiseError(f"{place}: not YAML: {cause}") from error
        return self._as_table(table, entry.name)

    @staticmethod
    def _as_table(value: object, place: str) -> Table:
        if not isinstance(value, dict | None):
            raise CasewiseError(f"{place} must hold keys and values, such as 'memory: 1024'")
        return {key: each for key, each in (value or {}).items() if each is not None}

    def _read_kind(self) -> bool:
        """Refuse the kinds of problem that are left out, and say if a program compares outputs."""
        stages = {"scoring": Stage.SCORE, "score": Stage.SCORE, "custom": Stage.COMPARE}
        for key, usual in (("type", "pass-fail"), ("validation", "default")):
            for word in _words(self._problem.get(key)):
                if word != usual:
                    self._refuse(stages.get(word, Stage.SOLVE), ICPC, f"{key}: {word}")
        folders = ("output_validator",) + (() if self._is_legacy else ("output_validators",))
        present = [folder for folder in folders if self._package.under(folder)]
        for folder in present:
            self._refuse(Stage.COMPARE, f"{folder}/", "an output validator")
        return bool(present) or "custom" in _words(self._problem.get("validation"))

    def _read_limits(self) -> None:
        limits = self._as_table(self._problem.get("limits"), f"{self._name}: limits")
        place = f"{self._name}: limits.time_multipliers"
        limits |= self._as_table(limits.get("time_multipliers"), place)

        def limit(key: str, usual: float) -> float:
            return positive(limits.get(key, usual), self._name, f"limits.{key}")

        for key in filter(limits.__contains__, _UNMET_LIMITS):
            self._refuse(Stage.JUDGE, ICPC, f"limits.{key}")
        self._settings.limits["memory_limit"] = max(1, round(limit("memory", _USUAL_MEMORY)))
        if "time_limit" in limits:
            self._settings.limits["time_limit"] = limit("time_limit", 0)
        elif self._is_legacy:
            solutions = self._solutions("accepted")
            self._settings.time_rule = TimeRule(solutions, limit("time_multiplier", 5), 1)
        else:
            solutions = self._solutions("accepted", "wrong_answer", "run_time_error")
            steps = limit("ac_to_time_limit", 2), limit("time_resolution", 1)
            self._settings.time_rule = TimeRule(solutions, *steps)

    def _solutions(self, *folders: str) -> dict[str, dict[str, Entry]]:
        found: dict[str, dict[str, Entry]] = defaultdict(dict)
        for folder in folders:
            for path, entry in self._package.under(f"submissions/{folder}").items():
                name, _, inner = path.partition("/")
                found[f"{folder}/{name}"][inner or name] = entry
        return found

    def _read_build(self) -> None:
        for folder, setting in (("include", "included files"), ("static_validator", "a validator")):
            if self._package.under(folder):
                self._refuse(Stage.JUDGE, f"{folder}/", setting)
        if _words(self._problem.get("languages")) not in ([], ["all"]):
            self._refuse(Stage.JUDGE, ICPC, "languages")
        keys = set(_keys(self._table(path := "submissions/submissions.yaml")))
        for key in filter(keys.__contains__, _SUBMISSION_KEYS):
            self._refuse(Stage.JUDGE, path, key)
        constants = self._as_table(self._problem.get("constants"), f"{self._name}: constants")
        uses = [as_bytes(f"{{{{{name}") for name in constants]
        sources = map(read_settings_file, self._package.under("submissions").values())
        if uses and any(use in text for text in sources for use in uses):
            self._refuse(Stage.JUDGE, ICPC, "constants, in submissions")

    def _inherited(self, test: str, *keys: str) -> tuple[str, list[str]]:
        """Return the nearest file that sets one of `keys` for a test, and the value."""
        folder = test.rpartition("/")[0]
        paths = [] if self._is_legacy else [f"{test.removesuffix('.in')}.yaml"]
        while folder:
            paths += [f"{folder}/test_group.yaml", f"{folder}/testdata.yaml"]
            folder = folder.rpartition("/")[0]
        found = ((p, self._table(p)[key]) for p in paths for key in keys if key in self._table(p))
        path, value = next(found, (ICPC, None))
        return path, _words(value)

    def _read_test(self, test: str) -> None:
        path, arguments = self._inherited(test, "args")
        if arguments:
            self._refuse(Stage.SOLVE, path, "args")
        if (stem := test.removesuffix(".in")) in self._with_files:
            self._refuse(Stage.SOLVE, f"{stem}.files/", "a test's own files")
        path, grading = self._inherited(test, "grading")
        if "custom" in grading:
            self._refuse(Stage.SCORE, path, "grading: custom")
        path, flags = self._inherited(test, "grader_flags")
        for flag in filter(flags.__contains__, _GRADER_FLAGS):
            self._refuse(Stage.SCORE, path, f"grader_flags: {flag}")

    def _read_flags(self, test: str) -> None:
        path, own = self._inherited(test, "output_validator_args", "output_validator_flags")
        shared = _words(self._problem.get("validator_flags"))
        flags = shared + own
        tolerances = [flag for flag in flags if flag.endswith("_tolerance")]
        is_pair = set(tolerances) == {"float_absolute_tolerance", "float_relative_tolerance"}
        if not self._is_legacy and len(tolerances) > 1 + is_pair:
            self._refuse(Stage.COMPARE, path, "a tolerance that is given twice")
        for place, given in ((ICPC, shared), (path, flags)):
            try:
                self._settings.checkers[self._package.root + test] = parse_flags(given)
            except CasewiseError as error:
                self._refuse(Stage.COMPARE, place, error.message)
                return
