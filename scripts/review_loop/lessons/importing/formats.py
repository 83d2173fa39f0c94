"""What a reader gives back. Everything in a file is a draft or is said to be left out."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.lessons.drafts.store import DraftLesson


class ImportFormat(StrEnum):
    CODERABBIT = "coderabbit"
    COPILOT = "copilot"
    CURSOR = "cursor"
    ADR = "adr"
    LESSONS = "lessons"  # A file like REVIEW-LESSONS.md.
    RULES = "rules"  # Any other Markdown, such as AGENTS.md.


class ImportedFile(NamedTuple):
    name: str  # From the top of the repository. For a file outside it, only the last part.
    text: str  # With LF line ends.
    format: ImportFormat
    is_inside: bool


class NotImported(NamedTuple):
    where: str
    why: str
    withdraws: str = ""  # The id of a draft that an earlier version of this gave.


class ImportNote(NamedTuple):
    """A warning."""

    text: str


ImportItem = DraftLesson | NotImported | ImportNote


class ImportedDrafts(NamedTuple):
    files: Sequence[ImportedFile]
    drafts: Sequence[DraftLesson]  # Those that wait for a person.
    new: int
    withdrawn: Sequence[DraftLesson]
    left_out: Sequence[NotImported]
    warnings: Sequence[str]
