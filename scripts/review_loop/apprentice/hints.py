"""The ladder of hints: a question, a file, a place.

It is as long, and worded the same, whether it leads to a finding or only to where the router would look first. So it
tells nothing of whether there are findings.
"""

import re
from collections.abc import Sequence
from datetime import date

from review_loop.apprentice.session import AssignedLesson, HintTarget
from review_loop.core.change.change import Change
from review_loop.core.findings.finding import Finding
from review_loop.core.policy.policy import Policy
from review_loop.router.decide import route
from review_loop.router.facts import gather_facts

RUNGS = ("question", "file", "place")
_AROUND = 8  # A place is a stretch to read, and never the line itself.
_QUESTIONS = (
    (r"\b(?:raise|throw|except|catch|err)\b", "What can go wrong in this code, and who finds out when it does?"),
    (r"(?<![-=<>])[<>]=?\s|[+-] 1\b", "Where the code has a limit, what happens exactly on it, and one step past it?"),
    (r"\b(?:None|null|undefined|nil)\b", "What does the code do with a value that is missing or empty?"),
    (r"\b(?:if|elif|else|and|or|not)\b|&&|\|\|", "Which inputs take a different branch now than they did before?"),
    (r"\b(?:for|while)\b", "What happens with no items, with one, and with very many?"),
    (r"", "Trace one real input through the old code and the new. Does each difference serve the change's purpose?"),
)


def choose_target(
    change: Change, policy: Policy, findings: Sequence[Finding], lessons: Sequence[AssignedLesson], today: date
) -> HintTarget:
    files = {file.path: file for file in change.files}
    places = [(x.path, x.start, x.end) for x in sorted(findings, key=lambda x: (x.severity.rank, -x.confidence))]
    if not (places := [place for place in places if place[0] in files]):
        spots = route(change, policy, gather_facts(change, policy, today)).read_first
        places = [(spot.place.path, spot.place.start, spot.place.end) for spot in spots]
    if not places:
        return HintTarget(_QUESTIONS[-1][1], next(iter(files), "the changed files"), 1, 1)
    path, start, end = places[0]
    file = files[path]
    near = [hunk for hunk in file.hunks if hunk.new.start <= end + 1 and start <= hunk.new.stop]
    code = "\n".join([*file.new_lines[start - 1 : end], *(file.old_lines[n - 1] for hunk in near for n in hunk.old)])
    question = next(text for pattern, text in _QUESTIONS if re.search(pattern, code))
    if any(each.beside == path and not each.doubt for each in lessons):
        question = "Take the lessons on your reading list one at a time. Does the change keep to each?"
    first = max(1, start - start % _AROUND - _AROUND // 2)
    return HintTarget(question, path, first, min(end - end % _AROUND + 3 * _AROUND // 2, len(file.new_lines) or end))


def hint_text(target: HintTarget, step: int) -> str:
    """`step` counts from 1."""
    return (
        target.question,
        f"Spend your time in {target.path}.",
        f"Read lines {target.start} to {target.end} of {target.path} slowly, beside what was there before.",
    )[step - 1]
