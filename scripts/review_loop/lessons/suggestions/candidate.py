"""What each source of suggestions gives.

Titles and questions that can be read alone.
"""

import re
from typing import NamedTuple

from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson


class Strength:
    """How well each kind of evidence shows that the natural thing is wrong at a place."""

    OVERRIDDEN = 2.0
    REVERT = 1.1
    SECURITY = 1.15
    RESTORED = 1.0
    REPEATED = 0.9
    COMMENT = 0.8  # At most.
    INVITING = 0.75  # One fix, which someone will want to simplify.
    ROUTINE = 0.0  # Any other fix. It counts only where it bears out a comment.


class CodePlace(NamedTuple):
    """Lines of the protected branch."""

    path: str
    start: int
    end: int

    def gap_to(self, other: "CodePlace") -> float:
        """In lines. It is 0 if they overlap."""
        return max(0, other.start - self.end, self.start - other.end) if self.path == other.path else float("inf")


class LessonCandidate(NamedTuple):
    draft: DraftLesson  # As yet with no evidence, and nobody to ask but those whom the ledger names.
    weight: float  # Its strength, less for what speaks against it.
    place: CodePlace | None
    commits: tuple[str, ...] = ()  # Whose authors could explain, the likeliest first. With none, blame tells.
    matter: frozenset[str] = frozenset()  # The words that say what it is about.


_WIDEST_TITLE, _WIDEST_CODE = 120, 70
_CLAUSE = re.compile(r"[,;:.] | \(| - | (?=(?:so|because|which|since|as|when|if|but|and|that|with|for|in|to) )")


def titled(where: str, what: str) -> str:
    return _cut(f"{shorten(where, 70)}: {what}", _WIDEST_TITLE)


def as_code(line: str) -> str:
    """It is empty if the line is too long for a question."""
    code = " ".join(line.split()).rstrip(" {:;,(")
    code += ", ...)" * (code.count("(") > code.count(")"))
    return f"`{code}`" if len(code) <= _WIDEST_CODE else ""


def _cut(text: str, width: int) -> str:
    """At the end of a clause. Anyone may have written the words, and a title may hold no control characters."""
    plain = " ".join("".join(each if each.isprintable() else " " for each in text[:500]).split())
    ends = [found.start() for found in _CLAUSE.finditer(plain) if width / 3 <= found.start() <= width]
    ends = [end for end in ends if plain.count("(", 0, end) <= plain.count(")", 0, end)]
    marked = [end for end in ends if plain[end] == "."] or [end for end in ends if plain[end] != " "]
    return plain[: max(marked or ends)] if len(plain) > width and ends else shorten(plain, width)
