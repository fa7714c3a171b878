# cython: language_level=3, infer_types=True, cdivision=True, auto_pickle=False
"""The compiled framing and parsing of March cases, 64 bytes at a time.

The map is padded, and every second row is stored one place further left. That puts each of a
tile's six neighbours at a fixed distance.
"""

import cython
from cython.cimports.libc.stdint import int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.pipeline.builtin.maps import bits, kernel
from cython.cimports.pipeline.builtin.maps.bits import is_space, skip_blanks, skip_spaces, text_t
from cython.cimports.pipeline.builtin.maps.kernel import DECLINED, Cursor, Frame, Kernel
from cython.cimports.pipeline.builtin.march.layout import ENEMY, INSIDE

from pipeline.builtin.maps import limits
from pipeline.builtin.march import parsing, rules

ODD_SIZE = cython.declare(cython.int, parsing.ODD_SIZE)
MANY_POINTS = cython.declare(cython.int, parsing.MANY_POINTS)
NO_JOURNEY = cython.declare(cython.int, parsing.NO_JOURNEY)
ENEMY_ON_GOAL = cython.declare(cython.int, parsing.ENEMY_ON_GOAL)
ENEMY_ON_START = cython.declare(cython.int, parsing.ENEMY_ON_START)
ENEMY_TERRAIN = cython.declare(cython.int, parsing.ENEMY_TERRAIN)
ONE_SIDED_RIVER = cython.declare(cython.int, parsing.ONE_SIDED_RIVER)
LEAST_SIDE = cython.declare(int64_t, rules.SIDES[0])
MOST_SIDE = cython.declare(int64_t, rules.SIDES[1])
MOST_POINTS = cython.declare(int64_t, rules.POINTS[1])
MAX_POINTS = cython.declare(int64_t, limits.MAX_POINTS)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def padded(at: text_t, end: text_t, spare: cython.pointer[uint8_t]) -> text_t:
    """Return 72 readable bytes: those from `at`, then spaces."""
    if end - at >= 72:
        return at
    memset(spare, 32, 72)
    return cython.cast(text_t, memcpy(spare, at, end - at))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def token_bytes(block: text_t) -> uint64_t:
    return ~(bits.between64(block, 32, 32) | bits.between64(block, 9, 13))


@cython.cfunc
@cython.exceptval(check=False)
def skip_tokens(cursor: cython.pointer[Cursor], end: text_t, count: int64_t) -> cython.bint:
    """Move `cursor` to the end of the `count`th token. False if there are fewer."""
    spare: uint8_t[72]
    carry: uint64_t = 0
    offset: int64_t
    for offset in range(0, end - cursor.at + 1, 64):
        block: text_t = padded(cursor.at + offset, end, spare)
        inside: uint64_t = token_bytes(block)
        ends: uint64_t = (inside << 1 | carry) & ~inside
        line_breaks: uint64_t = bits.between64(block, 10, 10)
        carry = inside >> 63
        if bits.count_bits(ends) >= count:
            while count > 1:
                ends &= ends - 1
                count -= 1
            cursor.line += bits.count_bits(line_breaks & (ends - 1) & ~ends)
            cursor.at += offset + bits.lowest_bit(ends)
            return True
        count -= bits.count_bits(ends)
        cursor.line += bits.count_bits(line_breaks)
    return False


@cython.cfunc
@cython.exceptval(check=False)
def read_tiles(
    at: text_t, end: text_t, tiles: cython.pointer[uint16_t], count: int64_t
) -> cython.bint:
    """Read exactly `count` numbers of up to four digits. `tiles` has room for 32 more."""
    spare: uint8_t[72]
    last: cython.pointer[uint16_t] = tiles + count
    carry: uint64_t = 0
    offset: int64_t
    for offset in range(0, end - at, 64):
        block: text_t = padded(at + offset, end, spare)
        digits: uint64_t = bits.between64(block, 48, 57)
        if digits != token_bytes(block) or tiles > last:
            return False
        starts: uint64_t = digits & ~(digits << 1 | carry)
        carry = digits >> 63
        too_long: uint64_t = 0
        while starts:
            token: text_t = block + bits.lowest_bit(starts)
            starts &= starts - 1
            word: uint32_t = bits.little_endian32(token)
            # Digits have bit 4 set, and no space has.
            stops: uint64_t = (~word & 0x10101010) | cython.cast(uint64_t, 1) << 36
            too_long |= (stops == cython.cast(uint64_t, 1) << 36) & token[4] >> 4
            word = (word & 0x0F0F0F0F) << (36 - bits.lowest_bit(stops))
            word = (word * 2561 >> 8) & 0x00FF00FF
            tiles[0] = word * 6553601 >> 16
            tiles += 1
        if too_long:
            return False
    return tiles == last


@cython.cfunc
@cython.exceptval(check=False)
def read_last_numbers(
    text: text_t, end: text_t, numbers: cython.pointer[int64_t], count: cython.int
) -> text_t:
    """Read the last `count` tokens, and return where they start."""
    at: text_t = end
    while count:
        count -= 1
        while at > text and is_space(at[-1]):
            at -= 1
        while at > text and not is_space(at[-1]):
            at -= 1
        bits.read_number(at, end, numbers + count)
    return at


@cython.cfunc
@cython.exceptval(check=False)
def line_width(at: text_t, end: text_t) -> cython.int:
    """Count the tokens on the rest of the line, up to five."""
    width: cython.int = 0
    at = skip_blanks(at, end)
    while at < end and at[0] != 10 and width < 5:
        while at < end and not is_space(at[0]):
            at += 1
        at = skip_blanks(at, end)
        width += 1
    return width


class Parser(Kernel):
    def __dealloc__(self) -> None:
        free(self.tiles.memory)
        free(self.words.memory)

    def tokens_end(self, data: bytes, start: int64_t, count: int64_t) -> int:
        """Return where the `count`th token from `start` ends, or 0 if there are fewer."""
        base: text_t = data
        cursor: Cursor = Cursor(base + start, 0)
        found: cython.bint = skip_tokens(cython.address(cursor), base + len(data), count)
        return cursor.at - base if found else 0

    def read_header(self, at: text_t, end: text_t) -> text_t:
        index: cython.int
        for index in range(3):
            at = bits.read_number(skip_spaces(at, end), end, self.header + index)
        return at

    def frame(self, cursor: cython.pointer[Cursor], end: text_t) -> cython.int:
        text: text_t = cursor.at
        if self.read_header(text, end) == end:
            return Frame.STARVED
        if not kernel.size_allowed(self.header[0], self.header[1]):
            return Frame.ODD
        if not skip_tokens(cursor, end, self.header[0] * self.header[1] + 7):
            return Frame.STARVED
        following: text_t = skip_spaces(cursor.at, end)
        last_line: text_t = cursor.at
        while last_line > text and last_line[-1] != 10:
            last_line -= 1
        is_tidy: cython.bint = line_width(text, end) == 3 and line_width(last_line, end) == 4
        if is_tidy and following == end and self.ended:
            return Frame.FRAMED
        # The widths of lines are known only well away from the window's end.
        probe: Cursor = Cursor(following, 0)
        if not skip_tokens(cython.address(probe), end, 4) or probe.at == end:
            return Frame.STARVED
        if is_tidy and skip_blanks(cursor.at, end)[0] == 10 and line_width(following, end) == 3:
            return Frame.FRAMED
        return Frame.PLAUSIBLE if self.parses(text, cursor.at) else Frame.ODD

    def prepare(self, text: text_t, end: text_t) -> cython.int:
        self.header_bytes = self.read_header(text, end) - text
        rows, columns = self.header[0], self.header[1]
        if not kernel.size_allowed(rows, columns) or 2 * rows * columns > end - text:
            return DECLINED
        self.size, self.stride = rows * columns, columns + 2
        self.places = self.place(rows + 1, 2)
        kernel.reserve(cython.address(self.tiles), 2 * self.places)
        kernel.reserve(cython.address(self.words), 4 * self.places + 64)
        return 0 if 1 <= self.header[2] <= MAX_POINTS else DECLINED

    def place(self, row: int64_t, column: int64_t) -> int64_t:
        return (row + 1) * self.stride + column - (row >> 1)

    def parse(self, text: text_t, end: text_t) -> cython.int:
        rows, columns = self.header[0], self.header[1]
        ends: int64_t[4]
        text += self.header_bytes
        end = read_last_numbers(text, end, ends, 4)
        if min(ends[0], ends[1], ends[2], ends[3]) < 0:
            return DECLINED
        if max(ends[0], ends[2]) >= rows or max(ends[1], ends[3]) >= columns:
            return DECLINED
        # The search's words are free until it starts.
        numbers = cython.cast(cython.pointer[uint16_t], self.words.memory)
        if not read_tiles(text, end, numbers, self.size):
            return DECLINED
        tiles = cython.cast(cython.pointer[uint16_t], self.tiles.memory)
        flags: cython.int = self.lay_out(numbers, tiles)
        self.start, self.goal = self.place(ends[0], ends[1]), self.place(ends[2], ends[3])
        if min(rows, columns) < LEAST_SIDE or max(rows, columns) > MOST_SIDE:
            flags |= ODD_SIZE
        flags |= MANY_POINTS if self.header[2] > MOST_POINTS else 0
        flags |= NO_JOURNEY if self.start == self.goal else 0
        flags |= ENEMY_ON_GOAL if tiles[self.goal] & ENEMY else 0
        return flags | (ENEMY_ON_START if tiles[self.start] & ENEMY else 0)

    def lay_out(
        self, numbers: cython.pointer[uint16_t], tiles: cython.pointer[uint16_t]
    ) -> cython.int:
        """Copy the rows into the padded map, and check them. The compiler vectorises each loop."""
        size, columns, stride = self.size, self.header[1], self.stride
        every: uint16_t = 0
        bad_terrain: uint16_t = 0  # bit 0 on an enemy's tile, bit 1 on another
        index: int64_t
        for index in range(size):
            tile: uint16_t = numbers[index]
            bad: uint16_t = ~(tile ^ tile >> 1) & 1
            every |= tile
            bad_terrain |= bad + (bad & ~(tile >> 3))
            numbers[index] = tile | INSIDE
        if every >= INSIDE or bad_terrain & 2:
            return DECLINED
        memset(tiles, 0, 2 * self.places)
        for index in range(self.header[0]):
            memcpy(tiles + self.place(index, 0), numbers + index * columns, 2 * columns)
        one_sided: uint16_t = 0
        for index in range(stride, self.places - stride):
            tile = tiles[index]
            east, south_east = tiles[index + 1], tiles[index + stride]
            south_west = tiles[index + stride - 1]
            # Each pair of river flags is shifted to the bit that says INSIDE.
            one_sided |= tile & (
                east & (tile << 5 ^ east << 2)
                | south_east & (tile << 4 ^ south_east << 1)
                | south_west & (tile << 3 ^ south_west << 6)
            )
        flags: cython.int = ENEMY_TERRAIN if bad_terrain else 0
        return flags | (ONE_SIDED_RIVER if one_sided & INSIDE else 0)
