from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

ctypedef const uint8_t* text_t

cdef extern from "bits.h" nogil:
    uint32_t between16(text_t text, uint8_t low, uint8_t high)
    uint64_t between64(text_t text, uint8_t low, uint8_t high)
    uint32_t little_endian32(text_t text)
    int count_bits(uint64_t word)
    int lowest_bit(uint64_t word)
    int64_t clock_ns()
    void publish(int64_t* counter, int64_t value)


cdef inline bint is_space(uint8_t byte) noexcept:
    return byte == 32 or 9 <= byte <= 13


cdef inline text_t skip_spaces(text_t at, text_t end) noexcept:
    while at < end and is_space(at[0]):
        at += 1
    return at


cdef inline text_t skip_blanks(text_t at, text_t end) noexcept:
    """Skip spaces within the line."""
    while at < end and at[0] != 10 and is_space(at[0]):
        at += 1
    return at


cdef inline text_t read_number(text_t at, text_t end, int64_t* number) noexcept:
    """Read a token of 1 to 18 digits and return its end. `number` is -1 for anything else."""
    cdef text_t start = at
    cdef int64_t value = 0
    while at < end and 48 <= at[0] <= 57 and at - start < 18:
        value = value * 10 + (at[0] - 48)
        at += 1
    number[0] = value if at > start and (at == end or is_space(at[0])) else -1
    return at
