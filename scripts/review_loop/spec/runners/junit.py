"""Reading JUnit XML."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

from junitparser import Error, Failure, TestCase

from review_loop.spec.runners.results import CaseOutcome, CaseResult

_FORBIDDEN = re.compile(rb"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]")  # Illegal in XML, but runners write them.
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")


class _WithoutEntities(TreeBuilder):
    def doctype(self, *_: str | None) -> None:
        raise ParseError


def read_junit(report: bytes | None) -> list[CaseResult] | None:
    """Return None if the data is not a JUnit report. Each case's `file` is as the runner wrote it."""
    if not report:
        return None
    xml = report if report.startswith(_UTF_16) else _FORBIDDEN.sub(b"", report).lstrip()
    try:
        root = fromstring(xml, XMLParser(target=_WithoutEntities()))
        return list(_cases(root, "")) if root.tag in ("testsuites", "testsuite") else None
    except (ParseError, ValueError, LookupError, RecursionError):
        return None


def error_first(traceback: str) -> str:
    """Return a pytest traceback with its final error line repeated at the top."""
    return "\n".join([*re.findall(r"^E {3}(\S.*)", traceback, re.MULTILINE)[-1:], traceback])


def _cases(suite: Element, file: str) -> Iterator[CaseResult]:
    """Walk the XML ourselves: junitparser misses cases outside any suite, which is where Node.js puts them."""
    file = suite.get("file", file)
    for child in suite:
        if child.tag == "testcase":
            yield _case(TestCase.fromelem(child), file)  # type: ignore[no-untyped-call]
        elif child.tag in ("testsuites", "testsuite"):
            yield from _cases(child, file)


def _case(test: TestCase, suite_file: str) -> CaseResult:
    name, group = test.name or "", test.classname or ""
    outcome, message = CaseOutcome.PASSED, ""
    for result in reversed(test.result):
        if isinstance(result, Error | Failure) or outcome == CaseOutcome.PASSED:
            kinds = {Failure: CaseOutcome.FAILED, Error: CaseOutcome.ERROR}
            outcome = kinds.get(type(result), CaseOutcome.SKIPPED)
            message = "\n".join(filter(None, (result.message, result.text)))
    if message.startswith("collection failure\n"):  # pytest's words for a file that it could not import.
        file = test._elem.get("file", "")
        return CaseResult(file or name, file, "", CaseOutcome.UNBUILT, error_first(message.partition("\n")[2]))
    own_id = test._elem.find("properties/property[@name='review_loop_id']")
    identity = own_id.get("value", "") if own_id is not None else f"{group}::{name}" if group else name
    return CaseResult(identity, test._elem.get("file", suite_file), name, outcome, message)
