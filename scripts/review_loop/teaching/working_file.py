"""The lessons file on disk, changed all at once or not at all."""

import codecs
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from review_loop.errors import Failure, Unfinished
from review_loop.lessons.model import LARGEST_FILE, LESSONS_FILE, Book, Lesson, parse_id
from review_loop.lessons.parse import REPAIR, parse_book
from review_loop.text import decode

_PATIENCE = 15  # Seconds.


def read_working(root: Path) -> str:
    return decode(_read(root / LESSONS_FILE), LESSONS_FILE)


def rewrite(root: Path, edit: Callable[[str], str]) -> bool:
    """Replace the text with `edit(text)`, and say whether that changed it.

    As in git, the new text goes into a lock file that then takes the old one's place. Two writers take turns, and a
    reader never sees half a file.
    """
    file, lock = root / LESSONS_FILE, root / f"{LESSONS_FILE}.lock"
    try:
        stream = _take(lock)
        try:
            with stream:
                old = _read(file)
                new = codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + _encode(edit(decode(old, LESSONS_FILE)))
                stream.write(new)
                stream.flush()
                os.fsync(stream.fileno())
            if new != old:
                if file.exists():
                    shutil.copymode(file, lock)
                lock.replace(file)
                return True
        except BaseException:
            lock.unlink()
            raise
        lock.unlink()
        return False
    except OSError as error:
        raise Unfinished(f"{LESSONS_FILE} was not written: {error.strerror}.", f"make {root} writable") from None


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


def _take(lock: Path) -> BinaryIO:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return lock.open("xb")
        except FileExistsError:
            if time.monotonic() > deadline:
                raise Unfinished(
                    f"{lock.name} exists, so nothing was written.", "if no other review-loop is running, delete it"
                ) from None
            time.sleep(0.05)
