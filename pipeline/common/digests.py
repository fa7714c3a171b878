"""Names for content, where a collision could let one program's work stand for another's."""

import hashlib


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fingerprint(*parts: object) -> str:
    """Digest values whose `repr` says all that they hold."""
    return sha256(ascii(parts).encode())
