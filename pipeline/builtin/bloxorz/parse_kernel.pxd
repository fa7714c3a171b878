from libc.stdint cimport int64_t, uint8_t

from pipeline.builtin.maps.bits cimport text_t
from pipeline.builtin.maps.kernel cimport Buffer, Cursor, Kernel


cdef class Parser(Kernel):
    cdef Buffer ground
    cdef Buffer boards  # the search's unseen states, then the frontiers of two levels
    cdef Buffer lists
    cdef int64_t rows, columns, stride, tiles, header, target
    cdef int64_t[2] marks  # the cells of X, as row × columns + column
    cdef int mark_count

    cdef int frame(self, Cursor* cursor, text_t end) except -1
    cdef int prepare(self, text_t text, text_t end) except -2
    cdef int parse(self, text_t text, text_t end) noexcept
    cdef int parse_row(self, int64_t row, text_t text, text_t end) noexcept
    cdef int note_letter(self, uint8_t letter, int64_t cell) noexcept
