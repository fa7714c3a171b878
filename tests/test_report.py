"""`report`: its statistics against NumPy, and its page in a real browser."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

import pipeline
from tests.runs import timed_run
from tests.support import (
    BLOXORZ,
    MARCH,
    MARCH_ANSWER,
    casewise,
    program,
    require_sandbox,
    solution,
    tree,
    wait_for,
    write,
)

HOSTILE = "<img src=x onerror=alert(1)>"
GROUPS = {
    "problem": lambda row: row["problem"],
    "file": lambda row: row["file"],
    "folder": lambda row: row["file"].rpartition("/")[0] or ".",
    "size": lambda row: (
        f"{2 ** (row['size'].bit_length() - 1)}–{2 ** row['size'].bit_length() - 1}"
    ),
    "reachable": lambda row: "reachable" if row["reachable"] else "unreachable",
    "worker": lambda row: row["worker"],
}


@pytest.mark.parametrize("by", GROUPS)
def test_the_summary_equals_numpy_on_the_same_rows(by):
    rng, count = np.random.default_rng(1), 3000
    times = [None if rng.random() < 0.05 else int(time) for time in rng.lognormal(9, 1.5, count)]
    choices = {
        "file": ["1.in", "a/10.in", "a/b/2.in"],
        "problem": ["march", "bloxorz"],
        "size": [7, 8, 15, 16, 4096],
        "reachable": [True, False],
        "worker": ["host:1", "host:2"],
    }
    run = timed_run("run", times, **{k: rng.choice(v, count).tolist() for k, v in choices.items()})
    casewise("report", "run", "--by", by)
    rows = run.results.to_dicts()
    assert set(run.summary["group"]) == set(map(GROUPS[by], rows))
    for group, timed, failed, *statistics, _ in run.summary.rows():
        own = [row["solve_ns"] for row in rows if GROUPS[by](row) == group]
        good = [time for time in own if time is not None]
        assert (timed, failed) == (len(good), own.count(None))
        expected = [np.mean(good), np.std(good, ddof=1), *np.percentile(good, [0, 50, 90, 99, 100])]
        assert statistics == pytest.approx(expected)


def test_outliers_are_judged_among_like_sizes_and_told_apart():
    usual = [1000 + 10 * (number % 20) for number in range(100)]
    run = timed_run(
        "run",
        [*usual, *(time * 100 for time in usual), 9000, 8000, 7000],
        size=[100] * 100 + [10_000] * 100 + [100] * 3,
        states=[50] * 100 + [5000] * 100 + [450, 50, 50],
        spread_ns=[None] * 202 + [30],
    )
    printed = casewise("report", "run").stdout
    assert run.summary["outliers"].to_list() == [3]
    assert (
        "1 did more work" in printed and "1 did no more work" in printed and "1 took as" in printed
    )


def test_outliers_without_a_known_cause_are_only_counted():
    timed_run("run", [1000] * 20 + [9000], states=[None] * 21)
    assert "1 case took far longer than others of like size.\n" in casewise("report", "run").stdout


def test_the_exponent_equals_numpy_or_is_withheld():
    rng = np.random.default_rng(2)
    sizes = rng.integers(10, 10_000, 300)
    times = (sizes**1.5 * rng.lognormal(2, 0.2, 300)).astype(int)
    timed_run("sweep", times.tolist(), size=sizes.tolist())
    slope = np.polyfit(np.log(sizes), np.log(times), 1)[0]
    assert f"size^{slope:.2f}" in casewise("report", "sweep").stdout
    timed_run("alike", times.tolist(), size=(1000 + sizes % 50).tolist())
    assert "too alike" in casewise("report", "alike").stdout


def test_against_lists_changed_answers_first_and_weighs_the_noise():
    rng = np.random.default_rng(3)

    def times(factor):
        return (rng.lognormal(0, 0.03, 50) * factor * 10_000).astype(int).tolist()

    timed_run("before", times(1))
    timed_run("same", times(1.02))
    timed_run("slower", times(2), jobs=8, answer=["1"] * 49 + ["7"], file=["renamed.in"] * 50)
    same = casewise("report", "same", "--against", "before")
    assert "No answer changed" in same.stdout and "within the noise" in same.stdout
    assert same.stderr == ""
    slower = casewise("report", "slower", "--against", "before", expect=1)
    assert slower.stdout.splitlines()[2].split() == ["renamed.in", "50", "1", "7"]
    assert re.search(r"(1\.9|2\.0)\d× slower, which stands clear", slower.stdout)
    assert "Largest regressions" in slower.stdout and "job counts differ" in slower.stderr


def test_against_warns_when_nothing_pairs_and_pairs_two_lone_programs():
    timed_run("before", [100], digest=["a"])
    timed_run("now", [100], digest=["b"])
    assert "nothing was compared" in casewise("report", "now", "--against", "before").stderr
    write(
        {
            "1.in": MARCH,
            "old.py": f"print({MARCH_ANSWER!r})",
            "new.py": f"print({MARCH_ANSWER!r}); 1/0",
        }
    )
    for name in ("old", "new"):
        printed = casewise("judge", "1.in", f"{name}.py", "--no-sandbox", "-o", name).stdout
    assert "0 passed every file" in printed
    assert "1 answer changed" in casewise("report", "new", "--against", "old", expect=1).stdout


def test_the_latest_run_is_the_default_and_a_rerun_drops_its_report():
    assert "no solve" in casewise("report", expect=2).stderr
    write({"1.in": MARCH, "2.in": BLOXORZ})
    pipeline.solve("1.in")
    latest = pipeline.solve("2.in").path
    assert "bloxorz" in casewise("report").stdout
    assert {"report.html", "summary.csv", "summary.parquet", "answers/2.ans"} < set(tree(latest))
    pipeline.solve("2.in", out=latest)
    assert "report.html" not in tree(latest)
    write({"report.html": "mine"}, latest)
    casewise("report", expect=2)
    assert tree(latest)["report.html"] == "mine"


def test_a_million_rows_make_a_small_page_that_keeps_the_extremes():
    rng, count = np.random.default_rng(4), 1_000_000
    times = rng.lognormal(9, 2, count).astype(int) + 2
    times[123_456], times[654_321] = 10**12, 1
    sizes = rng.integers(4, 10**6, count).tolist()
    files = [f"{number // 20}.in" for number in range(count)]
    timed_run("run", times.tolist(), size=sizes, states=sizes, file=files)
    casewise("report", "run", "--by", "file")
    page = Path("run/report.html").read_bytes()
    assert len(page) < 10_000_000
    assert b"6172.in: case 123457" in page and b"32716.in: case 654322" in page


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "window-size=1300,2400",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
    yield driver
    driver.quit()


def opened(browser, *arguments, expect=0):
    """The page's headings, once it is shown to load with no error and no request."""
    casewise("report", "run", *arguments, expect=expect)
    address = Path("run/report.html").absolute().as_uri()
    browser.get_log("performance")
    browser.get(address)
    charts = browser.find_elements(By.CLASS_NAME, "chart")
    wait_for(lambda: all(chart.find_elements(By.CLASS_NAME, "main-svg") for chart in charts))
    assert browser.get_log("browser") == []
    events = [json.loads(each["message"])["message"] for each in browser.get_log("performance")]
    asked = {
        e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in asked if not url.startswith("data:")} == {address}
    assert browser.find_elements(By.TAG_NAME, "img") == []
    return [heading.text for heading in browser.find_elements(By.TAG_NAME, "h2")]


def test_the_page_works_offline_and_shows_names_as_text(browser):
    write({f"{HOSTILE}.in": MARCH, "<b>2.in": BLOXORZ, "<!--<script>.in": "0 0\nx\n"}, "tests")
    pipeline.solve("tests", out="run")
    headings = opened(browser)
    assert headings[:5] == [
        "Findings", "Distribution", "Cumulative distribution", "Time against size", "Time against states",
    ]  # fmt: skip
    assert {"Slowest cases", "Files", "Faults"} < set(headings)
    assert HOSTILE in browser.find_element(By.TAG_NAME, "main").text
    hovered = set()
    for point in browser.find_elements(
        By.CSS_SELECTOR, "section:nth-of-type(4) .scatterlayer .point"
    ):
        webdriver.ActionChains(browser).move_to_element(point).pause(0.2).perform()
        hovered |= {
            line.text for line in browser.find_elements(By.CSS_SELECTOR, ".hovertext .line")
        }
    assert {f"{HOSTILE}.in: case 1", "<b>2.in: case 2"} <= hovered
    table = browser.find_element(By.XPATH, "//section[h2='Slowest cases']//table")
    for sizes in (["18", "15", "6", "4"], ["4", "6", "15", "18"]):
        table.find_element(By.XPATH, ".//button[.='Size']").click()
        assert [
            cell.text for cell in table.find_elements(By.CSS_SELECTOR, "td:nth-child(5)")
        ] == sizes


@pytest.mark.parametrize(
    ("text", "finding"), [("0\n", "No case was timed"), ("1 4\nX..O\n", "The only case timed")]
)
def test_an_empty_run_and_a_one_case_run(browser, text, finding):
    pipeline.solve(write({"1.in": text}, "tests"), out="run")
    opened(browser, "--against", "run")
    shown = browser.find_element(By.TAG_NAME, "main").text
    assert finding in shown and not re.search(r"NaN|None|null", shown)


@pytest.mark.parametrize("command", ["grade", "judge"])
def test_the_page_of_a_class(browser, command):
    write({"1.in": MARCH}, "tests")
    if command == "grade":
        write({f"{HOSTILE}/1.out": MARCH_ANSWER, "bob/1.out": "Case 1: 1\n"}, "class")
    else:
        require_sandbox()
        write({f"{HOSTILE}.cpp": solution("march"), "bob.py": "print('Case 1: 1')"}, "class")
    casewise(command, "tests", "class", "-o", "run")
    headings = set(opened(browser))
    assert {"Score distribution", "Submissions × files", "Hardest cases"} < headings
    assert ("Times per program" in headings) == (command == "judge")
    assert "The hardest case is 1.in: case 2" in browser.find_element(By.ID, "findings").text
    assert HOSTILE in [tick.text for tick in browser.find_elements(By.CSS_SELECTOR, ".ytick text")]
