"""What every command prints: a headline, sections, a next step, and the same content as a JSON document."""

from collections.abc import Sequence
from typing import NamedTuple

from review_loop.core.output.document import Document


class CodeBlock(NamedTuple):
    label: str
    lines: Sequence[str]
    language: str = ""  # For Markdown's highlighting.


class ReportItem(NamedTuple):
    text: str
    lead: str = ""  # A path, an id or a level, shown before the text and never shortened.
    details: Sequence[str] = ()
    code: Sequence[CodeBlock] = ()
    command: str = ""  # A command to copy and run. It is never wrapped.
    block: Sequence[str] = ()  # A plot, a table or text to paste. It is never wrapped, indented or cut.
    lines: int = 2  # How many lines the compact layout gives it.


class ReportSection(NamedTuple):
    title: str
    items: Sequence[ReportItem]
    rest: str = ""  # How to see the items that do not fit, such as "add --full". If empty, no item is ever left out.
    spare: int = 0  # How many of its last items are dropped before those of any other section.


class Report(NamedTuple):
    headline: str
    about: Sequence[str]  # Lines under the headline.
    sections: Sequence[ReportSection]
    next_step: str
    document: Document  # The JSON form, which is never shortened.
    warnings: Sequence[str] = ()
    one_screen: bool = False  # Whether the text form uses the compact layout, and is cut to fit a terminal.
