from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from "wide.h" nogil:
    ctypedef struct Boards:
        uint64_t standing
        uint64_t across
        uint64_t down
        uint64_t unused

    bint has_wide()
    int64_t level_wide(
        Boards* unseen,
        Boards* current,
        Boards* following,
        int32_t* active,
        int64_t count,
        int32_t* woken,
        int64_t stride,
    )

ctypedef Boards* boards_t
