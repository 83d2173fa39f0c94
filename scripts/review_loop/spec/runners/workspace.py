"""A test workspace: one scratch copy of one snapshot, set up to run one package's tests in the sandbox."""

import contextlib
import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.scratch import run_isolated_git
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.masking import remember_secrets_in
from review_loop.core.policy.run_limits import Limits
from review_loop.spec.runners.base import REPORT, CaseSelection, Package
from review_loop.spec.runners.build_outputs import copy_build_outputs
from review_loop.spec.runners.canary import Canary, LoadedFrom, refuse_outside_loads, watch_files
from review_loop.spec.runners.environment import SuiteEnvironment, installation_paths
from review_loop.spec.runners.languages import TOOLCHAINS
from review_loop.spec.runners.project_files import find_installed, folder_and_above, has_any
from review_loop.spec.runners.results import SuiteResult, summarize_run
from review_loop.spec.sandbox.access import find_program
from review_loop.spec.sandbox.process import EndReason, SandboxedProcess
from review_loop.spec.sandbox.safe_files import split_checked
from review_loop.spec.sandbox.sandbox import Sandbox
from review_loop.spec.sandbox.scratch_copy import ScratchCopy

_INJECTED = ("python/sitecustomize.py", "python/review_loop_ids.py", "node/watch.cjs", "node/jest-reporter.cjs")


class SuiteWorkspace(contextlib.ExitStack):
    """Use it in a `with` block, which ends its processes and removes the copy. It serves one thread at a time.

    A package that was found on the head also works on the base. Open several at once only if `config.parallel`.
    """

    def __init__(self, snapshot: Snapshot, package: Package) -> None:
        super().__init__()
        self.package = package
        with contextlib.ExitStack() as stack:
            installed = find_installed(snapshot, package.folder)
            self.copy = stack.enter_context(ScratchCopy(snapshot, without=installed.folders))
            self.sandbox = Sandbox(self.copy, services=package.config.services)
            stack.callback(self.sandbox.stop)
            self.folder = self.copy.root / package.folder
            variables = self.sandbox.environment(package.config.environment) | dict(package.invocation.variables)
            self._env = SuiteEnvironment(snapshot, self.copy, self.sandbox, self.folder, installed, variables)
            _set_up(self._env, package)
            self._runner = package.runner(self._env, package)
            self._argv = self._runner.command_line(CaseSelection())
            self.push(stack.pop_all())

    def run(self, files: Sequence[str] = (), stop_at_first: bool = False, seconds: float = 0) -> SuiteResult:
        """Run these test files, or with none the whole suite. `seconds` replaces the limit.

        Raise `Failure` if the tests load one of the package's files from outside the copy, and `Unfinished` if another
        thread stops the sandbox.
        """
        for path in files:
            split_checked(path)
        limits = self.package.limits._replace(seconds=seconds or self.package.limits.seconds)
        return self._run(CaseSelection(files, stop_at_first), limits)[0]

    def canary(self, paths: Iterable[str] | None = None, files: Sequence[str] = ()) -> dict[str, LoadedFrom]:
        """Prove which of `paths`, by default the package's files, the tests in `files` load from the copy.

        Call it once before trusting results. The answer holds for every workspace of the same snapshot and package.
        With pytest it costs one collection if that imports them all; otherwise one run of the tests, or a few.
        """
        selection, limits = CaseSelection(files), self.package.limits
        canary = Canary(self._env, self.package, lambda arguments: self._run(selection, limits, arguments))
        return canary.find_loaded(list(self.package.files if paths is None else paths))

    def start(self, arguments: Sequence[str]) -> SandboxedProcess:
        """Start the project's own test command with more arguments, with pipes and no limit on time."""
        limits = self.package.limits._replace(seconds=None)
        return self.sandbox.start([*self._argv, *arguments], self.folder, self._env.variables, limits)

    def _run(self, selection: CaseSelection, limits: Limits, arguments: Sequence[str] = ()) -> tuple[SuiteResult, str]:
        """Return the result, and the whole output, of which the result keeps only the start and the end."""
        self.copy.write_extra(REPORT, None)
        argv = [*self._runner.prepare(selection), *arguments]
        process = self.sandbox.run(argv, self.folder, self._env.variables, limits)
        if process.reason == EndReason.STOPPED:
            raise Unfinished("the tests were interrupted.", "run it again")
        report = self._runner.read(process, selection)
        refuse_outside_loads(self._env)
        process = process._replace(code=report.code, output=self._runner.plain_output(process.output))
        return summarize_run(process, report.cases, limits), process.output


def _set_up(env: SuiteEnvironment, package: Package) -> None:
    for name in (*package.config.environment, *dict(package.invocation.variables)):
        remember_secrets_in(f"{name}={env.variables.get(name, '')}", ".env")  # A test may print a value with no name.
    if not env.copy.is_safe_path(posixpath.join(package.folder, "file")):
        raise Failure(f"the tests' folder {package.folder} is a file or a symbolic link.", "name a real folder")
    env.folder.mkdir(parents=True, exist_ok=True)  # On the base it may not exist yet.
    with contextlib.suppress(Unfinished):  # For tests that ask git for the top folder or the list of files.
        run_isolated_git(env.copy.root, "init", "--quiet", "--template=")
        run_isolated_git(env.copy.root, "add", "--intent-to-add", "--force", ".")
    copy_build_outputs(env, package.config)

    words = set(re.findall(r"[\w-]+", package.command.text))
    words_and_suffixes = words | {posixpath.splitext(path)[1] for path in package.files}
    for toolchain in reversed(TOOLCHAINS):  # Each goes to the front of PATH, so the table's first ends up first.
        has_file = any(has_any(env.snapshot, each, *toolchain.needed_by) for each in folder_and_above(package.folder))
        if has_file or words_and_suffixes.intersection(toolchain.needed_by):
            toolchain.set_up(env, package)

    watch_files(env, package.files)
    for name in _INJECTED:
        env.copy.write_extra(name, (Path(__file__).parent / "injected" / posixpath.basename(name)).read_bytes())
    env.prepend("PYTHONPATH", [env.copy.extras / "python"])
    env.add_options("NODE_OPTIONS", f'--require "{(env.copy.extras / "node/watch.cjs").as_posix()}"')
    programs = filter(None, (find_program(word, env.copy.checkout) for word in words))
    env.sandbox.readable += [path for program in programs for path in installation_paths(program)]
    env.sandbox.readable += [*env.readable, *(Path(path).expanduser() for path in package.config.readable)]
