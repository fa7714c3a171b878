"""How far archives may expand. docs/limits.md lists the same values."""

MAX_MEMBERS = 500_000
MAX_NESTING = 4
MAX_EXPANDED_BYTES = 32 << 30

# Real test data shrinks 3 to 20 times. A bomb shrinks 1,000 times, so the ratio stops it early.
FREELY_EXPANDED_BYTES = 512 << 20
MAX_RATIO = 100


def expansion_limit(packed_bytes: int) -> int:
    return min(max(FREELY_EXPANDED_BYTES, MAX_RATIO * packed_bytes), MAX_EXPANDED_BYTES)
