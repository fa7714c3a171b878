"""The commands and the code in the README and the manual run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pipeline.cli.app import COMMANDS
from pipeline.store.schemas import TABLES
from tests.support import ROOT, casewise, require_sandbox

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SET_UP = ("make ", "pip install")  # .ci/run and test_install.py run these


def blocks(page):
    found = re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL)
    return [(kind, code) for kind, code in found if not code.startswith(SET_UP)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_a_pages_commands_run_in_order(page):
    if "casewise judge" in page.read_text():
        require_sandbox()
    for folder in ("inputs", "examples"):
        shutil.copytree(ROOT / folder, folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for kind, code in blocks(page):
        command = ["bash", "-ec", code] if kind == "sh" else [sys.executable, "-c", code]
        result = subprocess.run(
            command, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert result.returncode == 0, code + result.stdout + result.stderr


def test_every_option_and_column_is_in_the_reference():
    commands, tables = ((ROOT / "docs" / name).read_text() for name in ("commands.md", "tables.md"))
    for command in COMMANDS:
        options = set(re.findall(r"--[a-z-]+", casewise(command, "--help").stdout)) - {"--help"}
        assert {option for option in options if f"`{option}" not in commands} == set()
    assert {
        name for table in TABLES.values() for name in table if f"`{name}`" not in tables
    } == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]+)#?([^)"]*)', page.read_text()):
        target = page.parent / path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                heading.lower().replace(",", "").replace(" ", "-") for heading in headings
            ]


def test_the_manuals_problem_is_the_example_file():
    example = (ROOT / "examples" / "sums" / "problem.py").read_text()
    assert ("python", example) in blocks(ROOT / "docs" / "own-problem.md")
