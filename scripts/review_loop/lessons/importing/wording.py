"""Guessing a draft's title, kind and scope from the words of a rule."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

from review_loop.core.globs import literal_pattern
from review_loop.core.lessons.lesson import Kind
from review_loop.core.lessons.scopes import PathIndex
from review_loop.core.lines import parse_location
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, draft_id
from review_loop.lessons.importing.markdown import plain_text

EVERYWHERE = ("**",)
_MAX_TITLE_CHARS = 120
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?](?= [^a-z]|$)|\u3002")
_DO_NOT_FLAG = re.compile(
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
_NEGATING = re.compile(r"(?i)\b(?:not|never|don['\u2019]?ts?|avoid|anti-?patterns?|forbidden|skip|ignore)\b")
_NUMBERING = re.compile(
    r"(?i)^[^\w`]*(?:(?:rule )?(?:[a-z]{1,4}-?)?\d[\d.]*[.):]? (?:[\u2013\u2014-] )?|rule: )?[^\w`]*"
)
_STATEMENT = re.compile(
    r"(?i)(?:^|: | [\u2013\u2014-] )(?:no|only|do not|don['\u2019]t|avoid|use(?! cases?\b)|prefer|keep"
    r"|preserve|ensure|follow|add|write|require|flag|validate|verify|check|handle|remove|delete|wrap|treat|make|put"
    r"|pass|enforce|prevent|reject|include|await|close|escape|sanitize|never|always) \S"
    r"|\S (?:must|should|never|always|cannot|is|are|needs?|belongs?) \S"
)
_INTRODUCES = re.compile(
    r"(?i)^(?:what|how|when|why|where|things|\w+ as)\b"
    r"|\b(?:flag|report|comment on|review|do|use|for|this|these|following|rules|guidelines|conventions|standards"
    r"|instructions|practices|checklist|list)(?: \([^()]*\))?\W*$"
)


def is_negating(text: str) -> bool:
    return bool(_NEGATING.search(text))


def states_rule(text: str) -> bool:
    """Whether a heading or an item is an order or a statement, and not only a topic."""
    return bool(_STATEMENT.search(heading_title(text))) and not introduces_rules(text)


def introduces_rules(heading: str) -> bool:
    """Whether a heading only leads into rules, as "What to avoid", "Do not flag" and "Flag as bugs" do."""
    return bool(_INTRODUCES.search(heading_title(heading)))


def heading_title(heading: str) -> str:
    """The heading without its number, or a closing id in brackets."""
    flat = plain_text(heading[:2000])
    return guess_title(re.sub(r" \(`[\w-]+`\)$", "", _NUMBERING.sub("", flat))) or flat or heading


def guess_title(text: str) -> str:
    flat = plain_text(re.split(r"\n\s*(?:[-*+] |\d+[.)] |```|~~~|\n)", text.strip(), maxsplit=1)[0][:2000])
    end = _SENTENCE_END.search(flat, 12)
    title = flat[: end.start()] if end else flat.rstrip(".:")
    return title if len(title) <= _MAX_TITLE_CHARS else f"{title[: _MAX_TITLE_CHARS - 3].rsplit(' ', 1)[0]}..."


def guess_kind(text: str) -> Kind:
    """A rule such as "do not flag X" loosens a check, so it is an exception and will need an expiry (R7)."""
    flat = plain_text(text)
    if _DO_NOT_FLAG.search(flat):
        return Kind.EXCEPTION
    return Kind.DECISION if _ON_PURPOSE.search(flat) else Kind.CONVENTION


def rule_strength(text: str) -> int:
    """Score how much the text reads like a rule with a reason. A description of the project scores 0."""
    flat, points = plain_text(text), {_FORBIDS: 2, _EXPLAINS: 1, _ORDERS: 1}
    score = sum(points[pattern] for pattern in points if pattern.search(flat))
    return score if guess_kind(text) is Kind.CONVENTION else score + 4


def rule_draft(
    id_parts: Sequence[str], title: str, kind: Kind, source: DraftSource, scope: Iterable[str], ask: Iterable[str] = ()
) -> DraftLesson:
    """Build a rule's draft. Its id hashes `id_parts[0]` (the format), the rule's words, then the other parts."""
    identifier = draft_id(id_parts[0], normalised_words(source.quote), *id_parts[1:])
    question = "does this hold, why, and until when?" if kind is Kind.EXCEPTION else "does this hold, and why?"
    return DraftLesson(identifier, title, kind, source, tuple(scope), ask=tuple(ask), question=question)


def normalised_words(text: str) -> str:
    """The text to hash for a draft's id. It stays the same if bullets, emphasis, case or wrapping change."""
    flat = plain_text(re.sub(r"(?m)^\s*(?:[-*+]|\d+[.)]) ", "", unicodedata.normalize("NFC", text)))
    return flat.casefold().translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "`")).rstrip(".")


def pattern_for_path(typed: str, index: PathIndex) -> str | None:
    text = typed.replace("\\", "/")
    with suppress(ValueError):
        text = parse_location(text).path
    path = re.sub(r"^\.?/", "", text).rstrip("/")
    if path not in index.paths and path not in index.folders:
        return None
    pattern = literal_pattern(path).lstrip("/") + ("" if path in index.paths else "/")
    return pattern if "/" in path else f"/{pattern}"


def named_paths(text: str, index: PathIndex) -> tuple[str, ...]:
    """Scope patterns for the paths that the text names. A bare word such as `test` is seldom meant as a folder."""
    spans = (span for span in re.findall(r"`([^`\n]+)`", text) if re.search(r"[./]", span))
    return tuple(dict.fromkeys(filter(None, (pattern_for_path(span, index) for span in spans))))
