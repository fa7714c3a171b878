# cython: language_level=3, infer_types=True, cdivision=True, auto_pickle=False
"""The compiled loops over many cases: framing them, and parsing, solving and timing each.

A kernel handles what is well formed and declines the rest; the reference parser words the error.
"""

import cython
from cython.cimports.cpython.buffer import PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.stdlib import llabs, qsort, realloc
from cython.cimports.libc.string import memset
from cython.cimports.pipeline.builtin.maps.bits import clock_ns, is_space, publish, text_t
from cython.cimports.pipeline.builtin.maps.kernel import DECLINED, Buffer, Cursor, Frame

from pipeline.builtin.maps import limits

MAX_CELLS = cython.declare(int64_t, limits.MAX_CELLS)
MAX_SIDE = cython.declare(int64_t, limits.MAX_SIDE)
CASES_LOOKED_AHEAD = cython.declare(int64_t, limits.CASES_LOOKED_AHEAD)


def reserve(buffer: cython.pointer[Buffer], size: cython.size_t) -> cython.int:
    """Grow `buffer` and touch the new part, so that no case is charged for its page faults."""
    if size > buffer.capacity:
        memory: cython.p_char = cython.cast(cython.p_char, realloc(buffer.memory, size))
        if not memory:
            raise MemoryError
        memset(memory + buffer.capacity, 0, size - buffer.capacity)
        buffer.memory, buffer.capacity = memory, size
    return 0


def size_allowed(rows: int64_t, columns: int64_t) -> cython.bint:
    return 1 <= rows <= MAX_SIDE and 1 <= columns <= MAX_SIDE and rows * columns <= MAX_CELLS


@cython.cfunc
@cython.inline
def numbers(column: bytes) -> cython.pointer[int64_t]:
    return cython.cast(cython.pointer[int64_t], cython.cast(cython.p_char, column))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def compare(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    first: int64_t = cython.cast(cython.pointer[int64_t], left)[0]
    second: int64_t = cython.cast(cython.pointer[int64_t], right)[0]
    return (first > second) - (first < second)


@cython.cfunc
@cython.exceptval(check=False)
def median(samples: cython.pointer[int64_t], count: int64_t) -> int64_t:
    if count > 1:
        qsort(samples, count, cython.sizeof(int64_t), compare)
    return (samples[(count - 1) // 2] + samples[count // 2]) // 2


class Kernel:
    """One problem's solver. It keeps its buffers from case to case, and is not thread-safe."""

    def prepare(self, text: text_t, end: text_t) -> cython.int:
        """Read the header and reserve memory, outside the case's time. Return 0 or DECLINED."""
        raise NotImplementedError

    def parse(self, text: text_t, end: text_t) -> cython.int:
        """Read the prepared case, and return its quirks as flags, or DECLINED."""
        return DECLINED

    def search(self) -> int64_t:
        """Return the parsed case's answer, or UNREACHABLE, and set `states`."""
        raise NotImplementedError

    def frame(self, cursor: cython.pointer[Cursor], end: text_t) -> cython.int:
        """Move `cursor` from a case's first byte to its end. Returns a Frame."""
        raise NotImplementedError

    def parses(self, text: text_t, end: text_t) -> cython.bint:
        return self.prepare(text, end) != DECLINED and self.parse(text, end) != DECLINED

    def accepts(self, case: bytes) -> bool:
        text: text_t = case
        return self.parses(text, text + len(case))

    def skim(
        self, data: bytes, position: int64_t, line: int64_t, wanted: int64_t, ended: cython.bint
    ) -> tuple[object, ...]:
        """Frame the plain cases from `position` on.

        Returns their starts, ends (both from the first start) and lines, the span that they
        cover, the line where it ends, and whether more data might have framed more.
        """
        self.ended = ended
        base: text_t = data
        end: text_t = base + len(data)
        room: int64_t = min(wanted, len(data) // 4 + 1)
        columns = [bytes(8 * room) for _ in range(3)]
        starts, ends, lines = numbers(columns[0]), numbers(columns[1]), numbers(columns[2])
        cursor: Cursor = Cursor(base + position, line)
        count: int64_t = 0
        confirmed: int64_t = 0
        first: int64_t = position
        result: cython.int = Frame.FRAMED
        while count < room:
            while cursor.at < end and is_space(cursor.at[0]):
                cursor.line += cursor.at[0] == 10
                cursor.at += 1
            if count == 0:
                first = cursor.at - base
            starts[count], lines[count] = cursor.at - base - first, cursor.line
            result = self.frame(cython.address(cursor), end)
            if result in (Frame.ODD, Frame.STARVED):
                break
            ends[count] = cursor.at - base - first
            count += 1
            if result == Frame.FRAMED and confirmed == count - 1:
                confirmed, line = count, cursor.line
            elif count - confirmed > CASES_LOOKED_AHEAD:
                confirmed += 1
                line = -1
        if line < 0:
            case: int64_t = confirmed - 1
            line = lines[case] + data.count(b"\n", first + starts[case], first + ends[case])
        last: int64_t = first + ends[confirmed - 1] if confirmed else first
        framed = [column[: 8 * confirmed] for column in columns]
        return (*framed, first, last, line, result == Frame.STARVED)

    def solve(
        self, data: bytes, starts: bytes, ends: bytes, repeat: int64_t, heartbeat: object
    ) -> list[bytes]:
        """Return int64 columns: answer, flags, size, states, parse, solve and spread times."""
        base: text_t = data
        columns = [bytes(len(starts)) for _ in range(7)]
        cells: cython.pointer[int64_t][7]
        index: int64_t
        for index in range(7):
            cells[index] = numbers(columns[index])
        scratch = bytes(16 * repeat)
        parse_times = numbers(scratch)
        solve_times = parse_times + repeat
        shared: cython.Py_buffer
        PyObject_GetBuffer(heartbeat, cython.address(shared), PyBUF_WRITABLE)
        counters = cython.cast(cython.pointer[int64_t], shared.buf)
        run: int64_t
        try:
            for index in range(len(starts) // 8):
                text: text_t = base + numbers(starts)[index]
                end: text_t = base + numbers(ends)[index]
                publish(counters + 1, index)
                cells[1][index] = self.prepare(text, end)
                for run in range(repeat):
                    publish(counters + 2, counters[2] + 1)
                    started: int64_t = clock_ns()
                    if cells[1][index] != DECLINED:
                        cells[1][index] = self.parse(text, end)
                    if cells[1][index] == DECLINED:
                        break
                    parsed: int64_t = clock_ns()
                    cells[0][index] = self.search()
                    parse_times[run], solve_times[run] = parsed - started, clock_ns() - parsed
                else:
                    cells[2][index], cells[3][index] = self.size, self.states
                    cells[4][index] = median(parse_times, repeat)
                    cells[5][index] = median(solve_times, repeat)
                    for run in range(repeat):
                        solve_times[run] = llabs(solve_times[run] - cells[5][index])
                    cells[6][index] = median(solve_times, repeat)
        finally:
            PyBuffer_Release(cython.address(shared))
        return columns
