# cython: language_level=3, infer_types=True, cdivision=True, auto_pickle=False
"""The compiled framing and parsing of Bloxorz cases, 16 cells at a time, into 8×8 tiles."""

import cython
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memchr, memcpy, memset
from cython.cimports.pipeline.builtin.bloxorz.layout import BOARDS_BYTES, Ground
from cython.cimports.pipeline.builtin.maps import bits, kernel
from cython.cimports.pipeline.builtin.maps.bits import is_space, skip_blanks, skip_spaces, text_t
from cython.cimports.pipeline.builtin.maps.kernel import DECLINED, Cursor, Frame, Kernel

from pipeline.builtin.bloxorz import parsing, rules

ODD_SIZE = cython.declare(cython.int, parsing.ODD_SIZE)
NO_BORDER = cython.declare(cython.int, parsing.NO_BORDER)
LOWER_CASE = cython.declare(cython.int, parsing.LOWER_CASE)
LEAST_SIDE = cython.declare(int64_t, rules.SIDES[0])
MOST_SIDE = cython.declare(int64_t, rules.SIDES[1])


@cython.cfunc
@cython.exceptval(check=False)
def read_size(at: text_t, end: text_t, size: cython.pointer[int64_t]) -> text_t:
    """Read a line `R C` and return its end. `size[0]` is -1 for any other line."""
    at = bits.read_number(at, end, size)
    at = skip_blanks(bits.read_number(skip_blanks(at, end), end, size + 1), end)
    if size[1] < 0 or (at < end and at[0] != 10):
        size[0] = -1
    return at


@cython.cclass
class Parser(Kernel):
    def __dealloc__(self) -> None:
        free(self.ground.memory)
        free(self.boards.memory)
        free(self.lists.memory)

    def frame(self, cursor: cython.pointer[Cursor], end: text_t) -> cython.int:
        size: int64_t[2]
        at: text_t = read_size(cursor.at, end, size)
        if at == end:
            return Frame.STARVED
        if not kernel.size_allowed(size[0], size[1]):
            return Frame.ODD
        _row: int64_t
        for _row in range(size[0]):
            while at < end and is_space(at[0]):
                cursor.line += at[0] == 10
                at += 1
            if at < end and (48 <= at[0] <= 57 or at[0] == 43 or at[0] == 45):
                return Frame.ODD
            at = cython.cast(text_t, memchr(at, 10, end - at))
            if not at:
                return Frame.STARVED
        if read_size(skip_spaces(at, end), end, size) == end:
            return Frame.STARVED
        while is_space(at[-1]):
            at -= 1
        cursor.at = at
        return Frame.FRAMED if size[0] >= 0 else Frame.ODD

    def prepare(self, text: text_t, end: text_t) -> cython.int:
        size: int64_t[2]
        self.header = read_size(text, end, size) - text
        if not kernel.size_allowed(size[0], size[1]) or size[0] * size[1] > end - text:
            return DECLINED
        self.rows, self.columns, self.size = size[0], size[1], size[0] * size[1]
        self.stride = (self.columns + 15) // 16 * 2 + 1
        self.tiles = ((self.rows + 7) // 8 + 2) * self.stride
        kernel.reserve(cython.address(self.ground), self.tiles * cython.sizeof(Ground))
        kernel.reserve(cython.address(self.boards), (3 * self.tiles + 1) * BOARDS_BYTES)
        kernel.reserve(cython.address(self.lists), 2 * self.tiles * cython.sizeof(int32_t))
        return 0

    def parse(self, text: text_t, end: text_t) -> cython.int:
        memset(self.ground.memory, 0, self.tiles * cython.sizeof(Ground))
        self.mark_count, self.target = 0, -1
        flags: cython.int = 0
        if min(self.rows, self.columns) < LEAST_SIDE or max(self.rows, self.columns) > MOST_SIDE:
            flags = ODD_SIZE
        at: text_t = text + self.header
        row: int64_t
        for row in range(self.rows):
            at = skip_spaces(at, end)
            if end - at < self.columns:
                return DECLINED
            flags |= self.parse_row(row, at, end)
            at = skip_blanks(at + self.columns, end)
            if flags == DECLINED or (at < end and at[0] != 10):
                return DECLINED
        if skip_spaces(at, end) < end or self.target < 0 or self.mark_count == 0:
            return DECLINED
        if self.mark_count == 2:
            gap: int64_t = self.marks[1] - self.marks[0]
            if gap != self.columns and (gap != 1 or self.marks[1] % self.columns == 0):
                return DECLINED
        return flags

    def parse_row(self, row: int64_t, text: text_t, end: text_t) -> cython.int:
        ground = cython.cast(cython.pointer[Ground], self.ground.memory)
        ground += (row // 8 + 1) * self.stride
        shift: cython.int = row % 8 * 8
        columns: int64_t = self.columns
        flags: cython.int = 0
        any_solid: uint64_t = 0
        spare: uint8_t[16]
        column: int64_t
        for column in range(0, columns, 16):
            cells: text_t = text + column
            inside: uint32_t = 0xFFFF
            if columns - column < 16:
                inside = (1 << (columns - column)) - 1
                if end - cells < 16:
                    memset(spare, 0, 16)
                    cells = cython.cast(text_t, memcpy(spare, cells, end - cells))
            solid: uint64_t = ~bits.between16(cells, 35, 35) & inside
            rigid: uint64_t = ~bits.between16(cells, 69, 69) & solid
            others: uint64_t = ~bits.between16(cells, 46, 46) & rigid
            while others:
                bit: cython.int = bits.lowest_bit(others)
                others &= others - 1
                flags |= self.note_letter(cells[bit], row * columns + column + bit)
                rigid ^= cython.cast(uint64_t, cells[bit] == 101) << bit
            any_solid |= solid
            ground[0].solid |= (solid & 255) << shift
            ground[0].rigid |= (rigid & 255) << shift
            ground[1].solid |= (solid >> 8) << shift
            ground[1].rigid |= (rigid >> 8) << shift
            ground += 2
        on_edge: cython.bint = row == 0 or row == self.rows - 1
        if (on_edge and any_solid) or text[0] != 35 or text[columns - 1] != 35:
            flags |= NO_BORDER
        return flags

    def note_letter(self, letter: uint8_t, cell: int64_t) -> cython.int:
        if letter | 32 == ord("x") and self.mark_count < 2:
            self.marks[self.mark_count] = cell
            self.mark_count += 1
        elif letter | 32 == ord("o") and self.target < 0:
            self.target = cell
        elif letter != ord("e"):
            return DECLINED
        return LOWER_CASE if letter & 32 else 0
