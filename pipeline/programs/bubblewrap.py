"""What a sandboxed program sees: the system's tools, its own files and a scratch folder."""

import os
import random
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

BUILD, SCRATCH = "/build", "/tmp"
_SCRATCH_BYTES = {SCRATCH: 256 << 20, "/dev/shm": 16 << 20}
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_CONFIGURATION = ("/etc/alternatives", "/etc/ld.so.cache")
# Debian and systemd give these to nobody. A run with an id of its own has its own process count.
_USERS = range(60578, 61184)

REMEDY = (
    "install it (`apt install bubblewrap` or `dnf install bubblewrap`) on a Linux system that "
    "allows user namespaces, or pass --no-sandbox if you trust the code"
)


def interpreter() -> Path:
    """This Python, without its virtual environment."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def unprivileged_user() -> int | None:
    """Whom a program runs as when the judge is root, whom no process limit binds."""
    return random.SystemRandom().choice(_USERS) if os.geteuid() == 0 else None


@dataclass(frozen=True)
class Sandbox:
    bwrap: str
    hidden: Sequence[Path]  # masked, should they lie inside what is mounted

    def command(
        self, build: Path, tools: Iterable[str], mounts: Iterable[str], *, may_write: bool
    ) -> list[str]:
        words = [self.bwrap, "--die-with-parent", "--new-session", "--as-pid-1", "--clearenv"]
        words += [f"--unshare-{space}" for space in ("ipc", "pid", "net", "uts", "cgroup-try")]
        words += ["--cap-drop", "ALL", "--hostname", "sandbox"]
        if os.geteuid() == 0:  # the launcher keeps these; the program loses them with root
            words += [
                word
                for cap in ("SETUID", "SETGID", "KILL", "SYS_PTRACE")
                for word in ("--cap-add", f"CAP_{cap}")
            ]
        else:
            words.append("--unshare-user")
        words += ["--proc", "/proc", "--dev", "/dev"]
        for scratch, size in _SCRATCH_BYTES.items():
            words += ["--perms", "1777", "--size", str(size), "--tmpfs", scratch]
        visible = self._visible(tools, mounts)
        for path in visible:
            if path.is_symlink() and str(path) in _SYSTEM:
                words += ["--symlink", str(path.readlink()), str(path)]
            else:
                words += [
                    word for parent in path.parents[-2::-1] for word in ("--dir", str(parent))
                ]
                words += ["--ro-bind", str(path), str(path)]
        words += self._masks(visible)
        words += ["--bind" if may_write else "--ro-bind", str(build), BUILD]
        words += ["--remount-ro", "/dev", "--remount-ro", "/"]
        return [*words, "--chdir", BUILD if may_write else SCRATCH, "--"]

    def _visible(self, tools: Iterable[str], mounts: Iterable[str]) -> list[Path]:
        wanted = [Path(path) for path in (*_SYSTEM, *_CONFIGURATION)]
        wanted += [found for pattern in mounts for found in Path("/").glob(pattern.lstrip("/"))]
        for tool in (interpreter(), *map(Path, tools)):
            wanted += [
                _installation(tool.parent.resolve() / tool.name),
                _installation(tool.resolve()),
            ]
            wanted.append(tool)
        visible: list[Path] = []
        for path in wanted:
            if path.exists() and not any(map(path.is_relative_to, visible)):
                visible.append(path)
        return visible

    def _masks(self, visible: Sequence[Path]) -> list[str]:
        words: list[str] = []
        masked: list[Path] = []
        for path in sorted({path.resolve() for path in self.hidden if path.exists()}):
            is_exposed = any(path.is_relative_to(each) and path != each for each in visible)
            holds_tool = interpreter().is_relative_to(path)
            if is_exposed and not holds_tool and not any(map(path.is_relative_to, masked)):
                masked.append(path)
                if path.is_dir():
                    words += ["--tmpfs", str(path), "--remount-ro", str(path)]
                else:
                    words += ["--ro-bind", os.devnull, str(path)]
        return words


def _installation(tool: Path) -> Path:
    """The folder that a tool in `bin` was installed into; but never a home folder or the root."""
    home = Path.home().resolve()
    prefix = tool.parent.parent
    is_private = home.is_relative_to(prefix) or prefix == home / ".local"
    return tool if tool.parent.name != "bin" or is_private else prefix


def find(hidden: Sequence[Path]) -> Sandbox | None:
    bwrap = shutil.which("bwrap")
    return Sandbox(bwrap, hidden) if bwrap else None
