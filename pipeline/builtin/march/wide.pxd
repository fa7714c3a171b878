from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

cdef extern from "wide.h" nogil:
    bint start_wide()
    int64_t expand_wide(
        uint32_t* words,
        uint16_t* tiles,
        uint32_t* entry,
        uint32_t* last,
        int32_t stride,
        uint32_t now,
        uint8_t* classes,
        uint32_t* times,
        uint32_t** tails,
    )
