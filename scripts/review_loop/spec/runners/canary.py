"""Prove that the tests load files from the scratch copy, and not from the checkout or an installed version."""

import contextlib
import json
import os
import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import StrEnum

from review_loop.core.errors import Failure
from review_loop.spec.runners.base import Package
from review_loop.spec.runners.environment import SuiteEnvironment
from review_loop.spec.runners.languages import toolchain_of
from review_loop.spec.runners.languages.javascript import installed_copies
from review_loop.spec.runners.languages.python import module_names
from review_loop.spec.runners.results import SuiteResult, SuiteStatus


class LoadedFrom(StrEnum):
    COPY = "copy"
    NOWHERE = "nowhere"
    UNKNOWN = "unknown"  # Not seen to load, but the tests did not build, did not finish, or failed unexplained.


def watch_files(env: SuiteEnvironment, paths: Collection[str]) -> None:
    """Have the helpers in `injected/` note, in every run, which of these files is loaded from outside the copy."""
    watched = {
        "writable": os.path.join(env.copy.writable, ""),
        "outside": {
            str(outside): path
            for path in paths
            for outside in (*(checkout / path for checkout in env.installed.checkouts), *installed_copies(env, path))
        },
        "modules": {path: module_names(env, path) for path in paths if path.endswith(".py")},
    }
    env.copy.write_extra("watched.json", json.dumps(watched).encode())


def refuse_outside_loads(env: SuiteEnvironment) -> None:
    noted = env.copy.read_extra("outside-loads")
    if not noted:
        return
    env.copy.write_extra("outside-loads", None)
    with contextlib.suppress(ValueError, TypeError):
        path, origin = json.loads(noted.splitlines()[0])
        raise Failure(
            f"the tests load {path} from {origin}, not from the scratch copy, so their results say nothing about it.",
            "remove what points the tests there: an absolute path in their set-up, or an installed copy of the project",
        )


class Canary:
    """Appends a line to source files in the copy, and checks whether the test run shows its effect."""

    def __init__(
        self, env: SuiteEnvironment, package: Package, run: Callable[[Sequence[str]], tuple[SuiteResult, str]]
    ) -> None:
        """`run` runs the tests with more arguments, and returns their result and whole output."""
        self._env, self._package, self._run = env, package, run

    def find_loaded(self, paths: Sequence[str]) -> dict[str, LoadedFrom]:
        watch_files(self._env, dict.fromkeys([*self._package.files, *paths]))
        existing = [path for path in paths if self._env.copy.read(path) is not None]
        marked, normal = self._find_by_marker(existing)
        # Python's marker is a file, so it is reliable. Other markers are printed, and a test can swallow that output.
        rest = [path for path in existing if path not in marked and not path.endswith(".py")]
        broken, last = self._find_by_syntax_error(rest, normal)
        is_sure = all(result is None or _ran_to_the_end(result) for result in (normal, last))
        loaded = {path: LoadedFrom.NOWHERE if is_sure or path not in existing else LoadedFrom.UNKNOWN for path in paths}
        return loaded | dict.fromkeys(marked | broken, LoadedFrom.COPY)

    def _find_by_marker(self, paths: Sequence[str]) -> tuple[set[str], SuiteResult | None]:
        """Append a harmless marker to each file. Return the files whose marker ran, and the last run's result."""
        tokens, lines, extras = {}, {}, self._env.copy.extras
        for path in paths:
            if (toolchain := toolchain_of(path)) and toolchain.load_marker:
                tokens[path] = _token()
                lines[path] = toolchain.load_marker(tokens[path], extras / tokens[path])
        seen: set[str] = set()
        result = None
        for arguments in dict.fromkeys([self._package.runner.collect_only, ()]):
            if len(seen) < len(tokens):
                result, output = self._run_with_last_lines(lines, arguments)
                seen |= {path for path, token in tokens.items() if token in output or (extras / token).exists()}
        return seen, result

    def _find_by_syntax_error(
        self, paths: Sequence[str], normal: SuiteResult | None
    ) -> tuple[set[str], SuiteResult | None]:
        """Append a syntax error to each file. Return the files whose error shows, and `normal`, the unbroken result."""
        seen: set[str] = set()
        while tokens := {path: _token() for path in paths if path not in seen}:
            result, output = self._run_with_last_lines({path: f") {token} (" for path, token in tokens.items()})
            output += "".join(case.message for case in result.problems)
            named = {path for path, token in tokens.items() if token in output}
            if not self._package.runner.quotes_syntax_errors:
                named |= tokens.keys() & {case.file for case in result.cases if not case.name}
            if named:
                seen |= named
                continue
            if result.status == SuiteStatus.PASSED:
                return seen, result
            normal = normal or self._run(())[0]
            if _failures(result) == _failures(normal):
                break
            if len(tokens) == 1:
                return seen | set(tokens), normal
            return seen.union(*(self._find_by_syntax_error([path], normal)[0] for path in tokens)), normal
        return seen, normal

    def _run_with_last_lines(self, lines: Mapping[str, str], arguments: Sequence[str] = ()) -> tuple[SuiteResult, str]:
        copy = self._env.copy
        sources = {path: copy.read(path) or b"" for path in lines}
        try:
            for path, line in lines.items():
                copy.write(path, sources[path] + f"\n\n{line}\n".encode())
            return self._run(arguments)
        finally:
            for path, source in sources.items():
                copy.write(path, source)


def _token() -> str:
    return f"canary{secrets.token_hex(6)}"


def _failures(result: SuiteResult) -> object:
    return result.status, {(case.id, case.outcome) for case in result.problems}


def _ran_to_the_end(result: SuiteResult) -> bool:
    has_named_failures = result.status == SuiteStatus.FAILED and bool(result.cases)
    return has_named_failures or result.status in (SuiteStatus.PASSED, SuiteStatus.NO_TESTS)
