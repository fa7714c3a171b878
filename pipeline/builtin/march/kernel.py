# cython: language_level=3, infer_types=True, cdivision=True, auto_pickle=False
"""The March kernel: Dijkstra's algorithm with a ring of buckets, O(tiles).

A move takes 1, 4 or 8 quarter points, or ends the turn. So the queue is a bucket for each of the
next quarters and one for the turn's end, whatever MP is.
"""

import cython
from cython.cimports.libc.stdint import int64_t, uint8_t, uint16_t, uint32_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset
from cython.cimports.pipeline.builtin.maps.bits import lowest_bit
from cython.cimports.pipeline.builtin.maps.kernel import UNREACHABLE, reserve
from cython.cimports.pipeline.builtin.march import layout
from cython.cimports.pipeline.builtin.march.layout import KIND, QUARTER, RING, Bucket
from cython.cimports.pipeline.builtin.march.parse_kernel import Parser
from cython.cimports.pipeline.builtin.march.wide import expand_wide, start_wide

# The two latest times. A real one is at most 9 quarters for each of MAX_CELLS, far below.
UNSEEN = cython.declare(uint32_t, 0xFFFFFFF8)
TURN_END = cython.declare(uint32_t, 0xFFFFFFF0)

# A move's class is 0 for the rest of the turn, or 1, 2, 3 for 1, 4, 8 quarters. Entry 16n + move
# holds when only the first n of those costs leave points over; `move` is three bits of the
# kinds that both tiles share (or the target's forest) and one for a river.
CLASSES = cython.declare(uint8_t[64])
HAS_WIDE = cython.declare(cython.bint, start_wide())


def _fill_classes() -> None:
    for affordable in range(4):
        for move in range(16):
            by_terrain = 0 if move & 8 else 3 if move & layout.IN_FOREST else 2
            move_class = 0 if move & layout.IN_ZONE else 1 if move & layout.ON_ROAD else by_terrain
            CLASSES[16 * affordable + move] = move_class if move_class <= affordable else 0


_fill_classes()


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def head_of(bucket: cython.pointer[Bucket]) -> cython.pointer[uint32_t]:
    return cython.cast(cython.pointer[uint32_t], bucket.store.memory)


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=False)
def make_room(bucket: cython.pointer[Bucket], more: int64_t) -> cython.int:
    used: int64_t = bucket.tail - head_of(bucket)
    if cython.cast(cython.size_t, 4 * (used + more)) > bucket.store.capacity:
        reserve(cython.address(bucket.store), 8 * (used + more))
        bucket.tail = head_of(bucket) + used
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def relax(
    words: cython.pointer[uint32_t],
    target: int64_t,
    shared: uint32_t,
    classes: cython.pointer[uint8_t],
    times: cython.pointer[uint32_t],
    tails: cython.pointer[cython.pointer[uint32_t]],
) -> cython.void:
    """Queue `target` if this move reaches it sooner. No branch, as none could be predicted."""
    word: uint32_t = words[target]
    move_class: int64_t = classes[word & shared]
    offer: uint32_t = times[move_class] | word & KIND
    tail: cython.pointer[uint32_t] = tails[move_class]
    tail[0] = target
    tails[move_class] = tail + (offer < word)
    words[target] = min(offer, word)


@cython.final
@cython.cclass
class Solver(Parser):
    buckets: Bucket[17]  # the ring, then the turn's end

    def __cinit__(self) -> None:
        index: cython.int
        for index in range(RING + 1):
            make_room(self.buckets + index, 1024)

    def __dealloc__(self) -> None:
        index: cython.int
        for index in range(RING + 1):
            free(self.buckets[index].store.memory)

    @cython.cfunc
    @cython.exceptval(check=False)
    def reset_words(self) -> cython.void:
        tiles = cython.cast(cython.pointer[uint16_t], self.tiles.memory)
        words = cython.cast(cython.pointer[uint32_t], self.words.memory)
        stride, places, unseen = self.stride, self.places, UNSEEN
        memset(words, 0, 4 * stride)
        memset(words + places - stride, 0, 4 * stride)
        index: int64_t
        for index in range(stride, places - stride):
            tile: uint16_t = tiles[index]
            near: uint16_t = tiles[index - 1] | tiles[index - stride] | tiles[index - stride + 1]
            near |= tiles[index + 1] | tiles[index + stride] | tiles[index + stride - 1]
            kind: uint32_t = (tile & 6 | near & layout.ENEMY) >> 1
            is_free: cython.bint = tile & (layout.INSIDE | layout.ENEMY) == layout.INSIDE
            words[index] = kind | (unseen if is_free else 0)

    @cython.cfunc
    @cython.exceptval(-2, check=False)
    def search(self) -> int64_t:
        self.reset_words()
        words = cython.cast(cython.pointer[uint32_t], self.words.memory)
        index: cython.int
        for index in range(RING + 1):
            self.buckets[index].tail = head_of(self.buckets + index)
        self.states = 0
        if words[self.goal] < QUARTER:
            return UNREACHABLE
        waiting: cython.pointer[Bucket] = self.buckets + RING
        words[self.start] = TURN_END | words[self.start] & KIND
        waiting.tail[0] = self.start
        waiting.tail += 1
        now: uint32_t = 0
        turn: int64_t = 0
        while waiting.tail != head_of(waiting):
            turn += 1
            now = self.play_turn(now + 1)
            if words[self.goal] < UNSEEN:
                return turn
        return UNREACHABLE

    @cython.cfunc
    @cython.exceptval(0, check=False)
    def play_turn(self, now: uint32_t) -> uint32_t:
        """Move on from the tiles that wait for this turn, until it ends or the goal is reached."""
        words = cython.cast(cython.pointer[uint32_t], self.words.memory)
        waiting: cython.pointer[Bucket] = self.buckets + RING
        first: cython.pointer[Bucket] = self.buckets + now % RING
        entry: cython.pointer[uint32_t] = head_of(waiting)
        make_room(first, waiting.tail - entry)
        while entry < waiting.tail:
            word: uint32_t = words[entry[0]]
            words[entry[0]] = now * QUARTER | word & KIND if word >= TURN_END else word
            first.tail[0] = entry[0]
            first.tail += word >= TURN_END
            entry += 1
        waiting.tail = head_of(waiting)
        left: int64_t = 4 * self.header[2]
        filled: uint32_t = 1  # bit n: the bucket n quarters from now holds tiles
        while True:
            filled = (filled | self.expand(now, left)) & ~1
            if not filled or words[self.goal] < UNSEEN:
                return now
            wait: cython.int = lowest_bit(filled)
            filled >>= wait
            now += wait
            left -= wait

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def expand(self, now: uint32_t, left: int64_t) -> cython.int:
        """Move on from each tile reached at `now`. Returns the `filled` bits of three buckets."""
        tiles = cython.cast(cython.pointer[uint16_t], self.tiles.memory)
        words = cython.cast(cython.pointer[uint32_t], self.words.memory)
        bucket: cython.pointer[Bucket] = self.buckets + now % RING
        entry, last = head_of(bucket), bucket.tail
        bucket.tail = entry
        targets: cython.pointer[Bucket][4]
        tails: cython.pointer[uint32_t][4]
        times: uint32_t[4]
        index: cython.int
        for index in range(4):
            cost: uint32_t = 0x8410 >> 4 * index & 15
            times[index] = (now + cost) * QUARTER if index else TURN_END
            targets[index] = self.buckets + ((now + cost) % RING if index else RING)
            make_room(targets[index], 6 * (last - entry) + 1)
            tails[index] = targets[index].tail
        dry: cython.pointer[uint8_t] = CLASSES + 16 * ((left > 1) + (left > 4) + (left > 8))
        stride: int64_t = self.stride
        if HAS_WIDE:
            self.states += expand_wide(words, tiles, entry, last, stride, now, dry, times, tails)
            last = entry
        # Drop the tiles that a faster route has taken since they were queued.
        live: cython.pointer[uint32_t] = entry
        while entry < last:
            live[0] = entry[0]
            live += words[entry[0]] // QUARTER == now
            entry += 1
        entry = bucket.tail
        self.states += live - entry
        while entry < live:
            at: int64_t = entry[0]
            entry += 1
            shared: uint32_t = words[at] & KIND | layout.IN_FOREST
            rivers: uint32_t = tiles[at]
            relax(words, at - stride + 1, shared, dry + (rivers >> 1 & 8), times, tails)
            relax(words, at + 1, shared, dry + (rivers >> 2 & 8), times, tails)
            relax(words, at + stride, shared, dry + (rivers >> 3 & 8), times, tails)
            relax(words, at + stride - 1, shared, dry + (rivers >> 4 & 8), times, tails)
            relax(words, at - 1, shared, dry + (rivers >> 5 & 8), times, tails)
            relax(words, at - stride, shared, dry + (rivers >> 6 & 8), times, tails)
        for index in range(4):
            targets[index].tail = tails[index]
        return (
            (tails[1] != head_of(targets[1])) << 1
            | (tails[2] != head_of(targets[2])) << 4
            | (tails[3] != head_of(targets[3])) << 8
        )
