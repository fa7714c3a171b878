from libc.stdint cimport uint64_t

cdef enum:
    BOARDS_BYTES = 32  # the size of the search's `Boards`

cdef struct Ground:
    uint64_t solid
    uint64_t rigid
