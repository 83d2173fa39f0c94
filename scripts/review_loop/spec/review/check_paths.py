"""Choose the folder and file name for checks, following the conventions of each changed package's own tests."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import count
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import code_files, is_test_file, naming_of_test
from review_loop.core.languages.table import LANGUAGES, language_of
from review_loop.core.policy.policy import Policy
from review_loop.spec.runners.base import Package
from review_loop.spec.runners.packages import find_packages

_PARSED_SUFFIXES = [suffix for language in LANGUAGES if language.is_parsed for suffix in language.suffixes]
_NOT_TESTS = {"node_modules", "site-packages", "fixtures", "testdata", "support", "__mocks__"}


class PackageSuite(NamedTuple):
    package: Package
    test_folders: tuple[str, ...]  # From the top of the repository, the one with most tests first. Never empty.
    naming: str  # Such as `test_*.py`: put a name in place of the star, and the runner will find the file.
    test_files: tuple[str, ...]

    def runner_path(self, path: str) -> str:
        folder, name = posixpath.split(path)
        stem, suffix = posixpath.splitext(name)
        naming = posixpath.splitext(self.naming)[0]
        return path if fnmatchcase(stem, naming) else posixpath.join(folder, naming.replace("*", stem) + suffix)

    def closeness(self, test_path: str) -> int:
        """Count the folder and file names that a test's path shares with the changed code's."""

        def names(path: str) -> set[str]:
            return {name.removeprefix("test_").removesuffix("_test") for name in path.replace(".", "/").split("/")[:-1]}

        return max((len(names(test_path) & names(changed)) for changed in self.package.files), default=0)

    def suggested_files(self, change: Change) -> list[str]:
        """Return what to call the checks: one file, or one in each changed folder if tests sit beside the code."""
        nearest = max(self.test_files, key=self.closeness, default=None)
        usual = posixpath.dirname(nearest) if nearest and self.closeness(nearest) else self.test_folders[0]
        return [self._unused_name(folder, change) for folder in _folders_beside_code(self.package) or [usual]]

    def _unused_name(self, folder: str, change: Change) -> str:
        naming, language = self.naming, language_of(self.naming)
        conventions = (naming, *(language.test_names_in_test_folders if language else ()))
        stem = "Requirements" if any(re.match(r"\*?[A-Z]", glob) for glob in conventions) else "requirements"
        if self.package.runner.searches_dot_folders:  # The user's own runs would pick up checks that look like tests.
            naming = f"*.check{posixpath.splitext(naming)[1]}"
        names = (posixpath.join(folder, naming.replace("*", f"{stem}{n if n > 1 else ''}")) for n in count(1))
        return next(name for name in names if not is_taken(self.runner_path(name), change))


def find_suites(change: Change, policy: Policy, command: str | None) -> list[PackageSuite]:
    paths = [file.path for file in code_files(change) or change.files]
    return [_suite_of(each, change.head) for each in find_packages(change.head, paths, policy.config.tests, command)]


def suite_for(path: str, suites: Sequence[PackageSuite]) -> PackageSuite:
    def fit(suite: PackageSuite) -> tuple[bool, bool, int]:
        is_inside = path.startswith(posixpath.join(suite.package.folder, ""))
        return is_inside, path.endswith(posixpath.splitext(suite.naming)[1]), len(suite.package.folder)

    return max(suites, key=fit)


def is_taken(path: str, change: Change) -> bool:
    return path in change.head.entries or path in change.base.entries


def _suite_of(package: Package, snapshot: Snapshot) -> PackageSuite:
    runner, prefix = package.runner, posixpath.join(package.folder, "")
    changed_suffixes = tuple({posixpath.splitext(path)[1] for path in package.files} - {""})
    suffixes = runner.suffixes or (*_PARSED_SUFFIXES, *changed_suffixes)
    paths = (path for path in sorted(snapshot.entries) if path.startswith(prefix) and path.endswith(suffixes))
    code = [path for path in paths if not _NOT_TESTS.intersection(path.split("/"))]
    namings = {path: naming for path in code if (naming := naming_of_test(path))}
    if not namings and not runner.default_naming:
        tests = (path for path in code if is_test_file(package.relative_path(path)))
        namings = {path: f"*{posixpath.splitext(path)[1]}" for path in tests}
    if namings:
        naming = Counter(namings.values()).most_common(1)[0][0]
        folders = [folder for folder, _ in Counter(map(posixpath.dirname, namings)).most_common()]
    else:
        naming = runner.default_naming or f"*.test{min(changed_suffixes, default='.js')}"
        folders = [package.folder if runner.has_tests_beside_code else posixpath.join(package.folder, "tests")]
    folders = [*_folders_beside_code(package), *folders]
    return PackageSuite(package, tuple(dict.fromkeys(folders)), naming, tuple(namings))


def _folders_beside_code(package: Package) -> list[str]:
    paths = package.files if package.runner.has_tests_beside_code else ()
    return list(dict.fromkeys(posixpath.dirname(path) for path in paths if path.endswith(package.runner.suffixes)))
