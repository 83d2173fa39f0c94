"""Edits to the lessons file that change only the lines they must."""

import re
from collections.abc import Mapping, Sequence

from review_loop.errors import Failure
from review_loop.lessons.model import INTRODUCTION, Lesson, State
from review_loop.text import without_colour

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
    text = without_colour(text)
    if found := _CONTROL.search(text):
        raise Failure(f"the {name} holds the control character U+{ord(found[0]):04X}.", f"give the {name} without it")
    return text


class Draft:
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
