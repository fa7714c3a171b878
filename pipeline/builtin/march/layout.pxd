from libc.stdint cimport int64_t, uint32_t

from pipeline.builtin.maps.kernel cimport Buffer

cdef enum:
    # A parsed tile keeps the input's flags and gains one.
    ENEMY = 8
    INSIDE = 1024

    # A tile's word in the search: when it is first reached, then three bits on entering it.
    # Enemies and the padding have time 0, so no move ever improves on them.
    IN_FOREST = 1
    ON_ROAD = 2
    IN_ZONE = 4
    KIND = 7
    QUARTER = 8

    RING = 16  # more buckets than the dearest move has quarters

cdef struct Bucket:
    Buffer store
    uint32_t* tail
