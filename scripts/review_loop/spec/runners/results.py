"""What a run of tests found."""

import re
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.masking import mask
from review_loop.core.policy.run_limits import Limits
from review_loop.core.text import count, list_first, shorten, strip_ansi
from review_loop.spec.sandbox.process import EndReason, ProcessResult

_MESSAGE_CHARS = 4_000
_OUTPUT_CHARS = 20_000
_MAX_SECRET_CHARS = 8_000


class CaseOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"  # It ran, and an assertion failed or the code raised.
    ERROR = "error"  # Its set-up or tear-down failed.
    SKIPPED = "skipped"
    UNBUILT = "unbuilt"  # Not a test, but a file that could not be compiled, imported or collected.


class CaseResult(NamedTuple):
    id: str  # Unique in the suite. With pytest it is the node id, from the package's folder.
    file: str  # From the top of the repository. Empty if the runner does not say.
    name: str  # Without the file: `TestCart::test_total[50]`, `cart adds up`, `TestTotal/empty`. Empty if unbuilt.
    outcome: CaseOutcome
    message: str = ""


class SuiteStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"  # Also when the runner exits with an error and names no test, as after a crash.
    UNBUILT = "unbuilt"  # Some file did not build or collect. Other files' tests may have run: see `cases`.
    NO_TESTS = "no_tests"  # None was found, or all were skipped.
    TIMEOUT = "timeout"
    LIMIT = "limit"  # Memory, output, processes or disk.


class SuiteResult(NamedTuple):
    status: SuiteStatus
    cases: tuple[CaseResult, ...]  # Empty for a command that gives only an exit code. Partial after a timeout or limit.
    summary: str  # One line for a person, such as "2 tests failed: test_a, test_b".
    output: str  # The start and the end of what was printed. It is the project's text: escape it.
    seconds: float

    @property
    def problems(self) -> tuple[CaseResult, ...]:
        return tuple(case for case in self.cases if case.outcome not in (CaseOutcome.PASSED, CaseOutcome.SKIPPED))


def summarize_run(process: ProcessResult, cases: list[CaseResult] | None, limits: Limits) -> SuiteResult:
    """`cases` is None when the runner left no report."""
    kept = [case._replace(message=_trimmed(strip_ansi(case.message).strip(), _MESSAGE_CHARS)) for case in cases or ()]
    process = process._replace(output=_trimmed(process.output, _OUTPUT_CHARS))
    status, summary = _verdict(process, None if cases is None else kept, limits)
    return SuiteResult(status, tuple(kept), mask(summary), process.output, process.seconds)


def _verdict(process: ProcessResult, cases: list[CaseResult] | None, limits: Limits) -> tuple[SuiteStatus, str]:
    def having(*outcomes: CaseOutcome) -> list[CaseResult]:
        return [case for case in cases or () if case.outcome in outcomes]

    if process.reason != EndReason.EXITED:
        status = SuiteStatus.TIMEOUT if process.reason == EndReason.TIMEOUT else SuiteStatus.LIMIT
        return status, f"the tests {process.explain(limits)}"
    if unbuilt := having(CaseOutcome.UNBUILT):
        names = list_first(dict.fromkeys(case.file or case.id for case in unbuilt))
        return SuiteStatus.UNBUILT, f"{names} did not build: {shorten(unbuilt[0].message, 200)}"
    if failed := having(CaseOutcome.FAILED, CaseOutcome.ERROR):
        names = list_first(shorten(case.name or case.file, 80) for case in failed)
        return SuiteStatus.FAILED, f"{count(len(failed), 'test')} failed: {names}"
    if process.code:
        lines = process.output.strip().split("\n")
        last = shorten(next((line for line in reversed(lines) if re.search(r"(?i)error: ", line)), lines[-1]), 200)
        return SuiteStatus.FAILED, f"the tests {process.explain(limits)}" + (f": {last}" if last else "")
    if passed := having(CaseOutcome.PASSED):
        return SuiteStatus.PASSED, f"{count(len(passed), 'test')} passed"
    if cases is None:
        return SuiteStatus.PASSED, "the test command passed"
    return SuiteStatus.NO_TESTS, "every test was skipped" if cases else "no test ran"


def _trimmed(text: str, limit: int) -> str:
    """Keep the start and the end. Secrets are masked before the cut, since half of one would not be recognised."""
    margin = limit + _MAX_SECRET_CHARS
    text = mask(text) if len(text) <= 2 * margin else f"{mask(text[:margin])}\n{mask(text[-margin:])}"
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[...]\n{text[-limit // 2 :]}"
