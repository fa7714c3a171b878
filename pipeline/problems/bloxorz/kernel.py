# cython: language_level=3, infer_types=True, cdivision=True, auto_pickle=False
"""The Bloxorz kernel: breadth-first search on 8×8 tiles, 64 cells at a time.

A board holds a bit for each cell of a tile, at 8 × row + column. A lying box has the bit of its
top left cell. Each level visits only the tiles that hold part of the frontier, so the search is
O(cells) on any map. A ring of empty tiles spares it every bounds check.
"""

import cython
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memchr, memcpy, memset
from cython.cimports.pipeline.problems.bloxorz.wide import Boards, has_wide, level_wide
from cython.cimports.pipeline.problems.maps.bits import (
    between16,
    count_bits,
    is_space,
    lowest_bit,
    read_number,
    skip_blanks,
    skip_spaces,
    text_t,
)
from cython.cimports.pipeline.problems.maps.kernel import (
    DECLINED,
    FRAMED,
    ODD,
    STARVED,
    UNREACHABLE,
    Buffer,
    Cursor,
    Kernel,
    reserve,
    size_allowed,
)

from pipeline.problems.bloxorz import parsing, rules

ODD_SIZE = cython.declare(cython.int, parsing.ODD_SIZE)
NO_BORDER = cython.declare(cython.int, parsing.NO_BORDER)
LOWER_CASE = cython.declare(cython.int, parsing.LOWER_CASE)
LEAST_SIDE = cython.declare(int64_t, rules.SIDES[0])
MOST_SIDE = cython.declare(int64_t, rules.SIDES[1])

Ground = cython.struct(solid=uint64_t, rigid=uint64_t)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def first_columns(count: cython.int) -> uint64_t:
    return cython.cast(uint64_t, 0x0101010101010101) * ((1 << count) - 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def east(board: uint64_t, steps: cython.int) -> uint64_t:
    """`board` moved east. `east(board, 8 - n)` is what `west(board, n)` pushes off the tile."""
    return (board << steps) & ~first_columns(steps)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def west(board: uint64_t, steps: cython.int) -> uint64_t:
    return (board & ~first_columns(steps)) >> steps


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def arrive(
    unseen: cython.pointer[Boards],
    frontier: cython.pointer[Boards],
    standing: uint64_t,
    across: uint64_t,
    down: uint64_t,
) -> cython.int:
    """Move the legal, unseen states among these to a tile's frontier. 1 if that wakes the tile."""
    standing &= unseen.standing
    across &= unseen.across
    down &= unseen.down
    asleep: cython.int = (frontier.standing | frontier.across | frontier.down) == 0
    unseen.standing ^= standing
    unseen.across ^= across
    unseen.down ^= down
    frontier.standing |= standing
    frontier.across |= across
    frontier.down |= down
    return asleep & ((standing | across | down) != 0)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def roll(
    now: Boards,
    tile: int64_t,
    stride: int64_t,
    unseen: cython.pointer[Boards],
    frontier: cython.pointer[Boards],
    awake: cython.pointer[int32_t],
) -> cython.pointer[int32_t]:
    """Roll every box of one tile four ways, and list at `awake` the tiles that this wakes."""
    s, a, d = now.standing, now.across, now.down
    unseen += tile
    frontier += tile
    awake[0] = tile
    awake += arrive(
        unseen,
        frontier,
        east(a, 2) | west(a, 1) | d << 16 | d >> 8,
        east(s, 1) | west(s, 2) | a << 8 | a >> 8,
        east(d, 1) | west(d, 1) | s << 8 | s >> 16,
    )
    awake[0] = tile + 1
    awake += arrive(unseen + 1, frontier + 1, west(a, 6), west(s, 7), west(d, 7))
    awake[0] = tile - 1
    awake += arrive(unseen - 1, frontier - 1, east(a, 7), east(s, 6), east(d, 7))
    awake[0] = tile + stride
    awake += arrive(unseen + stride, frontier + stride, d >> 48, a >> 56, s >> 56)
    awake[0] = tile - stride
    awake += arrive(unseen - stride, frontier - stride, d << 56, a << 56, s << 48)
    return awake


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def legal(ground: cython.pointer[Ground], stride: int64_t) -> Boards:
    solid: uint64_t = ground.solid
    return Boards(
        ground.rigid,
        solid & (west(solid, 1) | east(ground[1].solid, 7)),
        solid & (solid >> 8 | ground[stride].solid << 56),
        0,
    )


@cython.cfunc
@cython.exceptval(check=False)
def read_size(at: text_t, end: text_t, size: cython.pointer[int64_t]) -> text_t:
    """Read a line `R C` and return its end. `size[0]` is -1 for any other line."""
    at = read_number(at, end, size)
    at = skip_blanks(read_number(skip_blanks(at, end), end, size + 1), end)
    if size[1] < 0 or (at < end and at[0] != 10):
        size[0] = -1
    return at


@cython.final
@cython.cclass
class Solver(Kernel):
    ground: Buffer
    boards: Buffer  # the unseen states, then the frontiers of this level and the next
    lists: Buffer
    rows: int64_t
    columns: int64_t
    stride: int64_t
    tiles: int64_t
    header: int64_t
    marks: int64_t[2]  # the cells of X, as row × columns + column
    mark_count: cython.int
    target: int64_t

    def __dealloc__(self) -> None:
        free(self.ground.memory)
        free(self.boards.memory)
        free(self.lists.memory)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def frame(self, cursor: cython.pointer[Cursor], end: text_t) -> cython.int:
        size: int64_t[2]
        at: text_t = read_size(cursor.at, end, size)
        if at == end:
            return STARVED
        if not size_allowed(size[0], size[1]):
            return ODD
        _row: int64_t
        for _row in range(size[0]):
            while at < end and is_space(at[0]):
                cursor.line += at[0] == 10
                at += 1
            if at < end and (48 <= at[0] <= 57 or at[0] == 43 or at[0] == 45):
                return ODD
            at = cython.cast(text_t, memchr(at, 10, end - at))
            if not at:
                return STARVED
        if read_size(skip_spaces(at, end), end, size) == end:
            return STARVED
        while is_space(at[-1]):
            at -= 1
        cursor.at = at
        return FRAMED if size[0] >= 0 else ODD

    @cython.cfunc
    @cython.exceptval(-2, check=False)
    def prepare(self, text: text_t, end: text_t) -> cython.int:
        size: int64_t[2]
        self.header = read_size(text, end, size) - text
        if not size_allowed(size[0], size[1]) or size[0] * size[1] > end - text:
            return DECLINED
        self.rows, self.columns, self.size = size[0], size[1], size[0] * size[1]
        self.stride = (self.columns + 15) // 16 * 2 + 1
        self.tiles = ((self.rows + 7) // 8 + 2) * self.stride
        reserve(cython.address(self.ground), self.tiles * cython.sizeof(Ground))
        reserve(cython.address(self.boards), (3 * self.tiles + 1) * cython.sizeof(Boards))
        reserve(cython.address(self.lists), 2 * self.tiles * cython.sizeof(int32_t))
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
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

    @cython.cfunc
    @cython.exceptval(check=False)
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
            solid: uint64_t = ~between16(cells, 35, 35) & inside
            rigid: uint64_t = ~between16(cells, 69, 69) & solid
            others: uint64_t = ~between16(cells, 46, 46) & rigid
            while others:
                bit: cython.int = lowest_bit(others)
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

    @cython.cfunc
    @cython.exceptval(check=False)
    def note_letter(self, letter: uint8_t, cell: int64_t) -> cython.int:
        if letter | 32 == ord("x") and self.mark_count < 2:
            self.marks[self.mark_count] = cell
            self.mark_count += 1
        elif letter | 32 == ord("o") and self.target < 0:
            self.target = cell
        elif letter != ord("e"):
            return DECLINED
        return LOWER_CASE if letter & 32 else 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def tile_of(self, cell: int64_t) -> int64_t:
        return (cell // self.columns // 8 + 1) * self.stride + cell % self.columns // 8

    @cython.cfunc
    @cython.exceptval(check=False)
    def bit_of(self, cell: int64_t) -> uint64_t:
        return cython.cast(uint64_t, 1) << (cell // self.columns % 8 * 8 + cell % self.columns % 8)

    @cython.cfunc
    @cython.exceptval(-2, check=False)
    def search(self) -> int64_t:
        stride, tiles = self.stride, self.tiles
        ground = cython.cast(cython.pointer[Ground], self.ground.memory)
        aligned: cython.size_t = (cython.cast(cython.size_t, self.boards.memory) + 31) // 32 * 32
        unseen = cython.cast(cython.pointer[Boards], aligned)
        current, following = unseen + tiles, unseen + 2 * tiles
        active = cython.cast(cython.pointer[int32_t], self.lists.memory)
        woken = active + tiles
        memset(unseen, 0, 3 * tiles * cython.sizeof(Boards))
        tile: int64_t
        for tile in range(stride, tiles - stride):
            unseen[tile] = legal(ground + tile, stride)

        start: uint64_t = self.bit_of(self.marks[0])
        standing: uint64_t = start if self.mark_count == 1 else 0
        down: uint64_t = start - standing if self.marks[1] - self.marks[0] == self.columns else 0
        tile = active[0] = self.tile_of(self.marks[0])
        count: int64_t = arrive(
            unseen + tile, current + tile, standing, start - standing - down, down
        )

        goal: cython.pointer[Boards] = unseen + self.tile_of(self.target)
        goal_bit: uint64_t = self.bit_of(self.target)
        moves: int64_t = 0
        is_wide: cython.bint = has_wide()
        index: int64_t
        while count and goal.standing & goal_bit:
            if is_wide:
                count = level_wide(unseen, current, following, active, count, woken, stride)
            else:
                awake = woken
                for index in range(count):
                    tile = active[index]
                    awake = roll(current[tile], tile, stride, unseen, following, awake)
                    current[tile] = Boards(0, 0, 0, 0)
                count = awake - woken
            active, woken = woken, active
            current, following = following, current
            moves += 1

        states: int64_t = 0
        for tile in range(stride, tiles - stride):
            now: Boards = legal(ground + tile, stride)
            states += count_bits(now.standing ^ unseen[tile].standing)
            states += count_bits(now.across ^ unseen[tile].across)
            states += count_bits(now.down ^ unseen[tile].down)
        self.states = states
        return UNREACHABLE if goal.standing & goal_bit else moves
