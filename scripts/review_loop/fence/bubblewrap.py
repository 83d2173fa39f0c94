"""The command line that puts a program inside bubblewrap."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from review_loop.fence.copy import Copy
from review_loop.fence.environment import search_path
from review_loop.text import shorten

SWITCH = "REVIEW_LOOP_BUBBLEWRAP"

# Only these are shown. A read-only view of everything would still let a test talk to the sockets in /run and /tmp.
_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /gnu/store /run/current-system"
    " /home/linuxbrew/.linuxbrew"
)
# Without --cap-drop, root could mount the read-only folders again as writable.
_APART = (
    "--unshare-all",
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--new-session",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
)
_NAMESPACES = ("/proc/self/ns/net", "/proc/self/ns/pid", "/proc/self/ns/mnt")


class Trial(NamedTuple):
    program: str | None
    why_not: str = ""


def try_bubblewrap() -> Trial:
    if sys.platform != "linux":
        return Trial(None, "bubblewrap runs only on Linux")
    if os.environ.get(SWITCH) == "off":
        return Trial(None, f"{SWITCH} is off")
    program = shutil.which("bwrap", path=os.pathsep.join(map(str, search_path())))
    return _try(program) if program else Trial(None, "bubblewrap is not installed")


def wrapper(program: str, copy: Copy, folder: Path, readable: Iterable[Path]) -> list[str]:
    private = {copy.checkout, Path.home().resolve()} - {Path("/")}
    system = [Path(name) for name in _SYSTEM.split()]
    covered = {path for path in private if path.is_dir() and _within(path, system)}
    # The more particular mount comes later, and wins.
    mounts = {path: ["--tmpfs", str(path)] for path in covered}
    for path in sorted({form for each in readable if os.path.exists(each) for form in _forms(each)}):
        is_too_wide = any(each.is_relative_to(path.resolve()) for each in (*private, copy.private))
        above = next((parent for parent in path.parents if parent in mounts or parent in system), None)
        is_shown = path in system or (above is not None and above not in covered)
        if not (is_too_wide or is_shown or path.is_relative_to(copy.private)):
            mounts[path] = ["--ro-bind", str(path), str(path)]
            if os.path.isfile(path / ".env") and not os.path.islink(path / ".env"):  # A library's own checkout.
                mounts[path] += ["--ro-bind", os.devnull, str(path / ".env")]
    return [
        program, *_APART, *_system(),
        "--tmpfs", "/tmp",
        *(word for path in sorted(mounts) for word in mounts[path]),
        "--bind", str(copy.area), str(copy.area),
        *(word for path in ("/", *sorted(covered)) for word in ("--remount-ro", str(path))),
        "--chdir", str(folder), "--",
        "/bin/sh", "-c", 'exec "$@"', "sh",  # For a missing program bubblewrap itself exits 1, like a test that fails.
    ]  # fmt: skip


def _forms(path: Path) -> tuple[Path, Path]:
    return Path(os.path.abspath(path)), path.resolve()


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _system() -> list[str]:
    words = []
    for name in filter(os.path.exists, _SYSTEM.split()):
        words += ["--symlink", os.readlink(name), name] if os.path.islink(name) else ["--ro-bind", name, name]
    return words


@functools.cache
def _try(program: str) -> Trial:
    command = [program, *_APART, *_system(), "--", "readlink", *_NAMESPACES]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Trial(None, f"bubblewrap cannot run here ({shorten(str(error), 100)})")
    inside = set(done.stdout.split())
    if done.returncode or len(inside - set(map(os.readlink, _NAMESPACES))) != len(_NAMESPACES):
        return Trial(None, f"bubblewrap cannot run here ({shorten(done.stderr, 100) or 'it isolates nothing'})")
    return Trial(program)
