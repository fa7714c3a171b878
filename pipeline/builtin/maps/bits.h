/* What Cython can't express: byte comparisons 16 at a time, bit counts and a fast clock.
   SSE2 is part of every x86-64 CPU; other CPUs take the plain loops. */
#ifndef CASEWISE_BITS_H
#define CASEWISE_BITS_H

#include <stdint.h>

#if (defined(__SSE2__) || defined(_M_X64)) && !defined(CASEWISE_PORTABLE)
#include <emmintrin.h>

/* Bit i is set where low <= text[i] <= high, for 16 bytes. */
static inline uint32_t between16(const uint8_t *text, uint8_t low, uint8_t high) {
    __m128i bytes = _mm_loadu_si128((const __m128i *)text);
    if (low == high) return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)low)));
    bytes = _mm_sub_epi8(bytes, _mm_set1_epi8((char)low));
    __m128i capped = _mm_min_epu8(bytes, _mm_set1_epi8((char)(high - low)));
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, capped));
}
#else
static inline uint32_t between16(const uint8_t *text, uint8_t low, uint8_t high) {
    const uint64_t ones = 0x0101010101010101u, tops = ones << 7;
    uint32_t mask = 0;
    for (int half = 0; half < 2; half++) {
        uint64_t word = 0;
        for (int i = 0; i < 8; i++) word |= (uint64_t)text[8 * half + i] << (8 * i);
        /* Adding carries into a byte's top bit exactly when it passes a bound (both are ASCII). */
        uint64_t low7 = word & ~tops;
        uint64_t hits = (low7 + ones * (128 - low)) & ~(low7 + ones * (127 - high)) & ~word & tops;
        mask |= (uint32_t)((hits >> 7) * 0x0102040810204080u >> 56) << (8 * half);
    }
    return mask;
}
#endif

static inline uint64_t between64(const uint8_t *text, uint8_t low, uint8_t high) {
    return (uint64_t)between16(text, low, high) | (uint64_t)between16(text + 16, low, high) << 16
        | (uint64_t)between16(text + 32, low, high) << 32
        | (uint64_t)between16(text + 48, low, high) << 48;
}

static inline uint32_t little_endian32(const uint8_t *text) {
    return text[0] | (uint32_t)text[1] << 8 | (uint32_t)text[2] << 16 | (uint32_t)text[3] << 24;
}

static inline int count_bits(uint64_t word) {
    word -= word >> 1 & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + (word >> 2 & 0x3333333333333333u);
    return (int)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
}

/* The word must not be 0. */
static inline int lowest_bit(uint64_t word) {
#ifdef __GNUC__
    return __builtin_ctzll(word);
#else
    return count_bits(~word & (word - 1));
#endif
}

#ifdef _WIN32
#include <windows.h>
static inline int64_t clock_ns(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * 1000000000
        + ticks.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}
#else
#include <time.h>
static inline int64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
#endif

/* Volatile, so that the supervising process sees each store when it happens. */
static inline void publish(int64_t *counter, int64_t value) { *(volatile int64_t *)counter = value; }

#endif
