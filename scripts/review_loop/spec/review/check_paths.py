"""Where checks go: the changed packages' test folders, mirrored in the workspace."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import count
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.languages.roles import code_files
from review_loop.core.policy.policy import Policy
from review_loop.spec.runners.commands import RunnerName
from review_loop.spec.runners.describe import SuiteDescription, describe_suite
from review_loop.spec.runners.packages import Package, find_packages

_NODE = (RunnerName.VITEST, RunnerName.JEST)


class PackageSuite(NamedTuple):
    package: Package
    about: SuiteDescription


def find_suites(change: Change, policy: Policy, command: str | None) -> list[PackageSuite]:
    paths = [file.path for file in code_files(change) or change.files]
    found = find_packages(change.head, paths, policy.config.tests, command)
    return [PackageSuite(package, describe_suite(change.head, package)) for package in found.packages]


def suite_for(path: str, suites: Sequence[PackageSuite]) -> PackageSuite:
    def fit(suite: PackageSuite) -> tuple[bool, bool, int]:
        is_inside = path.startswith(posixpath.join(suite.package.folder, ""))
        return is_inside, path.endswith(posixpath.splitext(suite.about.naming)[1]), len(suite.package.folder)

    return max(suites, key=fit)


def suggested_files(suite: PackageSuite, change: Change) -> list[str]:
    """What to call the checks. A Go test sits beside what it tests, so there is one for each folder."""
    beside = dict.fromkeys(posixpath.dirname(path) for path in suite.package.files if path.endswith(".go"))
    folders = beside if beside and suite.package.runner is RunnerName.GO else [_nearest_folder(suite)]
    return [_free_name(folder, suite, change) for folder in folders]


def runner_path(path: str, suite: PackageSuite) -> str:
    """The name under which the runner finds a file of checks."""
    folder, name = posixpath.split(path)
    stem, suffix = posixpath.splitext(name)
    naming = posixpath.splitext(suite.about.naming)[0]
    return path if fnmatchcase(stem, naming) else posixpath.join(folder, naming.replace("*", stem) + suffix)


def shared_name_count(path: str, suite: PackageSuite) -> int:
    """How many folder and file names a test's path shares with the changed code's."""

    def words(name: str) -> set[str]:
        return {word.removeprefix("test_").removesuffix("_test") for word in name.replace(".", "/").split("/")[:-1]}

    return max((len(words(path) & words(changed)) for changed in suite.package.files), default=0)


def _nearest_folder(suite: PackageSuite) -> str:
    nearest = max(suite.about.test_files, key=lambda path: shared_name_count(path, suite), default=None)
    return posixpath.dirname(nearest) if nearest and shared_name_count(nearest, suite) else suite.about.test_folders[0]


def _free_name(folder: str, suite: PackageSuite, change: Change) -> str:
    naming = suite.about.naming
    stem = "Requirements" if naming.endswith(".java") else "requirements"
    # Vitest and Jest look inside dot-folders, so under a test's name the user's own runs would pick the checks up.
    if suite.package.runner in _NODE:
        naming = f"*.check{posixpath.splitext(naming)[1]}"
    names = (
        posixpath.join(folder, naming.replace("*", f"{stem}{number if number > 1 else ''}")) for number in count(1)
    )
    return next(name for name in names if not is_taken(runner_path(name, suite), change))


def is_taken(path: str, change: Change) -> bool:
    return path in change.head.entries or path in change.base.entries
