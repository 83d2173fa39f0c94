"""Making a fresh copy ready for a package's tests."""

import posixpath
from pathlib import Path

from review_loop.fence.fence import Fence
from review_loop.git.snapshot import Snapshot
from review_loop.suites import canary
from review_loop.suites.commands import Runner
from review_loop.suites.packages import Package
from review_loop.suites.runners.base import Driver
from review_loop.suites.runners.pytest import Pytest
from review_loop.suites.toolchains.python import lend_python
from review_loop.suites.toolchains.tools import Site

_DRIVERS: dict[Runner, type[Driver]] = {Runner.PYTEST: Pytest}
_INSIDE = Path(__file__).parent / "inside"


def make_ready(snapshot: Snapshot, package: Package, fence: Fence) -> Driver:
    copy = fence.copy
    environment = fence.environment(package.rule.environment) | dict(package.recipe.variables)
    site = Site(snapshot, package, copy, [], environment)
    copy.write(posixpath.join(package.folder, ".review-loop-folder"), None)  # On the base it may not exist yet.
    lend_python(site)
    for name in ("sitecustomize.py", "review_loop_ids.py"):
        copy.write_note(f"python/{name}", (_INSIDE / name).read_bytes())
    site.put_first("PYTHONPATH", [copy.notes / "python"])
    canary.watch(site, package.files)
    fence.readable += site.readable
    return _DRIVERS[package.runner](site)
