/* One level of the search with AVX2: `roll` of kernel.py, with the three poses in three lanes.
   It is chosen at run time, so a built wheel still runs on any x86-64 CPU. */
#ifndef CASEWISE_WIDE_H
#define CASEWISE_WIDE_H

#include <stdint.h>

typedef struct { uint64_t standing, across, down, unused; } Boards;

#if defined(__x86_64__) && defined(__GNUC__) && !defined(CASEWISE_PORTABLE)
#include <immintrin.h>

#define THIN_TILES 4
#define WIDE __attribute__((target("avx2")))
#define LANES(standing, across, down) _mm256_set_epi64x(0, down, across, standing)
#define FIRST_COLUMNS(count) (int64_t)(0x0101010101010101u * ((1u << (count)) - 1))
#define COLUMNS(s, a, d) LANES(FIRST_COLUMNS(s), FIRST_COLUMNS(a), FIRST_COLUMNS(d))
#define EAST(boards, s, a, d) _mm256_andnot_si256(COLUMNS(s, a, d), _mm256_sllv_epi64(boards, LANES(s, a, d)))
#define WEST(boards, s, a, d) _mm256_srlv_epi64(_mm256_andnot_si256(COLUMNS(s, a, d), boards), LANES(s, a, d))
#define DOWN(boards, s, a, d) _mm256_sllv_epi64(boards, LANES(8 * s, 8 * a, 8 * d))
#define UP(boards, s, a, d) _mm256_srlv_epi64(boards, LANES(8 * s, 8 * a, 8 * d))

static inline int has_wide(void) { return __builtin_cpu_supports("avx2") != 0; }

WIDE static inline int32_t *arrive_wide(
    __m256i *unseen, __m256i *frontier, int64_t tile, __m256i boxes, int32_t *awake, int thin
) {
    __m256i open = unseen[tile], waiting = frontier[tile], fresh = boxes & open;
    if (thin) {
        if (_mm256_testz_si256(boxes, open)) return awake;
        unseen[tile] = open ^ fresh;
        frontier[tile] = waiting | fresh;
        if (_mm256_testz_si256(waiting, waiting)) *awake++ = (int32_t)tile;
        return awake;
    }
    unseen[tile] = open ^ fresh;
    frontier[tile] = waiting | fresh;
    *awake = (int32_t)tile;
    return awake + (_mm256_testz_si256(waiting, waiting) > _mm256_testz_si256(boxes, open));
}

WIDE static inline __attribute__((always_inline)) int64_t roll_wide(
    Boards *unseen_boards, Boards *current_boards, Boards *following_boards,
    const int32_t *active, int64_t count, int32_t *woken, int64_t stride, int thin
) {
    __m256i *unseen = (__m256i *)unseen_boards, *current = (__m256i *)current_boards;
    __m256i *following = (__m256i *)following_boards;
    int32_t *awake = woken;
    for (int64_t index = 0; index < count; index++) {
        int64_t tile = active[index];
        __m256i now = current[tile];
        current[tile] = _mm256_setzero_si256();
        /* Each lane takes the pose that a roll in that direction turns into its own. */
        __m256i sideways = _mm256_shuffle_epi32(now, 0x4e);
        sideways = _mm256_blend_epi32(sideways, now, 0xf0);
        __m256i upright = _mm256_permute4x64_epi64(now, _MM_SHUFFLE(3, 0, 1, 2));
        __m256i within = EAST(sideways, 2, 1, 1) | WEST(sideways, 1, 2, 1)
            | DOWN(upright, 2, 1, 1) | UP(upright, 1, 1, 2);
        awake = arrive_wide(unseen, following, tile, within, awake, thin);
        awake = arrive_wide(unseen, following, tile + 1, WEST(sideways, 6, 7, 7), awake, thin);
        awake = arrive_wide(unseen, following, tile - 1, EAST(sideways, 7, 6, 7), awake, thin);
        awake = arrive_wide(unseen, following, tile + stride, UP(upright, 6, 7, 7), awake, thin);
        awake = arrive_wide(unseen, following, tile - stride, DOWN(upright, 7, 7, 6), awake, thin);
    }
    return awake - woken;
}

/* The boards must lie at a multiple of 32 bytes. Returns the number of tiles woken.

   A broad frontier runs without branches, as none could be predicted. A thin one, as in a
   corridor, has no other work to hide each level's latency, so there branches pay. */
WIDE static int64_t level_wide(
    Boards *unseen, Boards *current, Boards *following,
    const int32_t *active, int64_t count, int32_t *woken, int64_t stride
) {
    if (count <= THIN_TILES) return roll_wide(unseen, current, following, active, count, woken, stride, 1);
    return roll_wide(unseen, current, following, active, count, woken, stride, 0);
}
#else
static inline int has_wide(void) { return 0; }
#define level_wide(unseen, current, following, active, count, woken, stride) 0
#endif

#endif
