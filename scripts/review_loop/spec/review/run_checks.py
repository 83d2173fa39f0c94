"""Running the checks on one side of the change, inside the fence, and reading what became of each."""

import re
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.syntax.expressions import UNKNOWN
from review_loop.core.languages.syntax.testcases import without_missing_names
from review_loop.core.masking import mask
from review_loop.core.text import shorten
from review_loop.spec.review import failure_messages
from review_loop.spec.review.check_paths import PackageSuite, runner_path
from review_loop.spec.review.checks import CheckFile, SpecCheck, keep_only_checks, parse_tree, words_used
from review_loop.spec.runners.results import CaseOutcome, CaseResult, SuiteResult, SuiteStatus
from review_loop.spec.runners.workspace import SuiteWorkspace

_SECONDS_ALONE = 20  # For one check, once they have failed to finish together.
_MOST_HANGS = 3
_MOST_PRUNINGS = 5  # Python names only the first import that fails.


class CheckOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    MISSING = "missing"  # It needs a name that the code does not have.
    ERROR = "error"
    SKIPPED = "skipped"
    NOT_RUN = "not_run"


class CheckResult(NamedTuple):
    seen: CheckOutcome = CheckOutcome.NOT_RUN
    message: str = ""
    missing: tuple[str, ...] = ()
    is_whole_file: bool = False  # Its file did not load, so this may be about another check.
    has_run: bool = False
    broken_at: str = ""  # The place in the code under review that kept its file from loading.


CheckResults = dict[SpecCheck, CheckResult]


class CheckBatch(NamedTuple):
    """The files of checks and helpers that one suite runs."""

    suite: PackageSuite
    files: Sequence[CheckFile]
    content: Mapping[str, bytes]

    @property
    def checks(self) -> list[SpecCheck]:
        return [check for file in self.files for check in file.checks]

    def placed(self, kept: Collection[SpecCheck]) -> dict[str, bytes]:
        """Each file by its path in the copy, with only these checks left to run."""
        return {
            runner_path(file.path, self.suite) if file.checks else file.path: keep_only_checks(
                file, self.content[file.path], kept
            )
            for file in self.files
            if not file.checks or any(check in kept for check in file.checks)
        }

    def paths(self, kept: Collection[SpecCheck]) -> list[str]:
        return list(dict.fromkeys(runner_path(check.file, self.suite) for check in kept))


def run_checks(
    bench: SuiteWorkspace, batch: CheckBatch, snapshot: Snapshot, is_base: bool = False
) -> tuple[CheckResults, CheckBatch]:
    """Also gives the batch as it last ran. No check is left to take the others' results down with it."""

    def run(
        batch: CheckBatch, kept: Sequence[SpecCheck], seconds: float | None = None
    ) -> tuple[SuiteResult, CheckResults]:
        bench.restore()
        for path, data in batch.placed(kept).items():
            bench.write(path, data)
        result = bench.run(batch.paths(kept), seconds=seconds)
        return result, {check: _check_result(check, result, batch, snapshot) for check in kept}

    result, found = run(batch, batch.checks)
    for _ in range(_MOST_PRUNINGS):
        before = batch
        batch, blamed = _without_missing(batch, found, is_base)
        found |= blamed
        waiting = [check for check, each in found.items() if each.is_whole_file and each.missing]
        if not waiting or batch.content == before.content:
            break
        result, again = run(batch, waiting)
        found |= {check: each for check, each in again.items() if each.seen is not CheckOutcome.ERROR or each.has_run}
    # After a hang or a crash, each check that was cut off is given a run of its own.
    cut_off = [
        check
        for check, each in found.items()
        if each.seen is CheckOutcome.ERROR and not (each.has_run or each.is_whole_file)
    ]
    if len(found) > 1 and result.status in (SuiteStatus.TIMEOUT, SuiteStatus.LIMIT, SuiteStatus.FAILED):
        seconds = min(_SECONDS_ALONE, bench.limits.seconds or _SECONDS_ALONE)
        failures = 0
        for check in cut_off:
            if failures < _MOST_HANGS:
                found |= run(batch, [check], seconds)[1]
                failures += not found[check].has_run
    return found, batch


def _without_missing(batch: CheckBatch, found: CheckResults, is_base: bool) -> tuple[CheckBatch, CheckResults]:
    """A missing name stops its whole file from loading. Blame the checks that need it, and free the others.

    If none needs it, on the head that is an error of the file. On the base it must not pass for proof of the change.
    """
    content, blamed = dict(batch.content), {}
    for file in batch.files:
        stopped = {check: found[check] for check in file.checks if found[check].is_whole_file and found[check].missing}
        if stopped and (tree := parse_tree(file.path, content[file.path])):
            text, lost = without_missing_names(tree, {name for each in stopped.values() for name in each.missing})
            for check, each in stopped.items():
                if needs := sorted({lost[word] for word in words_used(check, content[file.path]) & lost.keys()}):
                    blamed[check] = each._replace(missing=tuple(needs), is_whole_file=False)
            if is_base or blamed.keys() & stopped.keys():
                content[file.path] = text.encode()
    return batch._replace(content=content), blamed


def check_named(name: str, checks: Sequence[SpecCheck]) -> SpecCheck | None:
    """The check that a runner reports under this name, with its parameters or as a sub-test."""

    def pattern(title: str) -> str:
        pieces = re.split(rf"%[sdifjop#$]|\$[\w.]+|{UNKNOWN}", " ".join(title.split()))
        return ".*".join(map(re.escape, pieces))

    def fits(check: SpecCheck, groups: Sequence[str]) -> bool:
        whole = "[ :.>#]+".join(map(pattern, [*groups, check.name]))
        return bool(re.fullmatch(rf"(?:\S*[:.#])?{whole}(?:[\[/(].*)?", " ".join(name.split())))

    longest_first = sorted(checks, key=lambda check: -len("".join(check.key)))
    exact = (check for check in longest_first if fits(check, check.groups))
    return next(exact, None) or next((check for check in longest_first if fits(check, ())), None)


def _check_result(check: SpecCheck, result: SuiteResult, batch: CheckBatch, snapshot: Snapshot) -> CheckResult:
    path = runner_path(check.file, batch.suite)
    beside = [each for each in batch.checks if each.file == check.file]
    is_placed = any(case.file == path for case in result.cases)
    cases = [case for case in result.cases if case.file == path or not is_placed]
    mine = [case for case in cases if case.name and check_named(case.name, beside) == check]
    mine = [case for case in mine if case.file == path or case.file not in batch.paths(batch.checks)]
    if mine:
        observed = [_case_result(case, batch, snapshot) for case in mine]
        if len(mine) > 1:  # One for each of its parameters.
            named = zip(observed, mine, strict=True)
            observed = [x._replace(message=f"{x.message} (in {shorten(mask(case.name), 100)})") for x, case in named]
        order = [
            CheckOutcome.FAILED,
            CheckOutcome.MISSING,
            CheckOutcome.ERROR,
            CheckOutcome.SKIPPED,
            CheckOutcome.PASSED,
        ]
        return min(observed, key=lambda each: order.index(each.seen))._replace(has_run=True)
    if unbuilt := [case for case in cases if case.outcome is CaseOutcome.UNBUILT]:
        message = "\n".join(case.message for case in unbuilt)
        missing = tuple(failure_messages.missing_names(message))
        seen, broken_at = (
            CheckOutcome.MISSING if missing else CheckOutcome.ERROR,
            _place_in_code(message, batch, snapshot),
        )
        return CheckResult(seen, failure_messages.first_line(message), missing, True, broken_at=broken_at)
    if result.status is SuiteStatus.PASSED and not result.cases:
        return CheckResult(
            CheckOutcome.ERROR, "the test command gives no JUnit XML; have it write its report to {junit}"
        )
    is_overlooked = result.status in (SuiteStatus.PASSED, SuiteStatus.NO_TESTS) or (
        result.status is SuiteStatus.FAILED and result.problems
    )
    return CheckResult(
        CheckOutcome.ERROR, "the runner did not run it" if is_overlooked else shorten(result.summary, 300)
    )


def _case_result(case: CaseResult, batch: CheckBatch, snapshot: Snapshot) -> CheckResult:
    if case.outcome in (CaseOutcome.PASSED, CaseOutcome.SKIPPED):
        return CheckResult(CheckOutcome(case.outcome))
    message = failure_messages.first_line(case.message)
    if _place_in_code(case.message, batch, snapshot):
        return CheckResult(CheckOutcome.FAILED if case.outcome is CaseOutcome.FAILED else CheckOutcome.ERROR, message)
    if missing := failure_messages.missing_names(message):
        return CheckResult(CheckOutcome.MISSING, message, tuple(missing))
    is_broken = case.outcome is CaseOutcome.ERROR or failure_messages.is_error_in_check(case.message)
    return CheckResult(CheckOutcome.ERROR if is_broken else CheckOutcome.FAILED, message)


def _place_in_code(message: str, batch: CheckBatch, snapshot: Snapshot) -> str:
    found = ((_code_path(place, batch, snapshot), line) for place, line in failure_messages.locations_in(message))
    return next((f"{path}:{line}" for path, line in reversed(list(found)) if path), "")


def _code_path(place: str, batch: CheckBatch, snapshot: Snapshot) -> str | None:
    parts = place.split("/")
    endings = ("/".join(parts[start:]) for start in range(len(parts))) if ":" in place or not parts[0] else ()
    is_dependency = {"node_modules", "site-packages"} & set(parts)
    paths = [] if is_dependency else [batch.suite.package.from_top(place), *endings]
    return next((path for path in paths if path in snapshot.entries and role_of_path(path) is Role.CODE), None)
