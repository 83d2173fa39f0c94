"""Making a fresh copy ready for a package's tests."""

import contextlib
import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.scratch import run_isolated_git
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.masking import remember_secrets_in
from review_loop.spec.runners import canary
from review_loop.spec.runners.build_outputs import copy_build_outputs
from review_loop.spec.runners.commands import RunnerName
from review_loop.spec.runners.detect import PYTHON_MANIFESTS, folders_above
from review_loop.spec.runners.environment import SuiteEnvironment, find_program, installation_paths
from review_loop.spec.runners.installed import InstalledDependencies
from review_loop.spec.runners.languages.go import GoTest, set_up_go
from review_loop.spec.runners.languages.java import set_up_cargo, set_up_java
from review_loop.spec.runners.languages.javascript import Jest, Vitest, set_up_node
from review_loop.spec.runners.languages.python import Pytest, set_up_python
from review_loop.spec.runners.packages import Package
from review_loop.spec.runners.runner import SuiteRunner
from review_loop.spec.runners.shell_runner import ShellRunner
from review_loop.spec.sandbox.sandbox import Sandbox

_INSIDE = Path(__file__).parent / "injected"
_DRIVERS: dict[RunnerName, type[SuiteRunner]] = {
    RunnerName.PYTEST: Pytest,
    RunnerName.VITEST: Vitest,
    RunnerName.JEST: Jest,
    RunnerName.GO: GoTest,
    RunnerName.COMMAND: ShellRunner,
}
# A toolchain is lent if one of these words is in the command, or is the name or ending of a file of the package.
_SIGNS: dict[Callable[[SuiteEnvironment], None], tuple[str, ...]] = {
    set_up_java: ("pom.xml", "build.gradle", "build.gradle.kts", ".java", "mvn", "gradle", "java"),
    set_up_cargo: ("Cargo.toml", ".rs", "cargo"),
    set_up_go: ("go.mod", ".go", "go"),
    set_up_node: ("package.json", ".js", ".mjs", ".cjs", ".ts", "node", "npm", "npx", "vitest", "jest"),
    set_up_python: (*PYTHON_MANIFESTS, ".py", "python", "python3", "pytest"),
}


def make_ready(snapshot: Snapshot, package: Package, installed: InstalledDependencies, fence: Sandbox) -> SuiteRunner:
    copy = fence.copy
    environment = fence.environment(package.rule.environment) | dict(package.recipe.variables)
    for name in (*package.rule.environment, *dict(package.recipe.variables)):  # A test may print one with no name.
        remember_secrets_in(f"{name}={environment.get(name, '')}", ".env")
    site = SuiteEnvironment(snapshot, package, copy, fence, installed, environment)
    if not copy.can_hold(posixpath.join(package.folder, "file")):
        raise Failure(f"the tests' folder {package.folder} is a file or a symbolic link.", "name a real folder")
    site.folder.mkdir(parents=True, exist_ok=True)  # On the base it may not exist yet.
    with contextlib.suppress(Unfinished):  # For tests that ask git for the top folder or the list of files.
        run_isolated_git(copy.root, "init", "--quiet", "--template=")
        run_isolated_git(copy.root, "add", "--intent-to-add", "--force", ".")
    copy_build_outputs(site)
    words = set(re.findall(r"[\w-]+", package.command))
    signs = words | {posixpath.splitext(path)[1] for path in package.files}
    folders = list(folders_above(posixpath.join(package.folder, "file")))
    for lend, names in _SIGNS.items():
        if any(name in signs or any(posixpath.join(at, name) in snapshot.entries for at in folders) for name in names):
            lend(site)
    _add_helpers(site)
    programs = filter(None, (find_program(word, copy.checkout) for word in words))
    fence.readable += [path for program in programs for path in installation_paths(program)]
    fence.readable += [*site.readable, *(Path(path).expanduser() for path in package.rule.readable)]
    return _DRIVERS[package.runner](site)


def _add_helpers(site: SuiteEnvironment) -> None:
    canary.watch_files(site, site.package.files)
    for name in ("python/sitecustomize.py", "python/review_loop_ids.py", "node/watch.cjs", "node/jest-reporter.cjs"):
        site.copy.write_note(name, (_INSIDE / posixpath.basename(name)).read_bytes())
    site.put_first("PYTHONPATH", [site.copy.notes / "python"])
    watcher = f'--require "{(site.copy.notes / "node/watch.cjs").as_posix()}"'
    site.environment["NODE_OPTIONS"] = f"{site.environment.get('NODE_OPTIONS', '')} {watcher}".strip()
