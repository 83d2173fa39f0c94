"""The lessons file on disk, changed all at once or not at all."""

import codecs
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from review_loop.errors import Failure, Unfinished
from review_loop.git.files import write_theirs
from review_loop.git.locks import locked
from review_loop.lessons.model import LARGEST_FILE, LESSONS_FILE, Book, Lesson, parse_id
from review_loop.lessons.parse import REPAIR, parse_book
from review_loop.text import decode

_SAVED_MEANWHILE = (f"{LESSONS_FILE} was saved meanwhile, so nothing was written.", "run this again")


def read_working(root: Path) -> str:
    return decode(_read(root / LESSONS_FILE), LESSONS_FILE)


def rewrite(root: Path, edit: Callable[[str], str]) -> bool:
    """Replace the text with `edit(text)`, and say whether that changed it. Writers take turns."""
    file = root / LESSONS_FILE
    try:
        with locked(root):
            old = _read(file)
            mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
            new = mark + _encode(edit(decode(old, LESSONS_FILE)))
            if _read(file) != old:  # An editor takes no turn.
                raise Unfinished(*_SAVED_MEANWHILE)
            if new != old:
                write_theirs(file, new)
            with suppress(OSError):
                (root / f"{LESSONS_FILE}.lock").unlink()  # Version 0.4.0 left one when it was killed.
            return new != old
    except OSError as error:
        fix = f"see that {root} is writable and has room, and run this again"
        raise Unfinished(f"{LESSONS_FILE} was not written: {error.strerror}.", fix) from None


def replace_working(root: Path, old: str, new: str) -> bool:
    """For an edit that was worked out from `old`."""

    def replace(current: str) -> str:
        if current != old:
            raise Unfinished(*_SAVED_MEANWHILE)
        return new

    return rewrite(root, replace)


def editable_book(text: str) -> Book:
    book = parse_book(text)
    if book.has_conflict:
        raise Failure(f"{LESSONS_FILE} has merge conflict markers, so nothing was written.", REPAIR)
    return book


def find_lesson(book: Book, typed: str, where: str = f"in {LESSONS_FILE}") -> Lesson:
    identity = parse_id(typed)
    found = [lesson for lesson in book.lessons if lesson.id == identity]
    if len(found) > 1:
        raise Failure(f"{identity} is used by {len(found)} lessons {where}.", REPAIR)
    if not found:
        raise Failure(
            f"there is no lesson {identity or repr(typed)} {where}.", "see `review-loop lessons list --ref WORKTREE`"
        )
    return found[0]


def _read(file: Path) -> bytes:
    if file.is_symlink() or file.is_dir():
        raise Failure(f"{LESSONS_FILE} is a symbolic link or a folder.", "put the file itself there")
    if not file.exists():
        return b""
    _check_size(file.stat().st_size)
    return file.read_bytes()


def _encode(text: str) -> bytes:
    try:
        data = text.encode()
    except UnicodeEncodeError:
        raise Failure("the text given is not UTF-8, so nothing was written.", "give it as UTF-8") from None
    _check_size(len(data))
    return data


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise Failure(f"{LESSONS_FILE} is too large: the limit is {LARGEST_FILE / 1e6:g} MB.", "delete retired lessons")
