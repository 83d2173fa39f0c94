"""How tests are written and run in a package, for someone who has not seen it."""

import posixpath
import re
from collections import Counter
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.table import SUFFIXES
from review_loop.core.text import list_first
from review_loop.spec.runners.commands import RunnerName
from review_loop.spec.runners.packages import Package

_CODE = tuple(suffix for suffixes in SUFFIXES.values() for suffix in suffixes if suffix != ".sql")
_NODE = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_SUFFIXES = {RunnerName.PYTEST: (".py",), RunnerName.GO: (".go",), RunnerName.VITEST: _NODE, RunnerName.JEST: _NODE}
_USUAL = {RunnerName.PYTEST: "test_*.py", RunnerName.GO: "*_test.go"}
_TEST_FOLDERS = {"test", "tests", "__tests__", "spec"}
_NOT_TESTS = {"node_modules", "site-packages", "fixtures", "testdata", "support", "__mocks__"}
_NAMINGS = (r"(test_).+(\.py)", r"().+(_(?:test|spec)\.\w+)", r"().+(\.(?:test|spec)\.\w+)", r"().+(Tests?\.java)")


class SuiteDescription(NamedTuple):
    runner: RunnerName
    command: str
    folder: str  # Where the command runs.
    test_folders: tuple[str, ...]  # From the top of the repository, the fullest first. Never empty.
    naming: str  # Such as `test_*.py`: put a name in place of the star, and the runner will find the file.
    test_files: tuple[str, ...]

    @property
    def text(self) -> str:
        place = list_first(f"{folder or '.'}/" for folder in self.test_folders)
        return f"Tests run with `{self.command}` in {self.folder or '.'}/. They are in {place}, named {self.naming}."


def describe_suite(snapshot: Snapshot, package: Package) -> SuiteDescription:
    """It reads only the names of files."""
    changed = tuple({posixpath.splitext(path)[1] for path in package.files} - {""})
    suffixes = _SUFFIXES.get(package.runner, _CODE + changed)
    prefix = posixpath.join(package.folder, "")
    code = [
        path
        for path in sorted(snapshot.entries)
        if path.startswith(prefix) and path.endswith(suffixes) and not _NOT_TESTS.intersection(path.split("/"))
    ]
    namings = {path: naming for path in code if (naming := _naming(posixpath.basename(path)))}
    if not namings and package.runner not in _USUAL:
        in_folders = (path for path in code if _TEST_FOLDERS.intersection(package.inside(path).split("/")))
        namings = {path: f"*{posixpath.splitext(path)[1]}" for path in in_folders}
    if namings:
        naming = Counter(namings.values()).most_common(1)[0][0]
        folders = [folder for folder, _ in Counter(map(posixpath.dirname, namings)).most_common()]
    else:
        naming = _USUAL.get(package.runner, f"*.test{min(changed, default='.js')}")
        folders = [package.folder if package.runner == RunnerName.GO else posixpath.join(package.folder, "tests")]
    if package.runner == RunnerName.GO:  # A Go test sits beside what it tests.
        beside = (posixpath.dirname(path) for path in package.files if path.endswith(".go"))
        folders = list(dict.fromkeys([*beside, *folders]))
    return SuiteDescription(package.runner, package.command, package.folder, tuple(folders), naming, tuple(namings))


def _naming(name: str) -> str | None:
    matches = (re.fullmatch(pattern, name) for pattern in _NAMINGS)
    return next((f"{match[1]}*{match[2]}" for match in matches if match), None)
