"""One scratch copy of one snapshot, ready to run one package's tests."""

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from review_loop.core.errors import Unfinished
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.policy.run_limits import Limits
from review_loop.spec.runners import canary
from review_loop.spec.runners.canary import LoadedFrom
from review_loop.spec.runners.describe import SuiteDescription, describe_suite
from review_loop.spec.runners.installed import find_installed
from review_loop.spec.runners.packages import Package
from review_loop.spec.runners.results import SuiteResult, summarize_run
from review_loop.spec.runners.runner import REPORT, CaseSelection
from review_loop.spec.runners.setup import make_ready
from review_loop.spec.sandbox.isolation import Isolation
from review_loop.spec.sandbox.process import EndReason, ProcessResult, SandboxedProcess
from review_loop.spec.sandbox.safe_files import split
from review_loop.spec.sandbox.sandbox import Sandbox
from review_loop.spec.sandbox.scratch_copy import ScratchCopy


class SuiteWorkspace:
    """Use it in a `with` block, which ends its processes and removes the copy. It serves one thread at a time."""

    package: Package
    copy: (
        ScratchCopy  # `copy.root` is the top of the copy. `copy.write_note` and `read_note` are for files of your own.
    )
    fence: Sandbox  # Add to `fence.readable` whatever else of yours the tests must see.
    isolation: Isolation
    limits: Limits
    folder: Path  # Where the tests run.
    environment: dict[str, str]  # What they run with. `copy.notes / "python"` is on its PYTHONPATH.
    argv: list[str]  # The whole suite, without our reporting. For pytest: [python, "-m", "pytest", *its arguments].

    def __init__(self, snapshot: Snapshot, package: Package) -> None:
        with contextlib.ExitStack() as stack:
            installed = find_installed(snapshot, package.folder)
            self.copy = stack.enter_context(ScratchCopy(snapshot, without=installed.left_out))
            self.fence = Sandbox(self.copy, services=package.rule.services)
            stack.callback(self.fence.stop)
            self._driver = make_ready(snapshot, package, installed, self.fence)
            self._site = self._driver.site
            self.package, self.limits, self.isolation = package, package.limits, self.fence.isolation
            self.folder, self.environment = self._site.folder, self._site.environment
            self.argv = self._driver.base()
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    @property
    def description(self) -> SuiteDescription:
        return describe_suite(self._site.snapshot, self.package)

    def read(self, path: str) -> bytes | None:
        return self.copy.read(path)

    def write(self, path: str, content: str | bytes | None) -> None:
        """Replace a file, add one such as a test, or remove one with None. Cached bytecode never hides it."""
        self.copy.write(path, content)

    def restore(self, *paths: str) -> None:
        """Undo `write` for these paths, or for all."""
        self.copy.restore(*paths)

    def run(
        self,
        files: Sequence[str] = (),
        ids: Sequence[str] = (),
        *,
        stop_at_first: bool = False,
        seconds: float | None = None,
    ) -> SuiteResult:
        """Run these test files and these `Case.id`s, or with neither the whole suite. `seconds` replaces the limit.

        A `Runner.COMMAND` may run more than was asked for. If the tests are seen to load one of `package.files` from
        outside the copy, there is no result but a `Failure`.
        """
        for path in files:
            split(path)
        selection = CaseSelection(files, ids, stop_at_first)
        limits = self.limits._replace(seconds=seconds or self.limits.seconds)
        result = self._attempt(selection, limits)[0]
        canary.refuse_outside_loads(self._site)
        return result

    def canary(self, paths: Iterable[str] | None = None, files: Sequence[str] = ()) -> dict[str, LoadedFrom]:
        """Prove, by altering them, which of these files (by default `package.files`) the tests take from the copy.

        Call it once before trusting results; it then holds for every bench of the same snapshot and package. `files`
        narrows the tests, as in `run`. A file that is loaded from outside the copy is a `Failure`. With pytest it
        costs one collection if that imports them all; otherwise one run of the tests, or a few.
        """
        wanted = self.package.files if paths is None else paths
        return canary.find_loaded_files(
            self._site, wanted, lambda extra: self._attempt(CaseSelection(files), self.limits, extra)
        )

    def start(self, argv: Sequence[str], environment: dict[str, str] | None = None) -> SandboxedProcess:
        """A long-lived process with pipes, in `folder`, with these additions to `environment` and no limit on time."""
        limits = self.limits._replace(seconds=None)
        return self.fence.start(argv, self.folder, self.environment | (environment or {}), limits)

    def stop(self) -> None:
        """From another thread, as on Ctrl-C: end what is running. The `run` that waited for it raises `Unfinished`."""
        self.fence.stop()

    def _attempt(
        self, selection: CaseSelection, limits: Limits, extra: Sequence[str] = ()
    ) -> tuple[SuiteResult, ProcessResult]:
        self.copy.write_note(REPORT, None)
        ended = self.fence.run([*self._driver.prepare(selection), *extra], self.folder, self.environment, limits)
        if ended.ending == EndReason.STOPPED:
            raise Unfinished("the tests were interrupted.", "run it again")
        reading = self._driver.read(ended, selection)
        ended = ended._replace(code=reading.code, output=self._driver.readable(ended.output))
        return summarize_run(ended, reading.cases, limits), ended
