"""A lessons file as its author meant it, which takes the repository's files to tell."""

from dataclasses import replace

from review_loop.git.snapshot import Snapshot
from review_loop.lessons.misplaced import find_misplaced
from review_loop.lessons.model import Book


def as_meant(book: Book, snapshot: Snapshot) -> Book:
    """For reading only. An edit starts from the lessons as typed, so that no guess is written into the file."""
    lessons, of_scopes, unread = [], [], list(find_misplaced(snapshot))
    if book.lessons or book.fenced:
        from review_loop.lessons.scopes import Files, fit_scope  # A route with no lessons need not import it.

        files = Files(snapshot.entries)
        for lesson in book.lessons:
            fitted, misreadings = fit_scope(lesson, files)
            lessons.append(fitted)
            of_scopes += misreadings
        unread += [each for each in book.fenced if any(map(files.match, each.paths.patterns))]
    found = [*of_scopes, *unread]
    # A subfolder may hold another project, and a fence among prose may be an example, so those fail no check.
    problems = {each.problem for each in unread if each.may_be_anywhere}
    problems.update(problem for lesson in lessons for problem in lesson.problems)
    return replace(
        book,
        lessons=tuple(lessons),
        problems=tuple(sorted({*book.problems, *problems})),
        warnings=tuple(sorted({*book.warnings, *(each.problem for each in found)} - problems)),
        misreadings=(*book.misreadings, *found),
    )
