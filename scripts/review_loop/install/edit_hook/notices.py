"""What an agent is told of each lesson, and how near its edit comes to it."""

import hashlib
from collections.abc import Iterator, Sequence
from enum import IntEnum

from msgspec import Struct, structs

from review_loop.core.change.change import Change
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.levels import Level
from review_loop.core.lines import format_location
from review_loop.core.masking import mask
from review_loop.core.output.escape import printable
from review_loop.core.policy.policy import Policy, who_to_ask
from review_loop.core.text import count, list_first, shorten
from review_loop.router.applicable_lessons import ApplicableLesson, LessonPlace
from review_loop.router.lessons_file import problems_for
from review_loop.router.related_lessons import RelatedLesson

_MAX_WHY_CHARS = 700
_MAX_LINE_CHARS = 200
_MAX_PLACES = 2


class Nearness(IntEnum):
    """How closely a lesson bears on an edit. Lower is closer."""

    MISTAKE = 1  # A trigger matches, or the edit changes the lesson's lines or walks around them.
    FUNCTION = 2  # It edits the function around those lines.
    SUBJECT = 3  # It shares rare names or words with the lesson.
    FILE = 4
    SCOPE = 5
    EVERYWHERE = 6  # The scope names no folder and no file, as with `**` or `*.py`.


class EditNotice(Struct, frozen=True):  # The hook reads these fields by name.
    key: str  # Identifies the lesson, so that a session is shown it once.
    nearness: Nearness
    stops: bool  # Whether the hook stops the edit to show this notice.
    is_related: bool
    path: str
    heading: str
    text: str
    reminder: str  # One line, for an agent that has seen the text.


class NoticeWriter:
    def __init__(self, change: Change, policy: Policy) -> None:
        self._change, self._policy = change, policy

    def applicable(self, applicable: ApplicableLesson, is_strong: bool) -> EditNotice:
        checked, places, nearness = applicable.checked, applicable.places, self._nearness(applicable)
        stops = nearness is not Nearness.EVERYWHERE
        path = places[0].place.path if places else applicable.files[0]
        where = self._pinned_lines(checked)
        if where and applicable.touched:
            where[0] += " This edit changes them."
        if not where and not places:
            where.append(one_line(f"Covers: {path}"))
        if applicable.untried:
            where.append(one_line(f"Its patterns could not be tried in {list_first(applicable.untried)}."))
        nearness = min(nearness, Nearness.SUBJECT) if is_strong else nearness
        return self._lesson_notice(checked, nearness, stops, path, [*where, *map(_reason, places[:_MAX_PLACES])])

    def related(self, related: RelatedLesson) -> EditNotice:
        lines = ["Outside its scope, but it may apply.", *self._pinned_lines(related.checked), _reason(related.at)]
        notice = self._lesson_notice(related.checked, Nearness.SUBJECT, False, related.at.place.path, lines)
        return structs.replace(notice, is_related=True)

    def problems(self) -> Iterator[EditNotice]:
        """Report unparsable lessons that may cover a file. Stop the edit only if such a lesson names that file."""
        parsed, branch = self._policy.lessons_file, one_line(self._policy.ref.name)
        heading = f"Some of the lessons on {branch} are not read as written. Read them, and tell the person."
        for path in self._change.all_names:
            if problems := problems_for(parsed, [path], ()):
                names_file = any(
                    each.level > Level.LOW and each.paths.matches(path) and not each.paths.matches_anywhere(path)
                    for each in parsed.misreadings
                )
                text = "\n  ".join([heading, *(one_line(problem, _MAX_WHY_CHARS) for problem in problems)])
                nearness = Nearness.SCOPE if names_file else Nearness.EVERYWHERE
                yield EditNotice(_key(text), nearness, names_file, False, self._absolute(path), heading, text, heading)

    def _nearness(self, applicable: ApplicableLesson) -> Nearness:
        if applicable.touched or applicable.hits:
            return Nearness.MISTAKE
        if applicable.nearby:
            return Nearness.FUNCTION
        if any(evidence.path in self._change.all_names for evidence in applicable.checked.evidence):
            return Nearness.FILE
        is_wide = all(map(applicable.checked.lesson.scope.matches_anywhere, applicable.files))
        return Nearness.EVERYWHERE if is_wide else Nearness.SCOPE

    def _pinned_lines(self, checked: CheckedLesson) -> list[str]:
        fresh = [format_location(each.path, each.start, each.end) for each in checked.evidence if each.state.is_fresh]
        return [one_line(f"Its lines on {self._policy.ref.name}: {list_first(fresh)}.")] if fresh else []

    def _lesson_notice(
        self, checked: CheckedLesson, nearness: Nearness, stops: bool, path: str, details: Sequence[str]
    ) -> EditNotice:
        lesson = checked.lesson
        heading = f"{lesson.id} ({lesson.kind}, {checked.state}) {one_line(lesson.title)}"
        why = one_line(lesson.why, _MAX_WHY_CHARS)
        person = one_line(who_to_ask(lesson, (each.path for each in checked.evidence), self._policy) or "the team")
        lines = [f"Why: {why}", f"Who to ask: {person}"]
        if checked.doubt:
            question = f"A question, not a rule: it {one_line(checked.doubt)}. Does it still hold? {person} can say."
            lines = [question, f"It said: {why}"]
        return EditNotice(
            key=_key(f"{lesson.id}\n{lesson.title}\n{lesson.why}"),
            nearness=nearness,
            stops=stops,
            is_related=False,
            path=self._absolute(path),
            heading=heading,
            text="\n  ".join([heading, *lines, *details]),
            reminder=f"Again, {heading}. {details[-1]}",
        )

    def _absolute(self, path: str) -> str:
        return str(self._policy.tree.repository.root / path)


def unchecked_notice(files: int, root: str) -> EditNotice:
    text = f"There was no time to check {count(files, 'edited file')} against the lessons. `review-loop route` does."
    return EditNotice(_key(text), Nearness.EVERYWHERE, False, False, root, text, text, text)


def _reason(at: LessonPlace) -> str:
    return one_line(f"At {format_location(*at.place)}, the change {at.because}.")


def _key(identity: str) -> str:
    return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:24]


def one_line(text: str, width: int = _MAX_LINE_CHARS) -> str:
    """Escaping control characters makes the text longer, so it is shortened again afterwards."""
    return shorten(printable(shorten(mask(text), width)), width)
