# cython: language_level=3, infer_types=True, cdivision=True, auto_pickle=False
"""The Bloxorz kernel: breadth-first search on 8×8 tiles, 64 cells at a time.

A board holds a bit for each cell of a tile, at 8 × row + column. A lying box has the bit of its
top left cell. Each level visits only the tiles that hold part of the frontier, so the search is
O(cells) on any map. A ring of empty tiles spares it every bounds check.
"""

import cython
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t
from cython.cimports.libc.string import memset
from cython.cimports.pipeline.builtin.bloxorz.layout import Ground
from cython.cimports.pipeline.builtin.bloxorz.parse_kernel import Parser
from cython.cimports.pipeline.builtin.bloxorz.wide import Boards, boards_t, has_wide, level_wide
from cython.cimports.pipeline.builtin.maps.bits import count_bits
from cython.cimports.pipeline.builtin.maps.kernel import UNREACHABLE


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def first_columns(count: cython.int) -> uint64_t:
    return cython.cast(uint64_t, 0x0101010101010101) * ((1 << count) - 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def east(board: uint64_t, steps: cython.int) -> uint64_t:
    """Move `board` east. `east(board, 8 - n)` is what `west(board, n)` pushes off the tile."""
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
    unseen: boards_t, frontier: boards_t, standing: uint64_t, across: uint64_t, down: uint64_t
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
    unseen: boards_t,
    frontier: boards_t,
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
    across: uint64_t = solid & (west(solid, 1) | east(ground[1].solid, 7))
    down: uint64_t = solid & (solid >> 8 | ground[stride].solid << 56)
    return Boards(ground.rigid, across, down, 0)


@cython.final
@cython.cclass
class Solver(Parser):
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
        unseen = cython.cast(boards_t, aligned)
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
        across: uint64_t = start - standing - down
        count: int64_t = arrive(unseen + tile, current + tile, standing, across, down)

        goal: boards_t = unseen + self.tile_of(self.target)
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
