"""Reading and writing one lessons file on disk. An edit changes only the lines it must, and is atomic."""

import codecs
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.user_files import write_user_file
from review_loop.core.lessons.lesson import INTRODUCTION, LARGEST_FILE, LESSONS_FILE, Lesson, State
from review_loop.core.text import decode, strip_ansi

_COMMENT = re.compile(r"<!--.*?-->")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def lines_with_ends(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def first_line_end(text: str) -> str:
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def _printable(name: str, text: str) -> str:
    """Refuse control characters, which would act on a reader's terminal or make the file binary."""
    text = strip_ansi(text)
    if found := _CONTROL.search(text):
        raise Failure(f"the {name} holds the control character U+{ord(found[0]):04X}.", f"give the {name} without it")
    return text


def lesson_lines(identifier: str, title: str, fields: Mapping[str, Sequence[str]], level: int = 2) -> list[str]:
    heading = f"{'#' * level} {identifier} {_printable('title', title)}"
    lines = [f"{heading} #" if title.endswith("#") else heading]  # Markdown drops the last run of `#` from a heading.
    for name, typed in fields.items():
        value = [_printable(name, line) for line in typed]
        lines += [f"- {name}: {value[0]}", *(f"  {line}" if line else "" for line in value[1:])]
    return lines


class LessonsEditor:
    """Edits the text of a lessons file. Line numbers keep referring to the original text."""

    def __init__(self, text: str) -> None:
        self._lines = lines_with_ends(text)
        self._newline = first_line_end(text)
        self._top = ""  # What is inserted above the first line.

    def __str__(self) -> str:
        return "".join([self._top, *self._lines])

    def set_field(self, lesson: Lesson, name: str, value: str) -> None:
        value = _printable(name, value)
        existing = [field for field in lesson.fields if field.name == name]
        if not existing:
            self._add_field(lesson, name, value)
            return
        first = existing[0]
        value = " ".join([value, *(each for field in existing for each in _COMMENT.findall(" ".join(field.value)))])
        if len(existing) == 1 and " ".join(first.value).strip() == value:
            return
        label = self._lines[first.lines.start - 1][: first.column].rstrip()
        for number in (number for field in existing for number in field.lines):
            self._replace(number, f"{label} {value}" if number == first.lines.start else None)

    def set_status(self, lesson: Lesson, status: State) -> None:
        """Replace the status word, and keep any note after it."""
        field = lesson.field("status")
        typed = _COMMENT.sub("", " ".join(" ".join(field.value).split())).strip() if field else ""
        self.set_field(lesson, "status", re.sub(r"[^\W_]+|$", status, typed, count=1))

    def renumber(self, lesson: Lesson, identifier: str) -> None:
        self._lines[lesson.line - 1] = re.sub(r"[Ll]\W?\d+", identifier, self._lines[lesson.line - 1], count=1)

    def insert(self, after: int, lines: Sequence[str]) -> None:
        """Insert a block after this line, or at the top for 0, with a blank line between it and any other text."""
        if not str(self).strip():
            self._lines = lines_with_ends(INTRODUCTION)
            after = len(self._lines)
        above = [""] if after and self._lines[after - 1].strip() else []
        below = [""] if after < len(self._lines) and self._lines[after].strip() else []
        text = self._newline.join([*above, *lines, *below])
        if after:
            self._insert_after(after, text)
        else:
            self._top += text + self._newline

    def _add_field(self, lesson: Lesson, name: str, value: str) -> None:
        if not lesson.fields:
            self._insert_after(lesson.line, f"- {name}: {value}")
            return
        last = lesson.fields[-1]
        bullet = re.match(r"\s*[-*+]", self._lines[last.lines.start - 1])
        # Git may take a closing `status: active` for that of a lesson that another branch adds below. A field after it
        # would then merge cleanly into the wrong lesson.
        goes_above = (last.name, last.value) == ("status", (State.ACTIVE,)) and name != "retired"
        after = last.lines.start - 1 if goes_above else last.lines[-1]
        self._insert_after(after, f"{bullet[0] if bullet else '-'} {name}: {value}")

    def _replace(self, number: int, text: str | None) -> None:
        # Each entry of `_lines` holds its original line, then any that were inserted after it.
        own, *inserted = lines_with_ends(self._lines[number - 1]) or [""]
        ending = own[len(own.rstrip("\r\n")) :]
        self._lines[number - 1] = ("" if text is None else text + ending) + "".join(inserted)

    def _insert_after(self, number: int, text: str) -> None:
        if self._lines[number - 1][-1:] not in "\r\n":
            text = self._newline + text
        self._lines[number - 1] += text + self._newline


def read_on_disk(root: Path, path: str = LESSONS_FILE) -> str:
    return decode(read_editable(root / path), path)


def replace_on_disk(root: Path, path: str, old: str, new: str) -> None:
    """Write `new`, or raise if the file no longer holds `old`."""
    file = root / path
    try:
        current = read_editable(file)
        if decode(current, path) != old:  # A text editor ignores our lock.
            raise Unfinished(f"{path} was saved meanwhile, so it was not written.", "run this again")
        write_user_file(file, (codecs.BOM_UTF8 if current.startswith(codecs.BOM_UTF8) else b"") + encode_lessons(new))
    except OSError as error:
        fix = f"see that {file.parent} is writable and has room, and run this again"
        raise Unfinished(f"{path} was not written: {error.strerror}.", fix) from None


def read_editable(file: Path, fix_if_large: str = "delete retired lessons") -> bytes:
    if file.is_symlink() or file.is_dir():
        raise Failure(f"{file.name} is a symbolic link or a folder.", "put the file itself there")
    if not file.exists():
        return b""
    check_size(file.name, file.stat().st_size, LARGEST_FILE, fix_if_large)
    return file.read_bytes()


def encode_lessons(text: str) -> bytes:
    try:
        data = text.encode()
    except UnicodeEncodeError:
        raise Failure("the text given is not UTF-8, so nothing was written.", "give it as UTF-8") from None
    check_size(LESSONS_FILE, len(data), LARGEST_FILE, "delete retired lessons")
    return data


def check_size(name: str, size: int, limit: int, fix: str) -> None:
    if size > limit:
        raise Failure(f"{name} is too large: the limit is {limit / 1e6:g} MB.", fix)
