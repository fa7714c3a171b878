"""Keeps a package's runs and checks in the user's cache, from one `verify` to the next."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.common.digests import fingerprint
from pipeline.programs.cache import MOST_ENTRY_BYTES, BuildCache, user_folder
from pipeline.store.folder import RunFolder
from pipeline.store.run_log import RunLog


@contextmanager
def cached_run_log(package: str, folder: RunFolder, *, uses_cache: bool) -> Iterator[RunLog]:
    """`package` is its absolute path. Each record says for itself what it is valid for."""
    cache, key = BuildCache(user_folder()), fingerprint("verify", package)
    earlier = cache.get(key) if uses_cache else None
    with tempfile.TemporaryFile(dir=folder.work) as file:
        yield (log := RunLog([io.BytesIO(earlier)] if earlier else [], lambda: file))
        if uses_cache and file.seek(0, io.SEEK_END) <= MOST_ENTRY_BYTES:
            cache.put(key, b"".join(log.chunks()))
