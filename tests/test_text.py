"""Files as editors and locales save them give the answers of the clean file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pipeline
from pipeline.intake.decoding import decode
from tests.support import BLOXORZ, BLOXORZ_ANSWER, MARCH, MARCH_ANSWER, casewise, tree, write


def windows(text):
    return text.replace("\n", "\r\n")


SAVED = {
    "crlf": lambda text: windows(text).encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed-ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "utf-8-mark": lambda text: text.encode("utf-8-sig"),
    "two-marks": lambda text: f"\ufeff{text}".encode("utf-8-sig"),
    "powershell": lambda text: f"\ufeff{windows(text)}".encode("utf-16-le"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "unmarked-le": lambda text: text.encode("utf-16-le"),
    "unmarked-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n\n \n")).encode(),
    "indented": lambda text: ("  " + text.replace("\n", " \t\n\t ")).encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "non-breaking": lambda text: text.replace(" ", "\xa0").replace("\n", "\xa0\n").encode(),
    "full-width": lambda text: text.replace(" ", "\u3000").encode(),
    "zero-width": lambda text: text.replace("\n", "\u200b\n").encode(),
    "windows-1252": lambda text: text.replace(" ", "\xa0").encode("cp1252"),
    "gbk": lambda text: ("样例输入\n" + text.replace(" ", "\u3000")).encode("gbk"),
    "shift-jis": lambda text: text.replace(" ", "\u3000").encode("cp932"),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "ctrl-z": lambda text: f"{windows(text)}\x1a".encode(),
    "ctrl-z-in-line": lambda text: f"{text.rstrip()}\x1a\r\n".encode(),
    "title": lambda text: f"Sample Input\n\n{text}".encode(),
    "ruled-title": lambda text: f"1. Sample\n------\nEx 1\n{text}".encode(),
    "numbered-title": lambda text: f"Input #1:\n{text}".encode(),
}


def test_every_ordinary_form_gives_the_clean_answers():
    problems = {"march": (MARCH, MARCH_ANSWER), "bloxorz": (BLOXORZ, BLOXORZ_ANSWER)}
    forms = {
        f"{form}/{name}": (save, *texts)
        for form, save in SAVED.items()
        for name, texts in problems.items()
    }
    write({f"{name}.in": save(text) for name, (save, text, _) in forms.items()}, "tests")
    run = pipeline.solve("tests")
    assert tree(run.path / "answers") == {f"{name}.ans": form[2] for name, form in forms.items()}
    warned = run.results.drop_nulls("message")
    titled = {form for form in SAVED if "title" in form or form == "gbk"}
    assert {name.partition("/")[0] for name in warned["file"]} == titled
    assert all("skipped the title" in message for message in warned["message"])


@pytest.mark.parametrize("form", ["crlf", "cr", "powershell", "full-width", "utf-8-mark"])
def test_lines_and_columns_are_the_editors(form):
    write({"1.in": SAVED[form]("Sample Input\n\n1\n2 2 1\n\n1 1\n1 x\n0 0 0 1\n")})
    printed = casewise("validate", "1.in", expect=1).stdout
    assert "1.in:7:3: case 1: expected a tile, found 'x'" in printed


def test_a_look_alike_character_is_named():
    printed = casewise("solve", "-", stdin=BLOXORZ.replace("X.O", "X…O"), expect=1).stderr
    assert "line 7" in printed and "horizontal ellipsis" in printed


@given(st.sampled_from(list(SAVED)), st.integers(1, 80))
def test_decoding_does_not_depend_on_where_chunks_end(form, size):
    data = SAVED[form](MARCH * 4)
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    assert b"".join(decode(chunks)) == b"".join(decode([data]))
