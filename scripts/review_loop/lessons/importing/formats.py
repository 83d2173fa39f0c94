"""The formats that can be imported, and what their readers yield: drafts, skipped items and warnings."""

from enum import StrEnum
from typing import NamedTuple

from review_loop.core.output.document import WarningText
from review_loop.lessons.drafts.store import DraftLesson


class ImportFormat(StrEnum):
    CODERABBIT = "coderabbit"
    COPILOT = "copilot"
    CURSOR = "cursor"
    ADR = "adr"
    LESSONS = "lessons"  # A file like REVIEW-LESSONS.md.
    RULES = "rules"  # Greptile's JSON, or any other Markdown, such as AGENTS.md.


class ImportedFile(NamedTuple):
    name: str  # As it is shown.
    path: str  # From the top of its own repository. For a file in none, from the folder that was named.
    text: str  # With LF line ends.
    format: ImportFormat
    is_inside: bool  # Whether that repository is this one.
    is_named: bool  # Whether it was asked for itself, and not found in a folder.


class NotImported(NamedTuple):
    where: str
    why: str
    withdraws: str = ""  # The id of a stored draft to delete, because its rule is no longer in force.


ImportItem = DraftLesson | NotImported | WarningText
