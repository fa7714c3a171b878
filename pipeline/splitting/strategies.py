"""Three ways to find where cases end: by what a solver prints, where it stops, and by trial."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import median

from pipeline.cases.layout import Layout
from pipeline.programs.execution import Ending
from pipeline.splitting.divisions import (
    Division,
    by_framing,
    divide,
    heads,
    layouts,
    one_line_back,
    skip_blanks,
    text_of,
)
from pipeline.splitting.probe import Probe

_BUFFER_BYTES = 4000  # output that comes in pieces this large was held back
_LIKELY = 10  # divisions by prints, which are tried before the slower ways
_FIRST_CASES = 3  # that suggest a framing
_MOST_COUNTS, _SHORT_CASE, _LONGEST_TRIED = 5, 12, 400


def find_divisions(probe: Probe) -> Iterator[Division]:
    """Yield ways to divide the file, the likeliest first. Raises GaveUp."""
    first = probe.lines[min(skip_blanks(probe.lines, 0), len(probe.lines) - 1)].strip()
    count = int(first) if first.isdecimal() and len(first) < 10 else None
    is_flushed = len(probe.prints) > 1 and median(probe.prints.values()) < _BUFFER_BYTES
    # More prints than the count allows are likely answers to queries within the cases.
    is_busy = count is not None and count > 1 and len(probe.prints) > count + 1
    by_prints = _by_prints(probe) if is_flushed else iter(())
    yield from islice(by_prints, 0 if is_busy else _LIKELY)
    yield from _by_stops(probe)
    yield from islice(by_prints, _LIKELY if is_busy else 0)
    yield from _by_trials(probe, is_flushed=is_flushed)
    yield from by_prints


def _by_prints(probe: Probe) -> Iterator[Division]:
    """A case ends where the solver prints, or else one line before."""
    lines = probe.lines
    if probe.exact < len(lines):
        for ends in _readings(probe, [end for end in probe.prints if end < probe.exact]):
            for head in (1, 0):
                yield from by_framing(lines, head, ends, is_closed=probe.stops_by_itself)
        probe.watch_closely()
    for ends in _readings(probe, list(probe.prints)):
        if probe.labels in (None, len(ends)):
            for head in heads(lines, ends, len(ends)):
                for layout in layouts(text_of(lines[:head]), len(ends)):
                    yield from divide(lines, layout, [head, *ends])


def _readings(probe: Probe, prints: list[int]) -> Iterator[list[int]]:
    """The first print may be a label or a title, and the last a closing remark."""
    total, found = len(probe.lines), []
    for shifted in (
        [min(end, total) for end in prints],
        [one_line_back(probe.lines, end) for end in prints],
    ):
        found += [shifted, shifted[1:], shifted[:-1], shifted[1:-1]]
    first = probe.lines[0].strip()
    found.sort(key=lambda ends: str(len(ends)) != first)
    for at, ends in enumerate(found):
        if len(ends) > 1 and ends[0] > 0 and len(set(ends)) == len(ends) and ends not in found[:at]:
            yield ends


def _counts(probe: Probe) -> Iterator[tuple[int, int, Layout]]:
    """Yield each number that may count the cases, with the lines up to it."""
    lines, top = probe.lines, skip_blanks(probe.lines, 0)
    places = [
        (at, each)
        for at in range(top, min(top + 1, len(lines)))
        for each in re.finditer(r"(?<!\S)[0-9]{1,9}(?!\S)", lines[at])
    ]
    # After a preamble that counts its own lines; or wherever the number of answers stands alone.
    later = [top + 1 + int(each[0]) for _, each in places[:3]] + [top + 1, top + 2]
    wanted = str(probe.labels or probe.output.count(b"\n"))
    places = [place for place in places[:4] if probe.labels in (None, int(place[1][0]))]
    later = [at for at, line in enumerate(lines[:100_000]) if line.strip() == wanted][:2] + later
    for at in dict.fromkeys(at for at in later if top < at < len(lines)):
        if (each := re.fullmatch(r"[0-9]{1,9}", lines[at].rstrip())) and probe.labels in (
            None,
            int(each[0]),
        ):
            places.append((at, each))
    places.sort(key=lambda place: place[1][0] != wanted)
    for at, each in [place for place in places if 1 < int(place[1][0]) < len(lines)][:_MOST_COUNTS]:
        before, after = lines[at][: each.start()], lines[at][each.end() :]
        yield int(each[0]), at + 1, Layout(text_of(lines[:at]) + before, after + "\n", "", "")


def _by_stops(probe: Probe) -> Iterator[Division]:
    """Told that there is one case, a solver stops reading at that case's end."""
    lines = probe.lines
    for count, start, counted in _counts(probe):
        stops = []
        for told in range(1, min(count, _FIRST_CASES + 1)):
            if (stop := probe.stop_of(counted.opening(told), start)) is None:
                break
            stops.append(stop)
        if len(stops) < min(count - 1, _FIRST_CASES):
            continue
        for looks_ahead in (False, True):
            ends = [one_line_back(lines, stop) if looks_ahead else stop for stop in stops]
            ends += [skip_blanks(lines, len(lines), -1)] * (len(ends) == count - 1)
            if sorted({start, *ends}) != [start, *ends]:
                continue
            yield from by_framing(lines, start, ends, is_closed=False)
            for head in dict.fromkeys(
                [start, *(at for at in heads(lines, ends, count) if at > start)]
            ):
                layout = replace(
                    counted, after_count=f"{counted.after_count}{text_of(lines[start:head])}"
                )
                if bounds := _stop_by_stop(probe, layout, [head, *ends], count, looks_ahead):
                    yield from divide(lines, layout, bounds)


def _stop_by_stop(
    probe: Probe, layout: Layout, bounds: list[int], count: int, looks_ahead: bool
) -> list[int] | None:
    def end_from(start: int) -> int | None:
        stop = probe.stop_of(layout.opening(1), start)
        return stop - 1 if stop and looks_ahead else stop

    if len(bounds) > 3 and end_from(bounds[1]) != bounds[2]:  # so the head is wrong
        return None
    last = skip_blanks(probe.lines, len(probe.lines), -1)
    while len(bounds) <= count:
        end = last if len(bounds) == count else end_from(bounds[-1])
        if end is None or end <= bounds[-1]:
            return None
        bounds.append(end)
    return bounds


def _by_trials(probe: Probe, *, is_flushed: bool) -> Iterator[Division]:
    """Without a count, a case ends where the parts before and after give the whole's output."""
    lines = probe.lines
    last = skip_blanks(lines, len(lines), -1)
    is_closed = probe.stops_by_itself and last > 1
    layout = Layout("", None, "", text_of(lines[last - 1 :]) if is_closed else "")
    last, bounds, printed = last - is_closed, [0], len(probe.tokens)
    if is_flushed:
        probe.watch_closely()
    while bounds[-1] < last:
        cut = _next_cut(probe, layout, bounds[-1], last, printed, is_flushed)
        bounds.append(cut[0] if cut else last)
        printed -= cut[1] if cut else 0
        if len(bounds) == _FIRST_CASES + 1 and bounds[-1] < last:
            yield from by_framing(lines, 0, bounds[1:], is_closed=is_closed)
    if len(bounds) > 2:
        yield from divide(lines, layout, bounds)


def _next_cut(
    probe: Probe, layout: Layout, start: int, last: int, printed: int, is_flushed: bool
) -> tuple[int, int] | None:
    """Return a case's end, and how many of the `printed` tokens that remain are its own."""
    lines = probe.lines

    def tokens_of(start: int, end: int) -> list[bytes]:
        run = probe.run(layout, ["\n".join(lines[start:end])])
        return run.output.split() if run.ending is Ending.OK else []

    expected = _without_numbers(probe, probe.tokens[len(probe.tokens) - printed :])
    for end in _cuts(probe, start, last, is_flushed):
        own = _without_numbers(probe, tokens_of(start, end))
        is_start = 0 < len(own) < printed and own == expected[: len(own)]
        if is_start and _without_numbers(probe, tokens_of(end, last)) == expected[len(own) :]:
            return end, len(own)
    return None


def _without_numbers(probe: Probe, tokens: list[bytes]) -> list[bytes]:
    """Blank the number in each label, which depends on where a case stands."""
    first = probe.tokens[: probe.label_tokens]
    if not first:
        return tokens
    found, size = list(tokens), len(first)
    pattern = re.compile(re.sub(rb"[0-9]+", rb"[0-9]+", re.escape(first[-1])))
    for at in range(size - 1, len(tokens)):
        if tokens[at - size + 1 : at] == first[:-1] and pattern.fullmatch(tokens[at]):
            found[at] = first[-1]
    return found


def _cuts(probe: Probe, start: int, last: int, is_flushed: bool) -> Sequence[int]:
    """Return where the case at `start` may end, the nearest first."""
    lines = probe.lines
    if is_flushed:
        ends = sorted({at for end in probe.prints if end > start for at in (end - 1, end)})
    else:
        top = skip_blanks(lines, start)
        sizes = [
            int(word)
            for word in lines[min(top, last - 1)].split()[:4]
            if word.isdecimal() and len(word) < 9
        ]
        near = range(
            start + 1, start + 1 + (_SHORT_CASE if probe.is_slow_to_start else _LONGEST_TRIED)
        )
        blank = next((at for at in range(top, last) if not lines[at].strip()), last)
        ends = sorted(
            {
                *near,
                blank + 1,
                *(top + size + more for size in (*sizes, sum(sizes[:2])) for more in range(4)),
            }
        )
    return [end for end in ends if start < end < last][
        : 3 * _SHORT_CASE if probe.is_slow_to_start else _LONGEST_TRIED
    ]
