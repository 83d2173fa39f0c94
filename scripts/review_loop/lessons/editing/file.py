"""Reading and writing the lessons file on disk. An edit changes only the lines it must, and is atomic."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.locks import locked
from review_loop.core.git.user_files import write_user_file
from review_loop.core.lessons.lesson import INTRODUCTION, LARGEST_FILE, LESSONS_FILE, REPAIR, Lesson, LessonsFile, State
from review_loop.core.lessons.parse import parse_lessons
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


class LessonsEditor:
    """Edits the text of a lessons file. Line numbers keep referring to the original text."""

    def __init__(self, text: str) -> None:
        self._lines = lines_with_ends(text)
        self._newline = first_line_end(text)

    def __str__(self) -> str:
        return "".join(self._lines)

    def parse(self) -> LessonsFile:
        """Parse the edited text. Pass the other methods only lessons that were parsed before any edit."""
        return parse_for_editing(str(self))

    def set_field(self, lesson: Lesson, name: str, value: str) -> None:
        value = _printable(name, value)
        existing = [field for field in lesson.fields if field.name == name]
        if not existing:
            last = lesson.fields[-1] if lesson.fields else None
            bullet = re.match(r"\s*[-*+]", self._lines[last.lines.start - 1]) if last else None
            line = f"{bullet[0] if bullet else '-'} {name}: {value}"
            self._insert_after(last.lines[-1] if last else lesson.line, line)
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

    def append(self, identifier: str, title: str, fields: Mapping[str, Sequence[str]]) -> None:
        title = _printable("title", title)
        # Markdown drops the last run of `#` from a heading.
        lines = [f"## {identifier} {title} #" if title.endswith("#") else f"## {identifier} {title}"]
        for name, typed in fields.items():
            value = [_printable(name, line) for line in typed]
            lines += [f"- {name}: {value[0]}", *(f"  {line}" if line else "" for line in value[1:])]
        if not str(self).strip():
            self._lines = lines_with_ends(INTRODUCTION)
        self._insert_after(len(self._lines), self._newline.join(["", *lines] if self._lines[-1].strip() else lines))

    def _replace(self, number: int, text: str | None) -> None:
        # Each entry of `_lines` holds its original line, then any that were inserted after it.
        own, *inserted = lines_with_ends(self._lines[number - 1]) or [""]
        ending = own[len(own.rstrip("\r\n")) :]
        self._lines[number - 1] = ("" if text is None else text + ending) + "".join(inserted)

    def _insert_after(self, number: int, text: str) -> None:
        if self._lines[number - 1][-1:] not in "\r\n":
            text = self._newline + text
        self._lines[number - 1] += text + self._newline


def read_on_disk(root: Path) -> str:
    return decode(read_editable(root / LESSONS_FILE), LESSONS_FILE)


@contextmanager
def edit_on_disk(root: Path) -> Iterator[LessonsEditor]:
    with locked(root):
        text = read_on_disk(root)
        editor = LessonsEditor(text)
        yield editor
        replace_on_disk(root, text, str(editor))


def replace_on_disk(root: Path, old: str, new: str) -> bool:
    """Write `new`, or raise if the file no longer holds `old`. Return whether the two differ."""
    file = root / LESSONS_FILE
    try:
        with locked(root):
            current = read_editable(file)
            if decode(current, LESSONS_FILE) != old:  # A text editor ignores our lock.
                raise Unfinished(f"{LESSONS_FILE} was saved meanwhile, so nothing was written.", "run this again")
            if new != old:
                write_user_file(file, (codecs.BOM_UTF8 if current.startswith(codecs.BOM_UTF8) else b"") + _encode(new))
            with suppress(OSError):
                (root / f"{LESSONS_FILE}.lock").unlink()  # Version 0.4.0 left one when it was killed.
            return new != old
    except OSError as error:
        fix = f"see that {root} is writable and has room, and run this again"
        raise Unfinished(f"{LESSONS_FILE} was not written: {error.strerror}.", fix) from None


def parse_for_editing(text: str) -> LessonsFile:
    parsed = parse_lessons(text)
    if parsed.has_conflict:
        raise Failure(f"{LESSONS_FILE} has merge conflict markers, so nothing was written.", REPAIR)
    return parsed


def read_editable(file: Path, fix_if_large: str = "delete retired lessons") -> bytes:
    if file.is_symlink() or file.is_dir():
        raise Failure(f"{file.name} is a symbolic link or a folder.", "put the file itself there")
    if not file.exists():
        return b""
    check_size(file.name, file.stat().st_size, LARGEST_FILE, fix_if_large)
    return file.read_bytes()


def _encode(text: str) -> bytes:
    try:
        data = text.encode()
    except UnicodeEncodeError:
        raise Failure("the text given is not UTF-8, so nothing was written.", "give it as UTF-8") from None
    check_size(LESSONS_FILE, len(data), LARGEST_FILE, "delete retired lessons")
    return data


def check_size(name: str, size: int, limit: int, fix: str) -> None:
    if size > limit:
        raise Failure(f"{name} is too large: the limit is {limit / 1e6:g} MB.", fix)
