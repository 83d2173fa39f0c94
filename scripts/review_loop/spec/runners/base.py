"""What a language's file in `languages/` provides: a `Toolchain`, and a `SuiteRunner` for each runner that it knows."""

import posixpath
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.policy.config import PackageConfig
from review_loop.core.policy.run_limits import Limits
from review_loop.core.text import strip_ansi
from review_loop.spec.runners.environment import SuiteEnvironment
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.sandbox.process import ProcessResult

REPORT = "report"  # The file in the copy's `extras` that a runner writes its results to.
_NEEDS_A_SHELL = re.compile(r"""[|&;<>()$`*?~\n\\'"]|\s#""")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")


class SuiteCommand(NamedTuple):
    text: str  # As a person would type it in the package's folder.
    junit: str | None = None  # A glob for the reports that it writes.


class Invocation(NamedTuple):
    runner: "type[SuiteRunner]"
    arguments: tuple[str, ...] = ()  # The words after the runner's name.
    variables: tuple[tuple[str, str], ...] = ()  # The NAME=value words before it.


class Package(NamedTuple):
    folder: str  # Where its tests run. The top of the repository is "".
    command: SuiteCommand
    invocation: Invocation
    config: PackageConfig
    limits: Limits
    files: tuple[str, ...] = ()  # The files passed to `find_packages` that belong to this package.

    @property
    def runner(self) -> "type[SuiteRunner]":
        return self.invocation.runner

    def relative_path(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.folder}")


class RunnerReport(NamedTuple):
    cases: list[CaseResult] | None  # None if the exit code is all there is.
    code: int | None  # Zero also where the runner's only complaint is that it found no test.


class CaseSelection(NamedTuple):
    files: Sequence[str] = ()  # Empty for the whole suite.
    stop_at_first: bool = False

    def narrow(self, cases: list[CaseResult], code: int | None) -> RunnerReport:
        """Drop the extra results of a runner that selects by a pattern, and so may run tests in other files."""

        def is_wanted(case: CaseResult) -> bool:
            is_whole_file = case.outcome in (CaseOutcome.UNBUILT, CaseOutcome.ERROR)
            return not self.files or is_whole_file or case.file in self.files

        stray = [case for case in cases if not is_wanted(case) and case.outcome == CaseOutcome.FAILED]
        if stray and self.stop_at_first:  # The run may have stopped before it reached the selected tests.
            return RunnerReport([*filter(is_wanted, cases), *stray], code)
        return RunnerReport(list(filter(is_wanted, cases)), 0 if stray else code)


class SuiteRunner(ABC):
    name: ClassVar[str]
    command_pattern: ClassVar[str]  # Matches the first words of a command that starts it.
    suffixes: ClassVar[tuple[str, ...]] = ()  # Of the files that it can run. Empty for any.
    default_naming: ClassVar[str] = ""  # Such as `test_*.py`, if it finds tests only by their file names.
    has_tests_beside_code: ClassVar[bool] = False
    searches_dot_folders: ClassVar[bool] = False
    quotes_syntax_errors: ClassVar[bool] = True  # Its message for a file that does not build shows the bad line.
    collect_only: ClassVar[tuple[str, ...]] = ()  # Arguments that make it load the tests without running them.

    def __init__(self, env: SuiteEnvironment, package: Package) -> None:
        self.env, self.package = env, package

    @abstractmethod
    def command_line(self, selection: CaseSelection) -> list[str]:
        """Return the project's own command, ready to take the selected tests. Raise `Failure` if it cannot run."""

    @abstractmethod
    def prepare(self, selection: CaseSelection) -> list[str]:
        """Return the command line for a run of the selected tests whose results `read` can read."""

    @abstractmethod
    def read(self, process: ProcessResult, selection: CaseSelection) -> RunnerReport: ...

    def plain_output(self, output: str) -> str:
        return strip_ansi(output)

    def arguments(self, selection: CaseSelection, path_options: Sequence[str] = ()) -> list[str]:
        """Return the project's own arguments. With a selection, leave out the paths, which would add tests to it."""
        words = self.package.invocation.arguments
        return [
            word
            for previous, word in zip(("", *words), words, strict=False)
            if not selection.files or previous in path_options or not self._is_path(word)
        ]

    def _is_path(self, word: str) -> bool:
        path = word.partition("::")[0].removesuffix("...")
        return bool(word) and not word.startswith("-") and (self.env.folder / path).exists()


class Toolchain(NamedTuple):
    family: str  # The `Language.family` of its source files.
    detect: Callable[[Snapshot, str], SuiteCommand | None]  # Returns the test command if the folder is a package.
    set_up: Callable[[SuiteEnvironment, Package], None]  # Shares what is installed with the copy. Downloads nothing.
    # `set_up` runs if one of these is a word in the command, a changed file's suffix, or a file in or above the folder.
    needed_by: tuple[str, ...]
    runners: tuple[type[SuiteRunner], ...] = ()
    # Used if `detect` finds nothing. Given a file's folders, nearest first, it may return a folder and its command.
    detect_fallback: Callable[[Snapshot, Sequence[str]], tuple[str, SuiteCommand] | None] = lambda *_: None
    # Returns a harmless line to append to a source file, which prints the given token or creates the given file.
    load_marker: Callable[[str, Path], str] | None = None
    # The remaining fields are for commands that run in a shell.
    cases_in_output: Callable[[str, str], list[CaseResult] | None] = lambda *_: None  # None if the command is not ours.
    build_errors: tuple[str, ...] = ()  # Patterns for a file that does not build. Group 1 is its path.
    build_failed: str = ""  # A pattern for the compiler's message when a build fails.


def parse_invocation(command: str, runners: Iterable[type[SuiteRunner]]) -> Invocation | None:
    """Return None unless the command only starts one of these runners, and needs no shell for that."""
    if _NEEDS_A_SHELL.search(_QUOTED.sub("", command.strip())) or re.search(r"\{(junit|files)\}", command):
        return None
    words, variables = shlex.split(command.strip()), []
    while words and (words[0] == "cross-env" or re.match(r"[A-Za-z_]\w*=", words[0])):
        name, is_variable, value = words.pop(0).partition("=")
        if is_variable:
            variables.append((name, value))
    for runner in runners:
        for length in range(min(len(words), 5), 0, -1):
            if re.fullmatch(runner.command_pattern, " ".join(words[:length])):
                return Invocation(runner, tuple(words[length:]), tuple(variables))
    return None
