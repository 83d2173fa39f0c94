"""What a rule's own words say of its title, its kind and its paths."""

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property

from review_loop.core.globs import literal_pattern
from review_loop.core.lessons.lesson import Kind
from review_loop.lessons.importing.markdown import plain

EVERYWHERE = ("**",)
_LONGEST_TITLE = 120
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?](?= [^a-z]|$)|\u3002")
_QUIET = re.compile(
    r"(?i)\b(?:not|never|don['\u2019]t|avoid|stop|no need to) (?:to |be )?"
    r"(?:flag|comment(?:ing)? on(?! what\b)|nitpick|complain)"
)
# "Use locks deliberately" is advice. "We deliberately take no lock" is a decision.
_ON_PURPOSE = re.compile(
    r"(?i)\b(?:on purpose|by design|(?:is|are) (?:intentional|deliberate)"
    r"|(?:is|are|was|were|we)(?: [\w-]+){0,2} (?:intentional|deliberate)ly|(?:intentional|deliberate)ly \w+(?:ed|s))\b"
)
_FORBIDS = re.compile(r"(?i)\b(?:never|must|(?:do|should) not|don['\u2019]t|avoid|forbidden)\b")
_EXPLAINS = re.compile(r"(?i)\b(?:because|otherwise|or else|so that|instead of|rather than|breaks?)\b")
_ORDERS = re.compile(
    r"(?i)\b(?:always|should|required?)\b|(?:^|[.:;] )(?:use|prefer|keep|preserve|ensure|follow|run|add|write)\b"
)


def title_of(text: str) -> str:
    """The first sentence, cut at a word if it is long."""
    flat = plain(re.split(r"\n\s*(?:[-*+] |\d+[.)] |```|~~~|\n)", text.strip(), maxsplit=1)[0][:2000])
    end = _SENTENCE_END.search(flat, 12)
    title = flat[: end.start()] if end else flat.rstrip(".:")
    return title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 3].rsplit(' ', 1)[0]}..."


def kind_of(text: str) -> Kind:
    """A rule to stay quiet loosens a check, so it has to be given an expiry (R7)."""
    flat = plain(text)
    return Kind.EXCEPTION if _QUIET.search(flat) else Kind.DECISION if _ON_PURPOSE.search(flat) else Kind.CONVENTION


def firmness(text: str) -> int:
    """How much it reads as a rule with a reason behind it. A description of the project gets 0."""
    flat = plain(text)
    is_odd = kind_of(text) is not Kind.CONVENTION
    return 4 * is_odd + 2 * bool(_FORBIDS.search(flat)) + bool(_EXPLAINS.search(flat)) + bool(_ORDERS.search(flat))


def question_for(kind: Kind) -> str:
    return "does this hold, why, and until when?" if kind is Kind.EXCEPTION else "does this hold, and why?"


def lasting_words(text: str) -> str:
    """For an id: the same through a change of bullets, emphasis, case or wrapping."""
    flat = plain(re.sub(r"(?m)^\s*(?:[-*+]|\d+[.)]) ", "", unicodedata.normalize("NFC", text)))
    return flat.casefold().translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "`")).rstrip(".")


class KnownPaths:
    """The repository's files and folders."""

    def __init__(self, files: Collection[str]) -> None:
        self.files = files

    def pattern(self, typed: str) -> str | None:
        path = re.sub(r"^\.?/|:\d+(?:-\d+)?$", "", typed.strip().replace("\\", "/")).rstrip("/")
        if path not in self.files and path not in self._folders:
            return None
        return "/" * ("/" not in path) + literal_pattern(path).lstrip("/") + "/" * (path not in self.files)

    def named_in(self, text: str) -> tuple[str, ...]:
        """In code spans. A bare word such as `test` is seldom meant as a folder."""
        spans = (span for span in re.findall(r"`([^`\n]+)`", text) if re.search(r"[./]", span))
        return tuple(dict.fromkeys(filter(None, map(self.pattern, spans))))

    @cached_property
    def _folders(self) -> set[str]:
        return {path[: slash.start()] for path in self.files for slash in re.finditer("/", path)}
