"""Which package each file belongs to, and what runs that package's tests."""

import functools
from collections import defaultdict
from collections.abc import Collection

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.masking import has_placeholder
from review_loop.core.policy.config import PackageConfig, SuitesConfig
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.text import list_first
from review_loop.spec.runners.base import Invocation, Package, SuiteCommand, parse_invocation
from review_loop.spec.runners.environment import folders_above
from review_loop.spec.runners.languages import TOOLCHAINS, toolchain_of
from review_loop.spec.runners.shell_runner import ShellRunner


def find_packages(
    snapshot: Snapshot, paths: Collection[str], settings: SuitesConfig, command: str | None = None
) -> list[Package]:
    """Group files, which need not exist yet, by package. Skip files with no test command, and fail if none has one.

    `command` is from `--test`. It runs from the top of the repository, or from the folder that config gives a file.
    """
    if command is not None and not command.strip():
        raise Failure("the test command is empty.", 'give one, like: --test "make test"')
    if command and has_placeholder(command):
        raise Failure(
            "the test command holds masked text, which is never run.",
            "name the secret's variable under `environment` in `tests:`",
        )
    configs = {config.folder: config for config in settings.packages}
    detect_in = functools.cache(lambda toolchain, folder: toolchain.detect(snapshot, folder))

    def detect(path: str, top: str) -> tuple[str, SuiteCommand] | None:
        """Find the nearest package of the file's language, or of any if it has none, in or below the folder `top`."""
        folders, own = [folder for folder in folders_above(path) if len(folder) >= len(top)], toolchain_of(path)
        for folder in folders:
            for toolchain in [own] if own else TOOLCHAINS:
                if found := detect_in(toolchain, folder):
                    return folder, found
        return own.detect_fallback(snapshot, folders) if own else None

    grouped: dict[Package, list[str]] = defaultdict(list)
    for path in sorted(set(paths)):
        config = next((configs[folder] for folder in folders_above(path) if folder in configs), PackageConfig())
        if given := command or config.command:
            found: tuple[str, SuiteCommand] | None = config.folder, SuiteCommand(given.strip(), config.junit)
        else:
            found = detect(path, config.folder)
        if found:
            folder, suite_command = found
            grouped[Package(folder, suite_command, invocation_of(suite_command), config, settings.limits)].append(path)
    if paths and not grouped:
        raise Failure(
            f"found no way to run tests for {list_first(sorted(set(paths)))}.",
            f'pass --test "COMMAND", or give a `command` under `tests:` in {CONFIG_FILE} on the protected branch',
        )
    return [package._replace(files=tuple(files)) for package, files in grouped.items()]


def invocation_of(command: SuiteCommand) -> Invocation:
    runners = () if command.junit else (runner for toolchain in TOOLCHAINS for runner in toolchain.runners)
    return parse_invocation(command.text, runners) or Invocation(ShellRunner)
