"""Running small programs in a sandbox, and looking at what they leave."""

import contextlib
import os
import sys
import time
from pathlib import Path

import psutil

from review_loop.core.policy.run_limits import Limits
from review_loop.spec.sandbox.process import PYTHON
from review_loop.spec.sandbox.sandbox import Sandbox
from review_loop.spec.sandbox.scratch_copy import ScratchCopy


@contextlib.contextmanager
def sandbox_around(repo, services=()):
    repo.commit()
    with ScratchCopy(repo.change().head) as copy:
        yield Sandbox(copy, [Path(sys.base_prefix)], services)


def run_python(sandbox, code, *arguments, names=(), **limits):
    argv = [PYTHON, "-I", "-S", "-c", code, *map(str, arguments)]
    return sandbox.run(argv, sandbox.copy.root, sandbox.environment(names), Limits(**{"seconds": 30} | limits))


def running(word):
    """The processes with this in their command line."""
    processes = psutil.process_iter(["cmdline"])
    return [each for each in processes if any(str(word) in part for part in each.info["cmdline"] or ())]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (answer := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return answer


def every_file(folder):
    """Ignored files and git's own too."""
    paths = (Path(parent, name) for parent, folders, names in os.walk(folder) for name in (*folders, *names))
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}
