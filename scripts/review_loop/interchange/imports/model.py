"""What a reader gives back. Everything in a file is a draft or is said to be left out."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.teaching.drafts import DraftLesson


class Format(StrEnum):
    CODERABBIT = "coderabbit"
    COPILOT = "copilot"
    CURSOR = "cursor"
    ADR = "adr"
    LESSONS = "lessons"  # A file like REVIEW-LESSONS.md.
    RULES = "rules"  # Any other Markdown, such as AGENTS.md.


class Document(NamedTuple):
    name: str  # From the top of the repository. For a file outside it, only the last part.
    text: str  # With LF line ends.
    format: Format
    is_inside: bool


class LeftOut(NamedTuple):
    where: str
    why: str
    withdraws: str = ""  # The id of a draft that an earlier version of this gave.


class Note(NamedTuple):
    """A warning."""

    text: str


Found = DraftLesson | LeftOut | Note


class Imported(NamedTuple):
    files: Sequence[Document]
    drafts: Sequence[DraftLesson]  # Those that wait for a person.
    new: int
    withdrawn: Sequence[DraftLesson]
    left_out: Sequence[LeftOut]
    warnings: Sequence[str]
