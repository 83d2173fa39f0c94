"""Any lesson of the protected branch, as it was when the run began (R1): for the panel's tool, and its citations."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice

from review_loop.core.findings.finding import Finding
from review_loop.core.findings.lesson_answers import check_lessons_by_id
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson, with_masked_lines
from review_loop.core.lessons.lesson import Kind, Lesson, State
from review_loop.core.lessons.ranking.profiles import quick_profiles
from review_loop.core.lessons.ranking.questions import answers_to
from review_loop.core.lines import format_location
from review_loop.core.masking import mask
from review_loop.core.policy.policy import Policy
from review_loop.core.text import list_first, shorten
from review_loop.panel.inputs.chunks import escape_invisible
from review_loop.panel.inputs.lessons import word_lesson
from review_loop.panel.review import ReviewContext

_MAX_ANSWERS = 10
_MAX_EVIDENCE_LINES, _MAX_LINE_CHARACTERS = 60, 300  # Of one pin.


class LessonLookup:
    def __init__(self, context: ReviewContext, policy: Callable[[], Policy]) -> None:
        """`policy` is called only if a lesson is needed that the context does not have."""
        self._applicable, self._policy = {lesson.id: lesson for lesson in context.lessons}, policy

    def find(self, identifier: str) -> CheckedLesson | None:
        return check_lessons_by_id({identifier}, self._policy(), date.today()).get(identifier)

    def search(self, words: str) -> Iterator[str]:
        policy = self._policy()
        tracker = EvidenceTracker(policy.tree, policy.ref.commit)
        answers = answers_to(words, quick_profiles(policy.lessons_file.lessons, policy.tree))
        checked = (check_lesson(lesson, tracker, date.today()) for lesson in answers)
        for found in islice((each for each in checked if each.state is State.ACTIVE), _MAX_ANSWERS):
            yield " ".join([word_lesson(found, max_why=300), *self._limits(found.lesson)])

    def may_cite(self, identifier: str, finding: Finding) -> bool:
        """Any active lesson that reaches the file may back a finding (R6). An exception must also apply to it."""
        if (given := self._applicable.get(identifier)) and (finding.path in given.files or not given.is_active):
            return given.is_active
        checked = self.find(identifier)
        if checked is None or checked.state is not State.ACTIVE or not checked.lesson.reaches(finding.path):
            return False
        lesson = checked.lesson
        # A finding may be in a file that the change leaves alone.
        return lesson.kind is not Kind.EXCEPTION or (not lesson.triggers and lesson.scope.matches(finding.path))

    def describe(self, checked: CheckedLesson, hides_text: Callable[[str], bool]) -> Iterator[str]:
        """Yield the lesson in lines, with its evidence, unless `hides_text` is true of that file."""
        lesson, policy = checked.lesson, self._policy()
        if checked.state is State.RETIRED:
            yield f"{lesson.id} is retired. It is evidence for nothing, and cannot be cited."
            return
        yield word_lesson(checked, max_why=4000)
        yield escape_invisible(mask(f"Its scope: {shorten(', '.join(lesson.scope.patterns), 500)}"))
        yield from self._limits(lesson)
        for evidence in with_masked_lines(checked, policy.tree, policy.ref.commit).evidence:
            where = format_location(evidence.path, evidence.start, evidence.end)
            yield escape_invisible(f"=== Its evidence on {policy.ref.name}: {where} ({evidence.state}) ===")
            lines = () if hides_text(evidence.path) else evidence.now
            for number, line in enumerate(lines[:_MAX_EVIDENCE_LINES], evidence.start):
                yield f"{number}  {escape_invisible(line[:_MAX_LINE_CHARACTERS])}"
            if len(lines) > _MAX_EVIDENCE_LINES:
                yield f"[and {len(lines) - _MAX_EVIDENCE_LINES:,} more lines]"

    def _limits(self, lesson: Lesson) -> Iterator[str]:
        if given := self._applicable.get(lesson.id):
            yield f"In this change, it applies to {list_first(given.files, 10)}."
        elif lesson.kind is Kind.EXCEPTION:
            yield "It does not apply to this change, so it excuses nothing here."
        if lesson.folder:
            yield escape_invisible(f"It holds for nothing outside {lesson.folder}.")
