"""An installed copy, from each kind of source, outside the checkout."""

import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support import (
    BLOXORZ,
    BLOXORZ_ANSWER,
    MARCH,
    MARCH_ANSWER,
    ROOT,
    SOAKS,
    program,
    tree,
    write,
)


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture
def source(tmp_path):
    built = shutil.ignore_patterns("*.so", "*kernel.c", "__pycache__")
    shutil.copytree(ROOT / "pipeline", "source/pipeline", ignore=built)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "source")
    return tmp_path / "source"


def installed(requirement, **environment):
    """The command, in a new environment that borrows only this one's libraries."""
    venv.create("venv")
    python = Path("venv/bin/python").absolute()
    options = ("--python", python, "install", "--no-deps", "--no-cache-dir", requirement)
    run(sys.executable, "-m", "pip", *options, env=os.environ | environment)
    [packages] = Path("venv/lib").glob("*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    assert "/venv/" in run(python, "-c", "import pipeline; print(pipeline.__file__)").stdout
    return python.with_name("casewise")


def solves(command):
    write({"1.in": MARCH, "2.in": BLOXORZ}, "tests")
    printed = run(command, "solve", "tests", "-o", "run").stderr
    assert tree("run/answers") == {"1.ans": MARCH_ANSWER, "2.ans": BLOXORZ_ANSWER}
    return printed


# pip installs the sdist by way of a wheel, so that kind covers most of the others.
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"] if SOAKS else ["sdist"])
def test_an_installed_copy_solves_on_the_kernels(source, kind):
    program("cc")
    if kind != "wheel":  # optimising takes most of the time
        settings = source / "pyproject.toml"
        settings.write_text(settings.read_text().replace('"-O3"', '"-O0"'))
    if kind == "git":
        identity = ("-c", "user.name=casewise", "-c", "user.email=casewise@example.invalid")
        for step in (("init",), ("add", "."), (*identity, "commit", "-m", "Start")):
            run(program("git"), *step, cwd=source)
        requirement = f"git+file://{source}"
    else:
        run(sys.executable, "-m", "build", f"--{kind}", "--no-isolation", "-o", "dist", source)
        [requirement] = Path("dist").iterdir()
    command = installed(requirement)
    assert "(kernels compiled)" in run(command, "--version").stdout
    assert solves(command) == ""
    shipped = {path.name for path in Path("venv/lib").rglob("*")}
    assert {path.name for path in source.glob("pipeline/**/*.*") if path.suffix != ".c"} <= shipped


def test_without_a_compiler_the_reference_takes_over_and_says_so_once(source):
    command = installed(source, CC="false")
    assert "not compiled" in run(command, "--version").stdout
    assert solves(command).count("not compiled") == 1
