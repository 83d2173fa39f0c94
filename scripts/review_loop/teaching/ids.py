"""Lesson ids that no branch has used."""

from pathlib import Path

from review_loop.errors import Failure
from review_loop.git.refs import Refs
from review_loop.lessons.model import LARGEST_FILE, LESSONS_FILE, Book
from review_loop.lessons.parse import parse_book
from review_loop.lessons.sections import HEADING, numbered, read_sections
from review_loop.lessons.unread import passages_of
from review_loop.teaching.working_file import read_working


def highest_in(book: Book) -> int:
    return max((int(lesson.id[2:]) for lesson in book.lessons), default=0)


def highest_unread(text: str) -> int:
    """People may already cite an id that they gave to a table's row, or to a list item."""
    lines = numbered(text)
    return max((int(each.id[2:]) for each in passages_of(lines, read_sections(lines)) if each.id), default=0)


def highest_elsewhere(refs: Refs) -> int:
    """The highest id on any branch, local or remote, and on disk in any linked worktree."""
    repository, highest = refs.repository, 0
    found = {repository.info(f"{commit}:{LESSONS_FILE}") for commit in {*refs.branches.values(), refs.head} if commit}
    texts = {
        repository.content(info.oid).decode("utf-8-sig", "replace").replace("\0", "")
        for info in found
        if info and info.kind == "blob" and info.size <= LARGEST_FILE
    }
    for line in repository.run("worktree", "list", "--porcelain").split("\n"):
        try:
            texts.update([read_working(Path(line[9:])).replace("\0", "")] if line.startswith("worktree ") else [])
        except (Failure, OSError):
            continue
    for text in sorted(texts, key=len, reverse=True):
        # Most branches cannot raise it, and the headings show that without parsing.
        if any(int(number) > highest for number in HEADING.findall(text)):
            highest = max(highest, highest_in(parse_book(text)))
    return highest
