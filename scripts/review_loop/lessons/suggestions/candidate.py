"""`LessonCandidate`, which every source of suggestions yields, and helpers for its weight, topic and title."""

import re
from typing import NamedTuple

from review_loop.core.findings.matching import topic_words
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson
from review_loop.lessons.editing.workspace import one_line

_MAX_TITLE_CHARS = 120
_MAX_PINS = 6
_CLAUSE_END = re.compile(r"[,;:.] | \(| - | (?=(?:so|because|which|since|as|when|if|but|and|that|with|for|in|to) )")
_GENERIC_WORDS = topic_words(
    "fix fixes fixed closes issue bug regression error support minor add ensure handle correct incorrect properly wrong"
    " don doesn dont allow make set check case value test given work fail failure problem potential possible always"
    " remove update avoid prevent call method argument option default return revert restore non none null"
)


class Strength:
    """The base weight of each source: how strongly it shows that the natural edit is wrong at a place."""

    OVERRIDDEN = 2.0
    REVERT = 1.1
    SECURITY = 1.15
    RESTORED = 1.0
    REPEATED = 0.9
    COMMENT = 0.8  # The most that a comment can weigh.
    LOOKS_NEEDLESS = 0.75  # A single fix that someone will want to simplify.
    ROUTINE = 0.0  # Any other fix. It counts only where it supports a comment.


class CodePlace(NamedTuple):
    path: str
    start: int
    end: int

    def gap_to(self, other: "CodePlace") -> float:
        """The distance in lines: 0 if they overlap, and infinite between two files."""
        return max(0, other.start - self.end, self.start - other.end) if self.path == other.path else float("inf")


class LessonCandidate(NamedTuple):
    draft: DraftLesson  # Its id hashes a commit or a comment's words, so it survives moves. Evidence is added later.
    weight: float  # A `Strength`, scaled for age and for doubt about the place.
    place: CodePlace | None
    commits: tuple[str, ...] = ()  # Their authors are asked, the likeliest first. If empty, blame is used.
    topic: frozenset[str] = frozenset()
    more_places: tuple[CodePlace, ...] = ()  # Further evidence, which does not count in ranking.

    @property
    def evidence(self) -> list[CodePlace]:
        """Its places, the main one first, with those that touch joined into one."""
        joined: list[CodePlace] = []
        for place in sorted(filter(None, (self.place, *self.more_places))):
            if joined and joined[-1].gap_to(place) <= 1:
                joined[-1] = joined[-1]._replace(end=max(joined[-1].end, place.end))
            else:
                joined.append(place)
        ranked = [self.place, *self.more_places]
        joined.sort(key=lambda place: next(at for at, each in enumerate(ranked) if each and not place.gap_to(each)))
        return joined[:_MAX_PINS]


def topic_of(summary: str) -> frozenset[str]:
    """The words that say what went wrong, without generic ones or qualified names such as `cart.total`."""
    return topic_words(re.sub(r"\w+(?:[.#]\w+)+", "", summary)) - _GENERIC_WORDS


def draft_title(where: str, what: str) -> str:
    """`where: what`, without control characters, and cut at the end of a clause if it is long."""
    text = f"{shorten(where, 70)}: {what}"[:500]
    text = one_line("".join(each if each.isprintable() else " " for each in text))
    starts = (match.start() for match in _CLAUSE_END.finditer(text))
    ends = [at for at in starts if _MAX_TITLE_CHARS / 3 <= at <= _MAX_TITLE_CHARS]
    ends = [end for end in ends if text.count("(", 0, end) <= text.count(")", 0, end)]
    punctuated = [end for end in ends if text[end] == "."] or [end for end in ends if text[end] != " "]
    return text[: max(punctuated or ends)] if len(text) > _MAX_TITLE_CHARS and ends else shorten(text, _MAX_TITLE_CHARS)
