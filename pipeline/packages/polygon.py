"""Reads the settings in a Polygon package's `problem.xml`."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from pipeline.checking.tokens import TokenChecker
from pipeline.common.errors import CasewiseError
from pipeline.files.packages import POLYGON, Package
from pipeline.packages.settings import Settings, positive, read_settings_file
from pipeline.packages.stages import Stage

# The standard checkers that compare token by token.
_CHECKERS = {
    **dict.fromkeys(("wcmp", "ncmp", "hcmp"), TokenChecker(case_sensitive=True)),
    **dict.fromkeys(("yesno", "nyesno"), TokenChecker()),
    **{f"rcmp{n}": TokenChecker(False, False, 10.0**-n, 10.0**-n) for n in (4, 6, 9)},
}


def read_polygon(package: Package, tests: Sequence[str]) -> Settings:
    settings, name = Settings(), package.root + POLYGON
    try:
        problem = ElementTree.fromstring(read_settings_file(package.files[POLYGON]))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise CasewiseError(f"{name}: not XML: {error}") from error
    for judging in problem.iterfind("judging"):
        for key, stream in (("input-file", "stdin"), ("output-file", "stdout")):
            if judging.get(key) not in (None, "", stream):
                settings.refuse(Stage.JUDGE, name, key)
        if judging.get("run-count", "1") != "1":
            settings.refuse(Stage.SOLVE, name, "run-count")
    if problem.find("assets/interactor") is not None:
        settings.refuse(Stage.SOLVE, name, "interactor")
    if problem.find("files/resources/file/stages") is not None:
        settings.refuse(Stage.JUDGE, name, "resources that are built with each solution")
    for checker in problem.iterfind("assets/checker"):
        standard = re.fullmatch(r"std::(\w+)\.cpp", checker.get("name", ""))
        if standard and standard[1] in _CHECKERS:
            settings.checkers = dict.fromkeys(tests, _CHECKERS[standard[1]])
        else:
            settings.refuse(Stage.COMPARE, name, f"checker {checker.get('name', 'of its own')}")
    for testset in problem.iterfind("judging/testset[@name='tests']"):
        _read_testset(testset, package, settings)
    settings.has_validators = problem.find("assets/validators/validator") is not None
    return settings


def _read_testset(testset: ElementTree.Element, package: Package, settings: Settings) -> None:
    name = package.root + POLYGON
    if text := testset.findtext("time-limit"):
        settings.limits["time_limit"] = positive(text, name, "time-limit") / 1000
    if text := testset.findtext("memory-limit"):
        settings.limits["memory_limit"] = max(1, int(positive(text, name, "memory-limit")) >> 20)
    if testset.find(".//*[@points]") is not None:
        settings.refuse(Stage.SCORE, name, "points")
    present = sum(path.isdigit() for path in package.under("tests"))
    if (text := testset.findtext("test-count")) and text.strip() != str(present):
        setting = f"test-count {text.strip()}, with {present} in tests/; take the full package"
        settings.refuse(Stage.SCORE, name, setting)
