from libc.stdint cimport int64_t

from pipeline.builtin.maps.bits cimport text_t

cdef enum:
    DECLINED = -1
    UNREACHABLE = -1

cdef enum Frame:
    FRAMED
    PLAUSIBLE  # framed, if enough framed or plausible cases follow
    ODD  # for the scanner to look at
    STARVED  # more data might frame it

cdef struct Buffer:
    void* memory
    size_t capacity

cdef struct Cursor:
    text_t at
    int64_t line

cdef int reserve(Buffer* buffer, size_t size) except -1
cdef bint size_allowed(int64_t rows, int64_t columns) noexcept


cdef class Kernel:
    cdef int64_t size
    cdef int64_t states
    cdef bint ended  # the data being framed reaches the end of its file

    cdef int prepare(self, text_t text, text_t end) except -2
    cdef int parse(self, text_t text, text_t end) noexcept
    cdef int64_t search(self) except -2
    cdef int frame(self, Cursor* cursor, text_t end) except -1
    cdef bint parses(self, text_t text, text_t end) except -1
