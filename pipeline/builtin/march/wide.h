/* The moves from one bucket with AVX2: `relax` of kernel.py, for a tile's six neighbours at once.
   It is chosen at run time, so a built wheel still runs on any x86-64 CPU. */
#ifndef CASEWISE_MARCH_WIDE_H
#define CASEWISE_MARCH_WIDE_H

#include <stdint.h>

#if defined(__x86_64__) && defined(__GNUC__) && !defined(CASEWISE_PORTABLE)
#include <immintrin.h>

#define TILES_AT_ONCE 64
#define LANES(...) _mm256_setr_epi32(__VA_ARGS__)

/* For each set of lanes, the order that puts them first. */
static __m256i lanes_first[128];

static int start_wide(void) {
    for (int set = 0; set < 128; set++) {
        int32_t order[8] = {0}, count = 0;
        for (int lane = 0; lane < 7; lane++)
            if (set >> lane & 1) order[count++] = lane;
        __builtin_memcpy(&lanes_first[set], order, sizeof order);
    }
    return __builtin_cpu_supports("avx2") != 0;
}

/* Returns how many of the tiles were still due at `now`.

   The first loop only reads, so no tile waits for another's stores. It leaves about one move
   in four to the second, which holds each to the word as it is by then. */
__attribute__((target("avx2,popcnt"))) static int64_t expand_wide(
    uint32_t *words, const uint16_t *tiles, const uint32_t *entry, const uint32_t *last,
    int32_t stride, uint32_t now, const uint8_t *classes, const uint32_t *times, uint32_t **tails
) {
    /* North-west, north-east, south-west, south-east, west, the tile itself, east, and one unused. */
    const __m256i steps = LANES(-stride, 1 - stride, stride - 1, stride, -1, 0, 1, 0);
    const __m256i to_river = LANES(6, 1, 4, 3, 5, 0, 2, 0);
    const __m256i class_of = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)classes));
    const __m256i time_of = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)times));
    uint32_t moves[6 * TILES_AT_ONCE + 8]; /* a target, and two bits of class */
    int64_t due = 0;
    while (entry < last) {
        const uint32_t *stop = last - entry > TILES_AT_ONCE ? entry + TILES_AT_ONCE : last;
        uint32_t *end = moves;
        for (; entry < stop; entry++) {
            const uint32_t *at = words + *entry;
            __m128i around = _mm_unpacklo_epi64(
                _mm_loadl_epi64((const __m128i *)(at - stride)),
                _mm_loadl_epi64((const __m128i *)(at + stride - 1))
            );
            __m256i near = _mm256_inserti128_si256(
                _mm256_castsi128_si256(around), _mm_loadu_si128((const __m128i *)(at - 1)), 1
            );
            __m256i kinds = near & _mm256_set1_epi32(7);
            __m256i rivers = _mm256_srlv_epi32(_mm256_set1_epi32(tiles[*entry]), to_river);
            __m256i move = (kinds & (_mm256_set1_epi32((int32_t)*at) | _mm256_set1_epi32(1)))
                | (rivers & _mm256_set1_epi32(8));
            __m256i cost = _mm256_shuffle_epi8(class_of, move) & _mm256_set1_epi32(3);
            __m256i offer = _mm256_permutevar8x32_epi32(time_of, cost) | kinds;
            __m256i no_gain = _mm256_cmpeq_epi32(_mm256_max_epu32(offer, near), offer);
            uint32_t is_due = *at >> 3 == now;
            uint32_t gains = ~_mm256_movemask_ps(_mm256_castsi256_ps(no_gain)) & 0x5f & -is_due;
            __m256i targets = _mm256_add_epi32(_mm256_set1_epi32((int32_t)*entry), steps);
            __m256i found = _mm256_slli_epi32(targets, 2) | cost;
            _mm256_storeu_si256((__m256i *)end, _mm256_permutevar8x32_epi32(found, lanes_first[gains]));
            end += __builtin_popcount(gains);
            due += is_due;
        }
        for (const uint32_t *move = moves; move < end; move++) {
            uint32_t target = *move >> 2, cost = *move & 3;
            uint32_t word = words[target], offer = times[cost] | (word & 7), *tail = tails[cost];
            *tail = target;
            tails[cost] = tail + (offer < word);
            words[target] = offer < word ? offer : word;
        }
    }
    return due;
}
#else
static inline int start_wide(void) { return 0; }
#define expand_wide(words, tiles, entry, last, stride, now, classes, times, tails) 0
#endif

#endif
