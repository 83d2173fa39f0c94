"""Reading JUnit XML."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError

from junitparser import Error, Failure, JUnitXml, JUnitXmlError, TestCase

from review_loop.suites.results import Case, Outcome


def read_junit(report: bytes | None) -> list[Case] | None:
    """None if it is no report. `file` is as the runner wrote it."""
    if not report or b"<!ENTITY" in report:
        return None
    try:
        suites = JUnitXml.fromstring(report.lstrip())
        return [_case(test, suite._elem.get("file", "")) for suite in suites for test in suite]
    except (ParseError, JUnitXmlError, ValueError, LookupError, RecursionError):
        return None


def cause_first(traceback: str) -> str:
    """pytest's account of an error, with the error itself put before how it came about."""
    return "\n".join([*re.findall(r"^E {3}(\S.*)", traceback, re.MULTILINE)[-1:], traceback])


def _case(test: TestCase, suite_file: str) -> Case:
    name, group = test.name or "", test.classname or ""
    outcome, message = Outcome.PASSED, ""
    for result in reversed(test.result):
        if isinstance(result, Error | Failure) or outcome == Outcome.PASSED:
            kinds = {Failure: Outcome.FAILED, Error: Outcome.ERROR}
            outcome = kinds.get(type(result), Outcome.SKIPPED)
            message = "\n".join(filter(None, (result.message, result.text)))
    if message.startswith("collection failure\n"):  # pytest's words for a file that it could not import.
        file = test._elem.get("file", "")
        return Case(file or name, file, "", Outcome.UNBUILT, cause_first(message.partition("\n")[2]))
    identity = next(_ids(test), f"{group}::{name}" if group else name)
    return Case(identity, test._elem.get("file", suite_file), name, outcome, message, _seconds(test))


def _ids(test: TestCase) -> Iterator[str]:
    return (each.get("value", "") for each in test._elem.iterfind("properties/property[@name='review_loop_id']"))


def _seconds(test: TestCase) -> float:
    try:
        return float(test.time or 0)
    except ValueError:
        return 0
