"""Edits to the lessons file that change only the lines they must.

The lessons file on disk, changed all at once or not at all.
"""

import codecs
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.locks import locked
from review_loop.core.git.user_files import write_user_file
from review_loop.core.lessons.lesson import (
    INTRODUCTION,
    LARGEST_FILE,
    LESSONS_FILE,
    Lesson,
    LessonsFile,
    State,
    parse_id,
)
from review_loop.core.lessons.parse import REPAIR, parse_lessons
from review_loop.core.text import decode, strip_ansi

_COMMENT = re.compile(r"<!--.*?-->")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def file_lines(text: str) -> list[str]:
    """The lines, each with its own line end."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def line_end(text: str) -> str:
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def _plain(name: str, text: str) -> str:
    """A control character would act on the terminal of whoever reads the file, and a NUL would make it binary."""
    text = strip_ansi(text)
    if found := _CONTROL.search(text):
        raise Failure(f"the {name} holds the control character U+{ord(found[0]):04X}.", f"give the {name} without it")
    return text


class LessonsEditor:
    """A file being edited. Line numbers stay those of the text that it began with."""

    def __init__(self, text: str) -> None:
        self._lines = file_lines(text)
        self._end = line_end(text)

    def __str__(self) -> str:
        return "".join(self._lines)

    def set_field(self, lesson: Lesson, name: str, value: str) -> None:
        value = _plain(name, value)
        same = [field for field in lesson.fields if field.name == name]
        if not same:
            last = lesson.fields[-1] if lesson.fields else None
            bullet = re.match(r"\s*[-*+]", self._lines[last.lines.start - 1]) if last else None
            self._insert_after(
                last.lines[-1] if last else lesson.line, f"{bullet[0] if bullet else '-'} {name}: {value}"
            )
            return
        first = same[0]
        value = " ".join([value, *(each for field in same for each in _COMMENT.findall(" ".join(field.value)))])
        if len(same) == 1 and " ".join(first.value).strip() == value:
            return
        label = self._lines[first.lines.start - 1][: first.column].rstrip()
        for number in (number for field in same for number in field.lines):
            self._replace(number, f"{label} {value}" if number == first.lines.start else None)

    def set_status(self, lesson: Lesson, status: State) -> None:
        """A note after the word stays."""
        field = lesson.field("status")
        typed = _COMMENT.sub("", " ".join(" ".join(field.value).split())).strip() if field else ""
        self.set_field(lesson, "status", re.sub(r"[^\W_]+|$", status, typed, count=1))

    def renumber(self, lesson: Lesson, identity: str) -> None:
        self._lines[lesson.line - 1] = re.sub(r"[Ll]\W?\d+", identity, self._lines[lesson.line - 1], count=1)

    def append(self, identity: str, title: str, fields: Mapping[str, Sequence[str]]) -> None:
        title = _plain("title", title)
        lines = [f"## {identity} {title}" + " #" * title.endswith("#")]  # Markdown drops the last run of them.
        for name, typed in fields.items():
            value = [_plain(name, line) for line in typed]
            lines += [f"- {name}: {value[0]}", *(f"  {line}" if line else "" for line in value[1:])]
        if not str(self).strip():
            self._lines = file_lines(INTRODUCTION)
        self._insert_after(len(self._lines), self._end.join([""] * bool(self._lines[-1].strip()) + lines))

    def _replace(self, number: int, text: str | None) -> None:
        # A slot holds its own line, then any that were inserted after it.
        own, *inserted = file_lines(self._lines[number - 1]) or [""]
        ending = own[len(own.rstrip("\r\n")) :]
        self._lines[number - 1] = ("" if text is None else text + ending) + "".join(inserted)

    def _insert_after(self, number: int, text: str) -> None:
        slot = self._lines[number - 1]
        self._lines[number - 1] = slot + self._end * (slot[-1:] not in "\r\n") + text + self._end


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
                write_user_file(file, new)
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


def parse_for_editing(text: str) -> LessonsFile:
    book = parse_lessons(text)
    if book.has_conflict:
        raise Failure(f"{LESSONS_FILE} has merge conflict markers, so nothing was written.", REPAIR)
    return book


def find_lesson(book: LessonsFile, typed: str, where: str = f"in {LESSONS_FILE}") -> Lesson:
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
