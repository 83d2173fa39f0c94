"""The one shape of every answer: a headline, sections, and what to do next."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class CodeBlock(NamedTuple):
    label: str
    lines: Sequence[str]
    focus: int = 0  # The index of a line to keep in view, when not all are shown.


class ReportItem(NamedTuple):
    text: str
    lead: str = ""  # A path, an id or a level, shown before the text and never shortened.
    details: Sequence[str] = ()
    code: Sequence[CodeBlock] = ()
    command: str = ""  # To be run as it stands, so it is never wrapped.
    block: Sequence[str] = ()  # A plot, a table or text to paste. It is never wrapped, indented or cut.


class ReportSection(NamedTuple):
    title: str
    items: Sequence[ReportItem]
    rest: str = ""  # How to see the items that are left out, when not all fit.
    spare: int = 0  # How many of its last items give way before those of any other section.


class Report(NamedTuple):
    headline: str
    about: Sequence[str]
    sections: Sequence[ReportSection]
    next_step: str
    document: Any  # The JSON form, which is never shortened.
    warnings: Sequence[str] = ()
    one_screen: bool = False
