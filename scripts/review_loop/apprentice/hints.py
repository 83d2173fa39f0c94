"""The three hints: a question, a file, and a range of lines.

They are worded the same whether they lead to a finding or only to where the router would look first. So they do not
reveal whether there are findings (R11).
"""

import re
from collections.abc import Sequence
from datetime import date
from enum import StrEnum

from review_loop.apprentice.session import ApprenticeSession, HintTarget
from review_loop.core.change.change import Change
from review_loop.core.findings.finding import Finding
from review_loop.core.lines import Lines
from review_loop.core.policy.policy import Policy
from review_loop.router.decide_level import route
from review_loop.router.facts import gather_facts

_GRID = 8  # A hint's range is widened to this grid, so that it never gives away the exact line.
_QUESTIONS = (
    (r"\b(?:raise|throw|except|catch|err)\b", "What can go wrong in this code, and who finds out when it does?"),
    (r"(?<![-=<>])[<>]=?\s|[+-] 1\b", "Where the code has a limit, what happens exactly on it, and one step past it?"),
    (r"\b(?:None|null|undefined|nil)\b", "What does the code do with a value that is missing or empty?"),
    (r"\b(?:if|elif|else|and|or|not)\b|&&|\|\|", "Which inputs take a different branch now than they did before?"),
    (r"\b(?:for|while)\b", "What happens with no items, with one, and with very many?"),
)
_FALLBACK = "Trace one real input through the old code and the new. Does each difference serve the change's purpose?"


class HintKind(StrEnum):
    QUESTION = "question"
    FILE = "file"
    PLACE = "place"


def choose_hint_target(
    change: Change, policy: Policy, findings: Sequence[Finding], session: ApprenticeSession
) -> HintTarget:
    files = {file.path: file for file in change.files}
    by_severity = sorted(findings, key=lambda finding: (finding.severity.rank, -finding.confidence))
    places: list[Lines] = [finding for finding in by_severity if finding.path in files]
    if not places:
        places = [each.place for each in route(change, policy, gather_facts(change, policy, date.today())).read_first]
    if not places:
        return HintTarget(_FALLBACK, next(iter(files), "the changed files"), 1, 1)
    file, start, end = files[places[0].path], places[0].start, places[0].end
    near = [hunk for hunk in file.hunks if hunk.new.start <= end + 1 and start <= hunk.new.stop]
    code = "\n".join([*file.new_lines[start - 1 : end], *(file.old_lines[n - 1] for hunk in near for n in hunk.old)])
    question = next((text for pattern, text in _QUESTIONS if re.search(pattern, code)), _FALLBACK)
    placed_here = {each.lesson for each in session.lesson_lines if each.path == file.path}
    if any((lesson.beside == file.path or lesson.id in placed_here) and not lesson.doubt for lesson in session.lessons):
        question = "Take the lessons on your reading list one at a time. Does the change keep to each?"
    first, last = start - start % _GRID - _GRID // 2, end - end % _GRID + 3 * _GRID // 2
    return HintTarget(question, file.path, max(1, first), min(last, len(file.new_lines) or end))


def hints_given(session: ApprenticeSession) -> list[str]:
    if not (target := session.hint_target):
        return []
    lines = f"Read lines {target.start} to {target.end} of {target.path} slowly, beside what was there before."
    return [target.question, f"Spend your time in {target.path}.", lines][: len(session.hint_times)]
