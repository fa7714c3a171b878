"""A package's settings are obeyed, or refused by name. Expected verdicts are worked by hand."""

import json
from pathlib import Path

import pytest

import pipeline
from tests.support import casewise, linux_only, require_sandbox, write, zipped

pytestmark = linux_only
MODERN = "problem_format_version: 2025-09\n"
TIMED = MODERN + "limits: {time_limit: 2}\n"
THIRD = {"data/secret/1.in": "3\n", "data/secret/1.ans": "0.333333\n"}
ROUGH = "print(round(1 / int(input()), 3))\n"  # off by 0.000333


def burning(seconds):
    return f"import time\nwhile time.process_time() < {seconds}: pass\nprint('0.333333')\n"


@pytest.fixture(autouse=True)
def sandbox():
    require_sandbox()


def verdicts(tests, source=ROUGH, **options):
    run = pipeline.judge(tests, write({"a.py": source}, "class"), out="run", force=True, **options)
    return run.executions["verdict"].to_list()


def recorded(option):
    return json.loads(Path("run/run.json").read_text())["options"][option]


def test_each_test_has_the_flags_of_the_nearest_file_in_judge_grade_and_validate():
    loose, tight = (f"output_validator_args: [float_tolerance, {e}]" for e in ("1e-3", "1.0e-5"))
    files = {"problem.yaml": TIMED, "data/secret/test_group.yaml": loose}
    files |= {"data/secret/b.yaml": tight, "data/secret/c/test_group.yaml": tight}
    names = ["sample/s", "secret/a", "secret/b", "secret/c/x", "secret/d/y"]
    for name in names:
        files |= {f"data/{name}.in": "3\n", f"data/{name}.ans": "0.333333\n"}
    write(files, "p")
    assert verdicts("p") == ["WA", "AC", "WA", "WA", "AC"]
    assert verdicts("p", float_tolerance=0.01) == ["AC"] * 5
    write({f"{name[-1]}.out": "0.333\n" for name in names}, "outputs/ann")
    graded = pipeline.grade("p", "outputs", layout="folders", out="graded")
    assert graded.verdicts["verdict"].to_list() == ["WA", "AC", "WA", "WA", "AC"]
    findings = pipeline.validate("p", solver="class/a.py").findings.filter(severity="error")
    assert findings["file"].to_list() == [f"data/{names[at]}.ans" for at in (0, 2, 3)]


@pytest.mark.parametrize(
    "settings",
    [
        {"problem.yaml": "validator_flags: float_tolerance 1e-3\r\nrating: 5\r\n".encode("utf-16")},
        {"problem.yaml": "", "data/testdata.yaml": "output_validator_flags: float_tolerance 1e-3"},
    ],
)
def test_a_legacy_archives_flags(settings):
    write({"p.kpp": zipped({f"p/{name}": text for name, text in (THIRD | settings).items()})})
    assert verdicts("p.kpp") == ["AC"]


def test_stated_limits_hold_unless_an_option_is_given():
    write(THIRD | {"problem.yaml": MODERN + "limits: {time_limit: 0.3, memory: 100}"}, "p")
    large = "a = bytearray(b'x') * (200 << 20)\nprint('0.333333')"
    assert verdicts("p", burning(0.8)) == ["TLE"]
    assert verdicts("p", large, time_limit=5) == ["MLE"]
    assert verdicts("p", large, time_limit=5, memory_limit=400) == ["AC"]


@pytest.mark.parametrize(
    ("settings", "seconds"),
    [
        ("", 3),  # 0.41 s x 5; only accepted solutions count
        (MODERN, 2),  # 0.6 s x 2
        (MODERN + "limits: {time_resolution: 2.5, time_multipliers: {ac_to_time_limit: 5}}", 5),
    ],
)
def test_the_solutions_imply_a_time_limit(settings, seconds):
    solutions = {
        "accepted/a/main.py": burning(0.41),
        "wrong_answer/b.py": burning(0.6) + "print(1)",
    }
    write(solutions | {"time_limit_exceeded/c.py": burning(50)}, "p/submissions")
    write(THIRD | {"problem.yaml": settings}, "p")
    verdicts("p")
    assert (recorded("time_limit"), recorded("memory_limit")) == (seconds, 2048)


def test_a_package_without_solutions_or_limit_says_which_limit_holds():
    write(THIRD | {"problem.yaml": MODERN, "a.py": ROUGH}, "p")
    assert "it is 2 s unless you give --time-limit" in casewise("judge", "p", "p/a.py").stderr


def test_bytes_are_kept_and_an_out_file_is_no_key():
    tests = {"1.in": "\ufeffa\r\n", "1.ans": "6\n", "1.out": "an example\n"}
    write(tests, "p/data/sample")
    write({"problem.yaml": TIMED, "a.py": "import os; print(len(os.read(0, 99)))"}, "p")
    result = casewise("judge", "p", "p/a.py", "--fail-on-wrong")
    assert "byte for byte" in result.stderr


REFUSED = [
    ("solve", {"problem.yaml": MODERN + "type: [pass-fail, interactive]"}, "type: interactive"),
    ("solve", {"problem.yaml": MODERN + "type: multi-pass"}, "type: multi-pass"),
    ("solve", {"problem.yaml": "validation: custom interactive"}, "validation: interactive"),
    ("solve", {"problem.yaml": "problem_format_version: 2031-01"}, "2031-01"),
    ("solve", {"data/secret/1.yaml": "args: ['2']"}, "1.yaml: args"),
    ("solve", {"data/secret/1.files/more": ""}, "1.files/"),
    ("validate", {"problem.yaml": "validation: custom"}, "validation: custom"),
    ("validate", {"output_validator/check.py": ""}, "output_validator/"),
    ("validate", {"problem.yaml": "validator_flags: sloppy"}, "sloppy"),
    (
        "validate",
        {"data/secret/1.yaml": "output_validator_args: float_tolerance 1 float_tolerance 2"},
        "given twice",
    ),
    ("grade", {"problem.yaml": "type: scoring"}, "type: scoring"),
    ("grade", {"data/testdata.yaml": "grading: custom"}, "grading: custom"),
    ("grade", {"data/testdata.yaml": "grader_flags: ignore_sample"}, "ignore_sample"),
    ("judge", {"include/cpp/a.h": ""}, "include/"),
    ("judge", {"problem.yaml": MODERN + "limits: {output: 1}"}, "limits.output"),
    ("judge", {"problem.yaml": MODERN + "languages: [cpp]"}, "languages"),
    ("judge", {"submissions/submissions.yaml": "accepted/a: {entrypoint: b.py}"}, "entrypoint"),
    (
        "judge",
        {"problem.yaml": MODERN + "constants: {n: 3}", "submissions/accepted/a.py": "{{n}}"},
        "constants",
    ),
]


@pytest.mark.parametrize(("first", "files", "named"), REFUSED, ids=[each[2] for each in REFUSED])
def test_a_setting_is_refused_by_the_commands_that_it_would_mislead(first, files, named):
    write(THIRD | {"problem.yaml": TIMED} | files, "p")
    write({"a.py": burning(0), "outputs/1.out": "0.333333"})
    commands = {
        "solve": lambda: pipeline.solve("p", solver="a.py", jobs=1),
        "validate": lambda: pipeline.validate("p", solver="a.py", jobs=1),
        "grade": lambda: pipeline.grade("p", "outputs"),
        "judge": lambda: pipeline.judge("p", "a.py"),
    }
    names = list(commands)
    at = names.index(first)
    for name in names[at:]:
        with pytest.raises(pipeline.CasewiseError, match=f"(?s){named}.*can't obey") as caught:
            commands[name]()
        assert caught.value.exit_code == 2
    if at:
        assert commands[names[at - 1]]() is not None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: x\nlimits:\n\tmemory: 1", "problem.yaml:3: not YAML"),
        ("just words", "must hold keys and values"),
        ("limits: {memory: 512MB}", "limits.memory must be a number above 0, not '512MB'"),
    ],
)
def test_broken_settings_are_named(text, message):
    write(THIRD | {"problem.yaml": text, "a.py": ROUGH}, "p")
    assert message in casewise("judge", "p", "p/a.py", expect=2).stderr


def test_two_packages_with_their_own_limits_are_not_judged_as_one():
    for name, seconds in (("a", 1), ("b", 3)):
        write(
            THIRD | {"problem.yaml": MODERN + f"limits: {{time_limit: {seconds}}}"}, f"all/{name}"
        )
    with pytest.raises(pipeline.CasewiseError, match="one at a time"):
        verdicts("all")


def polygon(checker="std::rcmp4.cpp", count=1, judging="", assets="", test=""):
    text = f"""<problem><judging {judging}><testset name="tests"><time-limit>1500</time-limit>
    <memory-limit>268435456</memory-limit><test-count>{count}</test-count>
    <tests><test {test}/></tests></testset></judging>
    <assets><checker name="{checker}"/>{assets}</assets></problem>"""
    files = {"tests/01": "3\n", "tests/01.a": "0.33305\n", "problem.xml": text}
    return write(files | {f"files/tests/checker-tests/01{end}": "0" for end in ("", ".a")}, "p")


def test_polygons_limits_and_standard_checkers():
    assert verdicts(polygon()) == ["AC"]
    assert (recorded("time_limit"), recorded("memory_limit")) == (1.5, 256)
    assert verdicts(polygon("std::rcmp6.cpp")) == ["WA"]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"checker": "std::uncmp.cpp"}, "uncmp"),
        ({"count": 5}, "test-count 5"),
        ({"judging": 'input-file="input.txt"'}, "input-file"),
        ({"assets": "<interactor/>"}, "interactor"),
        ({"test": 'points="5"'}, "points"),
    ],
)
def test_polygons_other_settings_are_refused(changes, named):
    with pytest.raises(pipeline.CasewiseError, match=named):
        verdicts(polygon(**changes))


@pytest.mark.parametrize("name", ["config.yaml", "init.yml", "task.yaml"])
def test_another_judges_settings_get_a_warning(name):
    write({name: "", "problem.yaml": "type: other", "1.in": "3", "1.out": "0.333"}, "p")
    write({"a.py": ROUGH})
    assert f"{name} isn't read" in casewise("judge", "p", "a.py", "--fail-on-wrong").stderr
