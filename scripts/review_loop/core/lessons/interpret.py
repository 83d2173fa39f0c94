"""Reading the lessons files against the repository's files: what their paths mean, and which ids they share.

Readers use the interpreted lessons. Edits use the lessons as typed, so that no guess is written back.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.globs import Patterns, pattern_in_folder
from review_loop.core.lessons.files import read_files
from review_loop.core.lessons.lesson import REPAIR, Kind, Lesson, LessonsFile, Misreading, Problem, folder_of
from review_loop.core.lessons.misplaced import find_meant_for_the_top, find_misplaced
from review_loop.core.levels import Level
from review_loop.core.text import list_first

if TYPE_CHECKING:
    from review_loop.core.lessons.scopes import PathIndex


def load_lessons(snapshot: Snapshot, edited: Mapping[str, LessonsFile] | None = None) -> LessonsFile:
    """The lessons of all files, with every path from the top of the repository.

    `edited` stands in for the snapshot's own version of those files. A file that cannot be read is in `unreadable`.
    """
    typed = read_files(snapshot, edited)
    parts = [_reported(find_misplaced(snapshot, {*typed.parsed, *typed.unreadable}))]
    parts += (_unreadable(path, failure) for path, failure in typed.unreadable.items() if folder_of(path))
    for path, parsed in typed.parsed.items():
        if parsed != LessonsFile():
            parts += _interpret_file(path, parsed, path_index(snapshot))
    lessons, shared_ids = _mark_ids_shared_by_files([lesson for part in parts for lesson in part.lessons])
    if any(lesson.triggers for lesson in lessons):
        from review_loop.core.lessons.triggers.scope import check_triggers

        lessons = check_triggers(lessons, snapshot.entries)
    problems = set(shared_ids).union(*(part.problems for part in parts), *(lesson.problems for lesson in lessons))
    return LessonsFile(
        lessons=tuple(lessons),
        problems=tuple(sorted(problems)),
        warnings=tuple(sorted({warning for part in parts for warning in part.warnings} - problems)),
        has_conflict=any(part.has_conflict for part in parts),
        misreadings=tuple(each for part in parts for each in part.misreadings),
        unreadable=typed.unreadable,
    )


def interpret_lesson(typed: Lesson, snapshot: Snapshot) -> tuple[Lesson, list[Misreading]]:
    """One lesson of any file, with its paths as they were meant and from the top of the repository."""
    part = next(_interpret_file(typed.file, LessonsFile((typed,)), path_index(snapshot)))
    return part.lessons[0], list(part.misreadings)


@lru_cache(maxsize=2)
def path_index(snapshot: Snapshot) -> "PathIndex":
    from review_loop.core.lessons.scopes import PathIndex  # A route with no lessons need not import it.

    return PathIndex(snapshot.entries)


def _interpret_file(path: str, parsed: LessonsFile, repository: "PathIndex") -> Iterator[LessonsFile]:
    from review_loop.core.lessons.folders import FolderIndex, interpret_in_folder
    from review_loop.core.lessons.scopes import interpret_scope

    folder = FolderIndex(folder_of(path), repository) if folder_of(path) else None
    files = folder or repository
    results = [interpret_in_folder(each, folder) if folder else interpret_scope(each, files) for each in parsed.lessons]
    fenced = _reported(each for each in parsed.fenced if any(map(files.match, each.paths.patterns)))
    misreadings = [*parsed.misreadings, *fenced.misreadings]
    if folder:
        misreadings = [each for misreading in misreadings for each in folder.confine(misreading)]
    misreadings += (each for _, in_scope in results for each in in_scope)
    yield replace(
        parsed,
        lessons=tuple(lesson for lesson, _ in results),
        problems=(*parsed.problems, *fenced.problems),
        warnings=(*parsed.warnings, *(each.problem for each in misreadings)),
        misreadings=tuple(misreadings),
    )
    if folder:
        yield _reported(find_meant_for_the_top(path, parsed, folder, repository))


def _reported(found: Iterable[Misreading]) -> LessonsFile:
    """Only warn of what concerns some files alone: it may be another project's, or an example."""
    misreadings = tuple(found)
    problems = tuple(each.problem for each in misreadings if each.may_be_anywhere)
    return LessonsFile(problems=problems, warnings=tuple(each.problem for each in misreadings), misreadings=misreadings)


def _unreadable(path: str, failure: Failure) -> LessonsFile:
    """A folder's file that cannot be read may have said anything of that folder, and nothing of any other."""
    text = failure.fault.removesuffix(".")
    problem = Problem(1, text if text.startswith(path) else f"{path} is not read, since {text}", failure.fix, path)
    folder = Patterns([pattern_in_folder("**", folder_of(path))])
    return LessonsFile(problems=(problem,), misreadings=(Misreading(problem, folder, Level.HIGH),))


def _mark_ids_shared_by_files(lessons: Sequence[Lesson]) -> tuple[list[Lesson], list[Problem]]:
    """An exception that shares an id is malformed, and so is a lesson that takes the id of a file further up.

    Any other stays as it is, or one folder's file could put another team's lesson in doubt.
    """
    by_id = defaultdict[str, dict[str, Lesson]](dict)
    for lesson in lessons:
        by_id[lesson.id].setdefault(lesson.file, lesson)
    marked, problems = list(lessons), []
    for at, lesson in enumerate(lessons):
        if len(by_id[lesson.id]) > 1:
            others = [other for other in by_id[lesson.id].values() if other.file != lesson.file]
            text = f"{lesson.id} is used in both {lesson.file} and {list_first(other.file for other in others)}"
            problem = Problem(lesson.line, text, REPAIR, lesson.file)
            if lesson.kind is Kind.EXCEPTION or any(other.reaches(lesson.file) for other in others):
                marked[at] = replace(lesson, problems=(*lesson.problems, problem))
            elif not any(lesson.reaches(other.file) for other in others):
                problems.append(problem)
    return marked, problems
