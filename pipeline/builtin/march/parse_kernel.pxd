from libc.stdint cimport int64_t, uint16_t

from pipeline.builtin.maps.bits cimport text_t
from pipeline.builtin.maps.kernel cimport Buffer, Cursor, Kernel


cdef class Parser(Kernel):
    cdef Buffer tiles
    cdef Buffer words  # the search's
    cdef int64_t[3] header  # N, M and MP
    cdef int64_t header_bytes
    cdef int64_t stride
    cdef int64_t places
    cdef int64_t start
    cdef int64_t goal

    cdef text_t read_header(self, text_t at, text_t end) noexcept
    cdef int frame(self, Cursor* cursor, text_t end) except -1
    cdef int prepare(self, text_t text, text_t end) except -2
    cdef int64_t place(self, int64_t row, int64_t column) noexcept
    cdef int parse(self, text_t text, text_t end) noexcept
    cdef int lay_out(self, uint16_t* numbers, uint16_t* tiles) noexcept
