"""The files that no lesson can bear on, whatever an edit does to them. The hook remembers them, and asks no more.

They are mostly tests, docs and settings. Product code is never among them, since a few words can tie it to a lesson.
"""

from collections.abc import Collection
from posixpath import dirname

from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.lessons.evidence.homes import is_in_production, may_move
from review_loop.core.lessons.lesson import Lesson, State
from review_loop.core.lessons.ranking.profiles import paths_of
from review_loop.core.lessons.ranking.strength import can_repeat
from review_loop.core.policy.policy import Policy
from review_loop.router.lessons_file import problems_for

_PAIRS_IN_A_FOLDER = 20_000  # Of a file and a lesson. No more of an edit's neighbours are looked at.


def out_of_reach(paths: Collection[str], policy: Policy) -> list[str]:
    """These paths and such others in their folders, if all of these are out of every lesson's reach. If not, none."""
    lessons = [lesson for lesson in policy.lessons_file.lessons if lesson.status is not State.RETIRED]

    def is_in_reach(path: str) -> bool:
        has_problems = policy.broken or problems_for(policy.lessons_file, [path], ())
        return bool(has_problems) or any(_may_bear_on(lesson, path) for lesson in lessons)

    if any(map(is_in_reach, paths)):
        return []
    folders = set(map(dirname, paths))
    others = [path for path in policy.tree.entries if dirname(path) in folders]
    return [*paths, *(path for path in others[: _PAIRS_IN_A_FOLDER // (len(lessons) + 1)] if not is_in_reach(path))]


def _may_bear_on(lesson: Lesson, path: str) -> bool:
    if lesson.scope.matches(path) or can_repeat(path, paths_of(lesson)):
        return True
    # The file may hold the evidence, or walk around it.
    pinned = (pin.path for pin in lesson.pins if language_group(pin.path) == language_group(path))
    return any(may_move(each, path) or is_in_production(path) for each in pinned)
