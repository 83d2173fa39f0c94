"""Lessons that a new one would repeat or contradict. Words and places are all that is compared, so a person decides."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.findings.answers import lesson_topic
from review_loop.findings.model import Finding
from review_loop.findings.words import likeness
from review_loop.lessons.health import Checked
from review_loop.lessons.model import Kind, Lesson, State
from review_loop.teaching.desk import Desk

_DENIES = re.compile(r"(?i)\b(?:never|not|no|must\s*n.t|do\s*n.t|forbid\w*|avoid\w*)\b")
_ALIKE, _ALIKE_ON_THE_SAME_LINES = 0.5, 0.2


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"


class Clash(NamedTuple):
    relation: Relation
    checked: Checked
    why: str


def find_clashes(desk: Desk, new: Lesson, finding: Finding, known: Sequence[Lesson]) -> Iterator[Clash]:
    for old in {lesson.id: lesson for lesson in known}.values():
        is_cited = old.id in finding.lessons and old.kind is not Kind.EXCEPTION
        if old.status is State.RETIRED or not (is_cited or old.scope.matches(finding.path)):
            continue
        checked, alike = desk.check(old), likeness(lesson_topic(old), lesson_topic(new))
        is_on_it = any(
            each.path == pin.path and each.start <= (pin.end or 0) and (pin.start or 0) <= each.end
            for each in checked.evidence
            for pin in new.pins
        )
        is_opposed = old.kind is Kind.INCIDENT or bool(_DENIES.search(old.title)) > bool(_DENIES.search(new.why))
        if is_cited:
            yield Clash(Relation.CONTRADICTION, checked, "the finding rests on it")
        elif is_on_it and not all(each.state.is_fresh for each in checked.evidence):
            yield Clash(Relation.CONTRADICTION, checked, "it is about these lines as they used to be")
        elif alike >= (_ALIKE_ON_THE_SAME_LINES if is_on_it else _ALIKE) and is_opposed:
            yield Clash(Relation.CONTRADICTION, checked, "it warns against something like this")
        elif alike >= (_ALIKE_ON_THE_SAME_LINES if is_on_it else _ALIKE):
            yield Clash(
                Relation.DUPLICATE, checked, f"it says much the same of {'these lines' if is_on_it else 'this file'}"
            )
