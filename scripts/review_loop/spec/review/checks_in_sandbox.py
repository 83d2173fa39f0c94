"""Execute checks in the sandbox, on the head or on the base, and turn the test runner's output into outcomes."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.syntax.expressions import UNKNOWN
from review_loop.core.languages.syntax.testcases import without_missing_names
from review_loop.core.languages.table import without_import_suffix
from review_loop.core.masking import mask
from review_loop.core.text import shorten
from review_loop.spec.review.check_paths import PackageSuite
from review_loop.spec.review.checks import CheckFile, SpecCheck, keep_only_checks, parse_tree, words_used
from review_loop.spec.runners.results import CaseOutcome, CaseResult, SuiteResult, SuiteStatus
from review_loop.spec.runners.workspace import SuiteWorkspace
from review_loop.spec.sandbox.backends import Isolation

_SINGLE_CHECK_SECONDS = 20  # The limit for a check that is rerun alone, after the batch did not finish.
_MAX_HANGS = 3
_MAX_IMPORT_RETRIES = 5  # Python names only the first import that fails.
_WORST_FIRST = ("failed", "missing", "error", "skipped", "passed")
_MISSING_NAME = re.compile(
    r"(?:cannot import name|No module named|has no attribute|unexpected keyword argument|an export named"
    r"|Cannot find module|Failed to (?:resolve import|load url)|has no exported member|has no field or method"
    r"|unknown field|undefined:|symbol: +\w+|cannot find \w+|no method named) ['\"`]?([\w./@$-]+)"
    r"|([\w$]+)\)? is not a (?:function|constructor)"
)
# Errors that are the check's own fault, unless they were raised in the code under review.
_CHECKS_OWN_ERROR = re.compile(
    r"(?:Name|UnboundLocal|Reference|Syntax|Type|Attribute|Import|ModuleNotFound|FileNotFound)Error\b"
    r"|Error: (?:Cannot find|Invalid Chai property)|(?:Failed: )?async def functions are not natively supported"
)
# Not `core.lines`, which reads prose: a traceback's path may have any characters, a drive letter or `file://`.
_PATH_AND_LINE = re.compile(r"([^\s()\"']+\.\w+):(\d+)")


class CheckOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    MISSING = "missing"  # The check uses a name that the code does not have.
    ERROR = "error"
    SKIPPED = "skipped"
    NOT_RUN = "not_run"


class CheckResult(Struct, frozen=True):
    outcome: CheckOutcome = field(name="seen", default=CheckOutcome.NOT_RUN)
    message: str = ""
    missing: tuple[str, ...] = ()
    is_whole_file: bool = False  # The check's whole file did not load, perhaps because of another check.
    has_run: bool = False
    broken_at: str = ""  # The `path:line` in the code under review that kept the check's file from loading.


CheckResults = dict[SpecCheck, CheckResult]


class CheckBatch(NamedTuple):
    suite: PackageSuite
    files: Sequence[CheckFile]
    content: Mapping[str, bytes]

    @property
    def checks(self) -> list[SpecCheck]:
        return [check for file in self.files for check in file.checks]

    def files_to_write(self, kept: Collection[SpecCheck]) -> dict[str, bytes]:
        """Map each path in the scratch copy to its content, with only the checks in `kept` enabled."""
        files = {}
        for file in self.files:
            if not file.checks:
                files[file.path] = self.content[file.path]
            elif any(check in kept for check in file.checks):
                files[self.suite.runner_path(file.path)] = keep_only_checks(file, self.content[file.path], kept)
        return files

    def write(self, workspace: SuiteWorkspace, kept: Collection[SpecCheck]) -> list[str]:
        """Put these checks in the workspace, in place of any earlier ones. Return the paths to run."""
        workspace.copy.restore()
        for path, data in self.files_to_write(kept).items():
            workspace.copy.write(path, data)
        return list(dict.fromkeys(self.suite.runner_path(check.file) for check in kept))


class BatchResult(NamedTuple):
    results: CheckResults
    batch: CheckBatch  # As it last ran, without the imports of missing names.
    isolation: Isolation


def run_on_head(batch: CheckBatch, change: Change) -> BatchResult:
    with SuiteWorkspace(change.head, batch.suite.package) as workspace:
        head = _run_batch(workspace, batch, change.head, is_base=False)
        if ran := [check for check, result in head.results.items() if result.has_run]:
            workspace.canary(files=head.batch.write(workspace, ran))
        return head


def run_on_base(batch: CheckBatch, change: Change) -> CheckResults:
    folder = batch.suite.package.folder
    if folder and not any(path.startswith(f"{folder}/") for path in change.base.entries):
        return dict.fromkeys(batch.checks, CheckResult(CheckOutcome.MISSING, "the package is new", (folder,)))
    try:
        with SuiteWorkspace(change.base, batch.suite.package) as workspace:
            return _run_batch(workspace, batch, change.base, is_base=True).results
    except Failure as failure:
        return dict.fromkeys(batch.checks, CheckResult(CheckOutcome.ERROR, failure.fault))


def check_named(name: str, checks: Sequence[SpecCheck]) -> SpecCheck | None:
    """Find the check that a runner reports under this name, perhaps with its parameters or as a sub-test."""

    def pattern(title: str) -> str:
        literals = re.split(rf"%[sdifjop#$]|\$[\w.]+|{UNKNOWN}", " ".join(title.split()))
        return ".*".join(map(re.escape, literals))

    def matches(check: SpecCheck, groups: Sequence[str]) -> bool:
        whole = "[ :.>#]+".join(map(pattern, [*groups, check.name]))
        return bool(re.fullmatch(rf"(?:\S*[:.#])?{whole}(?:[\[/(].*)?", " ".join(name.split())))

    longest_first = sorted(checks, key=lambda check: -len("".join(check.key)))
    exact = (check for check in longest_first if matches(check, check.groups))
    return next(exact, None) or next((check for check in longest_first if matches(check, ())), None)


def _run_batch(workspace: SuiteWorkspace, batch: CheckBatch, snapshot: Snapshot, is_base: bool) -> BatchResult:
    """Run the checks, then rerun any that another check's bad import, hang or crash kept from running."""

    def run(batch: CheckBatch, kept: Sequence[SpecCheck], seconds: float = 0) -> tuple[SuiteStatus, CheckResults]:
        suite = workspace.run(batch.write(workspace, kept), seconds=seconds)
        return suite.status, {check: _check_result(check, suite, batch, snapshot) for check in kept}

    def is_cut_off(result: CheckResult) -> bool:
        return result.outcome is CheckOutcome.ERROR and not result.has_run

    status, results = run(batch, batch.checks)
    for _ in range(_MAX_IMPORT_RETRIES):
        before = batch
        batch, blamed = _without_missing_imports(batch, results, is_base)
        results |= blamed
        waiting = [check for check, result in results.items() if result.is_whole_file and result.missing]
        if not waiting or batch.content == before.content:
            break
        status, again = run(batch, waiting)
        results |= {check: result for check, result in again.items() if not is_cut_off(result)}
    if len(results) > 1 and status in (SuiteStatus.TIMEOUT, SuiteStatus.LIMIT, SuiteStatus.FAILED):
        seconds, hangs = min(_SINGLE_CHECK_SECONDS, workspace.package.limits.seconds or _SINGLE_CHECK_SECONDS), 0
        for check in list(results):
            if is_cut_off(results[check]) and not results[check].is_whole_file and hangs < _MAX_HANGS:
                results |= run(batch, [check], seconds)[1]
                if not results[check].has_run:
                    hangs += 1
    return BatchResult(results, batch, workspace.sandbox.isolation)


def _without_missing_imports(
    batch: CheckBatch, results: CheckResults, is_base: bool
) -> tuple[CheckBatch, CheckResults]:
    """Remove imports of missing names, which stop a whole file from loading, and blame the checks that use them.

    If no check uses the name, the head keeps the import, so the file is reported as an error. The base always drops
    it, so that the load failure is not taken as proof of the change.
    """
    content, blamed = dict(batch.content), {}
    for file in batch.files:
        stopped = {each: results[each] for each in file.checks if results[each].is_whole_file and results[each].missing}
        if stopped and (tree := parse_tree(file.path, content[file.path])):
            text, lost = without_missing_names(tree, {name for result in stopped.values() for name in result.missing})
            for check, result in stopped.items():
                if needs := sorted({lost[word] for word in words_used(check, content[file.path]) & lost.keys()}):
                    blamed[check] = replace(result, missing=tuple(needs), is_whole_file=False)
            if is_base or blamed.keys() & stopped.keys():
                content[file.path] = text.encode()
    return batch._replace(content=content), blamed


def _check_result(check: SpecCheck, suite: SuiteResult, batch: CheckBatch, snapshot: Snapshot) -> CheckResult:
    path = batch.suite.runner_path(check.file)
    other_paths = {batch.suite.runner_path(file.path) for file in batch.files if file.checks} - {path}
    in_same_file = [each for each in batch.checks if each.file == check.file]
    cases = [case for case in suite.cases if case.file == path] or suite.cases  # A runner may not name the file.
    named = (case for case in cases if case.name and case.file not in other_paths)
    if own := [case for case in named if check_named(case.name, in_same_file) == check]:  # One for each parameter.
        results = ((_case_result(case, batch, snapshot), case) for case in own)
        worst, case = min(results, key=lambda pair: _WORST_FIRST.index(pair[0].outcome))
        message = f"{worst.message} (in {shorten(mask(case.name), 100)})" if len(own) > 1 else worst.message
        return replace(worst, message=message, has_run=True)
    if unbuilt := [case for case in cases if case.outcome is CaseOutcome.UNBUILT]:
        message = "\n".join(case.message for case in unbuilt)
        missing, place = _missing_names(message), _last_frame_in_code(message, batch, snapshot)
        outcome = CheckOutcome.MISSING if missing else CheckOutcome.ERROR
        return CheckResult(outcome, _error_summary(message), missing, is_whole_file=True, broken_at=place)
    others_failed = suite.status is SuiteStatus.FAILED and suite.problems
    if suite.status is SuiteStatus.PASSED and not suite.cases:
        message = "the test command gives no JUnit XML; have it write its report to {junit}"
    elif others_failed or suite.status in (SuiteStatus.PASSED, SuiteStatus.NO_TESTS):
        message = "the runner did not run it"
    else:
        message = shorten(suite.summary, 300)
    return CheckResult(CheckOutcome.ERROR, message)


def _case_result(case: CaseResult, batch: CheckBatch, snapshot: Snapshot) -> CheckResult:
    if case.outcome in (CaseOutcome.PASSED, CaseOutcome.SKIPPED):
        return CheckResult(CheckOutcome(case.outcome))
    message = _error_summary(case.message)
    if _last_frame_in_code(case.message, batch, snapshot):
        return CheckResult(CheckOutcome.FAILED if case.outcome is CaseOutcome.FAILED else CheckOutcome.ERROR, message)
    if missing := _missing_names(message):
        return CheckResult(CheckOutcome.MISSING, message, missing)
    is_broken = case.outcome is CaseOutcome.ERROR or _CHECKS_OWN_ERROR.match(case.message.lstrip())
    return CheckResult(CheckOutcome.ERROR if is_broken else CheckOutcome.FAILED, message)


def _last_frame_in_code(message: str, batch: CheckBatch, snapshot: Snapshot) -> str:
    for printed, line in reversed(_PATH_AND_LINE.findall(message.replace("\\", "/"))):
        parts = printed.split("/")
        if {"node_modules", "site-packages"}.intersection(parts):
            continue
        paths = [posixpath.normpath(posixpath.join(batch.suite.package.folder, printed))]
        if ":" in printed or printed.startswith("/"):  # The repository's root within an absolute path is unknown.
            paths += ("/".join(parts[start:]) for start in range(len(parts)))
        for path in paths:
            if path in snapshot.entries and role_of_path(path) is Role.CODE:
                return f"{path}:{line}"
    return ""


def _error_summary(message: str) -> str:
    lines = [line.strip() for line in message.split("\n") if line.strip()]
    # Jest's first line names only the matcher, and Go's only the package.
    useful = [line for line in lines if not line.startswith(("# ", "=== ", "--- "))] or lines or ["no message"]
    values = [line for line in useful[1:6] if line.startswith(("Expected", "Received"))]
    return shorten(" ".join([useful[0], *values]), 300)


def _missing_names(message: str) -> tuple[str, ...]:
    if re.match(r"\s*(?:AssertionError|assert )", message):
        return ()
    names = (without_import_suffix(found[1] or found[2]) for found in _MISSING_NAME.finditer(message))
    return tuple(dict.fromkeys(re.split(r"[./]", name.strip("."))[-1] for name in names))
