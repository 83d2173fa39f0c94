"""Making a fresh copy ready for a package's tests."""

import contextlib
import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from review_loop.errors import Failure, Unfinished
from review_loop.fence.fence import Fence
from review_loop.git.scratch import run_scratch
from review_loop.git.snapshot import Snapshot
from review_loop.masking import learn
from review_loop.suites import canary
from review_loop.suites.commands import Runner
from review_loop.suites.detect import PYTHON_MANIFESTS, folders_above
from review_loop.suites.packages import Package
from review_loop.suites.runners.base import Driver
from review_loop.suites.runners.command import Command
from review_loop.suites.runners.go import GoTest
from review_loop.suites.runners.javascript import Jest, Vitest
from review_loop.suites.runners.pytest import Pytest
from review_loop.suites.toolchains.builders import lend_cargo, lend_java
from review_loop.suites.toolchains.go import lend_go
from review_loop.suites.toolchains.installed import Installed
from review_loop.suites.toolchains.node import lend_node
from review_loop.suites.toolchains.products import lend_products
from review_loop.suites.toolchains.python import lend_python
from review_loop.suites.toolchains.tools import Site, installation, which

_INSIDE = Path(__file__).parent / "inside"
_DRIVERS: dict[Runner, type[Driver]] = {
    Runner.PYTEST: Pytest,
    Runner.VITEST: Vitest,
    Runner.JEST: Jest,
    Runner.GO: GoTest,
    Runner.COMMAND: Command,
}
# A toolchain is lent if one of these words is in the command, or is the name or ending of a file of the package.
_SIGNS: dict[Callable[[Site], None], tuple[str, ...]] = {
    lend_java: ("pom.xml", "build.gradle", "build.gradle.kts", ".java", "mvn", "gradle", "java"),
    lend_cargo: ("Cargo.toml", ".rs", "cargo"),
    lend_go: ("go.mod", ".go", "go"),
    lend_node: ("package.json", ".js", ".mjs", ".cjs", ".ts", "node", "npm", "npx", "vitest", "jest"),
    lend_python: (*PYTHON_MANIFESTS, ".py", "python", "python3", "pytest"),
}


def make_ready(snapshot: Snapshot, package: Package, installed: Installed, fence: Fence) -> Driver:
    copy = fence.copy
    environment = fence.environment(package.rule.environment) | dict(package.recipe.variables)
    for name in (*package.rule.environment, *dict(package.recipe.variables)):  # A test may print one with no name.
        learn(f"{name}={environment.get(name, '')}", ".env")
    site = Site(snapshot, package, copy, fence, installed, environment)
    if not copy.can_hold(posixpath.join(package.folder, "file")):
        raise Failure(f"the tests' folder {package.folder} is a file or a symbolic link.", "name a real folder")
    site.folder.mkdir(parents=True, exist_ok=True)  # On the base it may not exist yet.
    with contextlib.suppress(Unfinished):  # For tests that ask git for the top folder or the list of files.
        run_scratch(copy.root, "init", "--quiet", "--template=")
        run_scratch(copy.root, "add", "--intent-to-add", "--force", ".")
    lend_products(site)
    words = set(re.findall(r"[\w-]+", package.command))
    signs = words | {posixpath.splitext(path)[1] for path in package.files}
    folders = list(folders_above(posixpath.join(package.folder, "file")))
    for lend, names in _SIGNS.items():
        if any(name in signs or any(posixpath.join(at, name) in snapshot.entries for at in folders) for name in names):
            lend(site)
    _add_helpers(site)
    programs = filter(None, (which(word, copy.checkout) for word in words))
    fence.readable += [path for program in programs for path in installation(program)]
    fence.readable += [*site.readable, *(Path(path).expanduser() for path in package.rule.readable)]
    return _DRIVERS[package.runner](site)


def _add_helpers(site: Site) -> None:
    canary.watch(site, site.package.files)
    for name in ("python/sitecustomize.py", "python/review_loop_ids.py", "node/watch.cjs", "node/jest-reporter.cjs"):
        site.copy.write_note(name, (_INSIDE / posixpath.basename(name)).read_bytes())
    site.put_first("PYTHONPATH", [site.copy.notes / "python"])
    watcher = f'--require "{(site.copy.notes / "node/watch.cjs").as_posix()}"'
    site.environment["NODE_OPTIONS"] = f"{site.environment.get('NODE_OPTIONS', '')} {watcher}".strip()
