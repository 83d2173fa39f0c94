"""Proof that the tests run the copy's files, and not the checkout's or an installed version."""

import contextlib
import json
import os
import posixpath
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum

from review_loop.core.errors import Failure
from review_loop.core.languages.table import Language, language_of
from review_loop.spec.runners.commands import RunnerName
from review_loop.spec.runners.environment import SuiteEnvironment
from review_loop.spec.runners.languages.javascript import installed_copies
from review_loop.spec.runners.languages.python import import_name
from review_loop.spec.runners.results import SuiteResult, SuiteStatus
from review_loop.spec.sandbox.process import ProcessResult

_NODE = (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)
_Run = Callable[[Sequence[str]], tuple[SuiteResult, ProcessResult]]


class LoadedFrom(StrEnum):
    COPY = "copy"
    NO = "no"  # No test loads it, from anywhere.
    UNKNOWN = "unknown"  # It was not seen to load, but the tests did not build or finish, or fail without saying why.


def watch_files(site: SuiteEnvironment, paths: Iterable[str]) -> None:
    """Have every run note which of these files it takes from outside the copy."""
    paths = list(paths)
    watched = {
        "area": os.path.join(site.copy.area, ""),
        "twins": {
            str(twin): path
            for path in paths
            for twin in (*(checkout / path for checkout in site.installed.checkouts), *installed_copies(site, path))
        },
        "modules": {path: list(_module_names(site, path)) for path in paths if path.endswith(".py")},
    }
    site.copy.write_note("watched.json", json.dumps(watched).encode())


def refuse_outside_loads(site: SuiteEnvironment) -> None:
    noted = site.copy.read_note("outsiders")
    if not noted:
        return
    site.copy.write_note("outsiders", None)
    with contextlib.suppress(ValueError, TypeError):
        path, origin = json.loads(noted.splitlines()[0])
        raise Failure(
            f"the tests load {path} from {origin}, not from the scratch copy, so their results say nothing about it.",
            "remove what points the tests there: an absolute path in their set-up, or an installed copy of the project",
        )


def find_loaded_files(site: SuiteEnvironment, paths: Iterable[str], run: _Run) -> dict[str, LoadedFrom]:
    paths = list(paths)
    watch_files(site, dict.fromkeys([*site.package.files, *paths]))
    sources = {path: data for path in paths if (data := site.copy.read(path)) is not None}
    loaded, plain = _find_by_marker(site, sources, run)
    # Python's mark cannot be missed. Another's can, if a test swallows the output of a process that it started.
    rest = {path: data for path, data in sources.items() if path not in loaded and not path.endswith(".py")}
    found, last = _find_by_syntax_error(site, rest, run, plain)
    is_sure = all(each is None or _is_whole(each) for each in (plain, last))
    unseen = LoadedFrom.NO if is_sure else LoadedFrom.UNKNOWN
    return {
        path: LoadedFrom.COPY if path in loaded | found else unseen if path in sources else LoadedFrom.NO
        for path in paths
    }


def _find_by_marker(
    site: SuiteEnvironment, sources: Mapping[str, bytes], run: _Run
) -> tuple[set[str], SuiteResult | None]:
    """Add a last line that shows itself and does no harm, so that one run answers for every file."""
    tokens = {path: _token() for path in sources if language_of(path) in (Language.PYTHON, *_NODE)}
    lines = {
        path: f"__import__('io').open({str(site.copy.notes / token)!a}, 'a').close()"
        if language_of(path) == Language.PYTHON
        else f'// @ts-ignore\n;globalThis.process?.stderr?.write("{token}\\n");'
        for path, token in tokens.items()
    }
    seen: set[str] = set()
    result = None
    with _appended(site, sources, lines):
        for extra in (["--collect-only", "-q"], []) if site.package.runner == RunnerName.PYTEST else ([],):
            if len(seen) < len(tokens):
                result, ended = run(extra)
                refuse_outside_loads(site)
                seen |= {
                    path
                    for path, token in tokens.items()
                    if token in ended.output or (site.copy.notes / token).exists()
                }
    return seen, result


def _find_by_syntax_error(
    site: SuiteEnvironment, sources: Mapping[str, bytes], run: _Run, plain: SuiteResult | None
) -> tuple[set[str], SuiteResult | None]:
    """Add a line that no language accepts, and see whether the tests notice. Also gives what they say without it."""
    seen: set[str] = set()
    while waiting := {path: _token() for path in sources if path not in seen}:
        with _appended(site, sources, {path: f") {token} (" for path, token in waiting.items()}):
            result, ended = run([])
        refuse_outside_loads(site)
        said = ended.output + "".join(case.message for case in result.problems)
        blamed = {case.file for case in result.cases if not case.name and site.package.runner == RunnerName.GO}
        if named := {path for path, token in waiting.items() if token in said or path in blamed}:
            seen |= named
            continue
        if result.status == SuiteStatus.PASSED:
            return seen, result
        plain = plain or run([])[0]
        if _verdict(result) == _verdict(plain):
            break
        if len(waiting) == 1:
            return seen | set(waiting), plain
        return seen.union(
            *(_find_by_syntax_error(site, {path: sources[path]}, run, plain)[0] for path in waiting)
        ), plain
    return seen, plain


@contextlib.contextmanager
def _appended(site: SuiteEnvironment, sources: Mapping[str, bytes], lines: Mapping[str, str]) -> Iterator[None]:
    try:
        for path, line in lines.items():
            site.copy.write(path, sources[path] + f"\n\n{line}\n".encode())
        yield
    finally:
        for path in lines:
            site.copy.write(path, sources[path])


def _token() -> str:
    return f"canary{secrets.token_hex(6)}"


def _verdict(result: SuiteResult) -> object:
    return result.status, {(case.id, case.outcome) for case in result.problems}


def _is_whole(result: SuiteResult) -> bool:
    return result.status in (SuiteStatus.PASSED, SuiteStatus.NO_TESTS) or (
        result.status == SuiteStatus.FAILED and bool(result.cases)
    )


def _module_names(site: SuiteEnvironment, path: str) -> Iterator[str]:
    """What the tests would import the file as. A lone script may share its name with any library, and has none."""
    name = posixpath.basename(import_name(site, path))
    names = {name} if "." in name else set()
    for root in site.environment.get("PYTHONPATH", "").split(os.pathsep):
        if root and (site.copy.root / path).is_relative_to(root):
            names.add(".".join((site.copy.root / path).relative_to(root).with_suffix("").parts))
    for name in sorted(names):
        if name.partition(".")[0] not in sys.stdlib_module_names:
            yield name.removesuffix(".__init__")
