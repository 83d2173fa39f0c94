"""A lessons file as its author meant it, which takes the repository's files to tell."""

from dataclasses import replace

from review_loop.git.snapshot import Snapshot
from review_loop.lessons.misplaced import find_misplaced
from review_loop.lessons.model import Book
from review_loop.lessons.scopes import Files, fit_scope


def as_meant(book: Book, snapshot: Snapshot) -> Book:
    """For reading only. An edit starts from the lessons as typed, so that no guess is written into the file."""
    files = Files(snapshot.entries)
    fitted = [fit_scope(lesson, files) for lesson in book.lessons]
    misplaced = list(find_misplaced(snapshot))
    found = [*(each for _, misreadings in fitted for each in misreadings), *misplaced]
    # A subfolder may hold another project, so its file fails no check.
    problems = {each.problem for each in misplaced if each.may_be_anywhere}
    return replace(
        book,
        lessons=tuple(lesson for lesson, _ in fitted),
        problems=tuple(sorted({*book.problems, *problems})),
        warnings=tuple(sorted({*book.warnings, *(each.problem for each in found)} - problems)),
        misreadings=(*book.misreadings, *found),
    )
