"""The command line that puts a program inside bubblewrap."""

import os
from pathlib import Path

from review_loop.spec.sandbox.access import SYSTEM, AccessRules, is_below
from review_loop.spec.sandbox.process import Launch

# Without --cap-drop, root could mount the read-only folders again as writable.
_ISOLATION_FLAGS = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")


def confine(program: str, launch: Launch, rules: AccessRules) -> Launch:
    wrapper = [
        program, *_ISOLATION_FLAGS,
        "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", *_system(), *_mounts(rules),
        "--chdir", str(launch.folder), "--",
        "/bin/sh", "-c", 'exec "$@"', "sh",  # bubblewrap exits 1 for a missing program, like a failed test; sh 127.
    ]  # fmt: skip
    return launch._replace(wrapper=wrapper, ports=rules.ports, has_tmpfs=True)


def _system() -> list[str]:
    words = []
    for name in filter(os.path.exists, map(str, SYSTEM)):
        words += ["--symlink", os.readlink(name), name] if os.path.islink(name) else ["--ro-bind", name, name]
    return words


def _mounts(rules: AccessRules) -> list[str]:
    covered = {path for path in rules.private if path.is_dir() and is_below(path, SYSTEM)}
    covered |= {path for path in rules.secrets if path.is_dir()}
    mounts = {path: ["--tmpfs", str(path)] for path in covered}
    for path in sorted({*rules.readable, *rules.sockets}):
        above = next((parent for parent in path.parents if parent in mounts or parent in SYSTEM), None)
        if path not in SYSTEM and (above is None or above in covered):
            mounts[path] = ["--ro-bind", str(path), str(path)]
    mounts |= {path: ["--ro-bind", os.devnull, str(path)] for path in rules.secrets if path not in covered}
    mounts[rules.writable] = ["--bind", str(rules.writable), str(rules.writable)]
    return [
        *(word for path in sorted(mounts) for word in mounts[path]),  # The longer path comes later, and wins.
        *(word for path in (Path("/"), *sorted(covered)) for word in ("--remount-ro", str(path))),
    ]
