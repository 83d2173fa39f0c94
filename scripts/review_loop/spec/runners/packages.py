"""Which package each file belongs to, and what runs that package's tests."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.masking import has_placeholder
from review_loop.core.policy.config import PackageConfig, SuitesConfig
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.run_limits import Limits
from review_loop.core.text import list_first
from review_loop.spec.runners.commands import RunnerName, SuiteCommand, parse_command
from review_loop.spec.runners.detect import SuiteDetector, folders_above


@dataclass(frozen=True)
class Package:
    folder: str  # Where its tests run from. The top of the repository is "".
    recipe: SuiteCommand
    files: tuple[str, ...] = ()  # Those of the files asked about that belong to it.
    rule: PackageConfig = PackageConfig()  # noqa: RUF009
    limits: Limits = Limits()  # noqa: RUF009

    @property
    def runner(self) -> RunnerName:
        return self.recipe.runner

    @property
    def command(self) -> str:
        """As a person would type it in `folder`."""
        return self.recipe.command

    @property
    def parallel(self) -> bool:
        return self.rule.parallel

    def inside(self, path: str) -> str:
        """A path from the top of the repository, as seen from `folder`."""
        return posixpath.relpath(f"/{path}", f"/{self.folder}")

    def from_top(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, path))


class FoundPackages(NamedTuple):
    packages: tuple[Package, ...]
    untested: tuple[str, ...]  # Files for which no way to run tests was found.


def find_packages(
    snapshot: Snapshot, paths: Iterable[str], settings: SuitesConfig, command: str | None = None
) -> FoundPackages:
    """Group files, which need not exist yet, by package. It is a `Failure` if there are files and none has a package.

    `command` is the caller's own. It runs from the top of the repository, or from the folder that config gives a file.
    """
    if command is not None and not command.strip():
        raise Failure("the test command is empty.", 'give one, like: --test "make test"')
    if command and has_placeholder(command):
        raise Failure(
            "the test command holds masked text, which is never run.",
            "name the secret's variable under `environment` in `tests:`",
        )
    detector, rules = SuiteDetector(snapshot), {rule.folder: rule for rule in settings.packages}
    grouped: dict[Package | None, list[str]] = defaultdict(list)
    for path in sorted(set(paths)):
        rule = next((rules[folder] for folder in folders_above(path) if folder in rules), PackageConfig())
        if typed := command or rule.command:
            found: tuple[str, SuiteCommand] | None = rule.folder, parse_command(typed, rule.junit)
        else:
            found = detector.find(path, rule.folder)
        grouped[Package(*found, rule=rule, limits=settings.limits) if found else None].append(path)
    packages = tuple(replace(package, files=tuple(files)) for package, files in grouped.items() if package)
    untested = tuple(grouped.get(None, ()))
    if untested and not packages:
        raise Failure(
            f"found no way to run tests for {list_first(untested)}.",
            f'pass --test "COMMAND", or give a `command` under `tests:` in {CONFIG_FILE} on the protected branch',
        )
    return FoundPackages(packages, untested)
