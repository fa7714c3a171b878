"""The folder that a pool's workers share for temporary files. It goes when the pool closes."""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from pipeline.common.errors import CasewiseError, cause_of
from pipeline.common.system import temporary_home

VARIABLE = "CASEWISE_SCRATCH"
_LOCK = "lock"
_WAIT_SECONDS = 5


def new_name() -> str:
    """Name a folder. Only a worker that needs it makes it."""
    return f"{temporary_home()}/casewise-{os.urandom(12).hex()}"


@cache
def folder() -> Path:
    path = Path(os.environ[VARIABLE])
    try:
        path.mkdir(0o700, exist_ok=True)
    except OSError as error:
        raise CasewiseError(
            f"can't make a folder in {path.parent}: {cause_of(error)}; set TMPDIR to another"
        ) from error
    return path


def new_path() -> Path:
    return folder() / os.urandom(8).hex()


@cache
def hold() -> int:
    """Return a descriptor that delays the folder's removal, for a child that may outlive us."""
    import fcntl

    descriptor = os.open(folder() / _LOCK, os.O_RDONLY | os.O_CREAT, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def remove(name: str) -> None:
    """Wait for the processes that hold the folder to end, and remove it."""
    if not Path(name).is_dir():
        return
    import fcntl

    deadline = time.monotonic() + _WAIT_SECONDS
    with suppress(OSError), Path(name, _LOCK).open() as lock:
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.001)
    remove_tree(Path(name))


def remove_tree(path: Path) -> None:
    """Remove a folder, even one in which a program has taken our permissions away."""
    import shutil

    with suppress(OSError):
        if not path.is_symlink():
            path.chmod(0o700)
    for parent, folders, _ in os.walk(path):
        for child in (Path(parent, name) for name in folders):
            with suppress(OSError):
                if not child.is_symlink():
                    child.chmod(0o700)
    shutil.rmtree(path, ignore_errors=True)
