"""The command line that puts a program inside bubblewrap."""

import os
from pathlib import Path

from review_loop.spec.sandbox.access import SYSTEM, AccessRules, is_below
from review_loop.spec.sandbox.process import Launch

# Without --cap-drop, root could mount the read-only folders again as writable.
_APART = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")


def confine(program: str, launch: Launch, view: AccessRules) -> Launch:
    wrapper = [
        program, *_APART,
        "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", *_system(), *_mounts(view),
        "--chdir", str(launch.folder), "--",
        "/bin/sh", "-c", 'exec "$@"', "sh",  # For a missing program bubblewrap itself exits 1, like a test that fails.
    ]  # fmt: skip
    return launch._replace(wrapper=wrapper, ports=view.ports, has_tmpfs=True)


def _system() -> list[str]:
    words = []
    for name in filter(os.path.exists, map(str, SYSTEM)):
        words += ["--symlink", os.readlink(name), name] if os.path.islink(name) else ["--ro-bind", name, name]
    return words


def _mounts(view: AccessRules) -> list[str]:
    covered = {path for path in view.private if path.is_dir() and is_below(path, SYSTEM)}
    covered |= {path for path in view.secrets if path.is_dir()}
    mounts = {path: ["--tmpfs", str(path)] for path in covered}
    for path in sorted({*view.readable, *view.sockets}):
        above = next((parent for parent in path.parents if parent in mounts or parent in SYSTEM), None)
        if path not in SYSTEM and (above is None or above in covered):
            mounts[path] = ["--ro-bind", str(path), str(path)]
    mounts |= {path: ["--ro-bind", os.devnull, str(path)] for path in view.secrets if path not in covered}
    mounts[view.writable] = ["--bind", str(view.writable), str(view.writable)]
    return [
        *(word for path in sorted(mounts) for word in mounts[path]),  # The longer path comes later, and wins.
        *(word for path in (Path("/"), *sorted(covered)) for word in ("--remount-ro", str(path))),
    ]
