"""Deciding whether two findings match. The weaker the match in location, the more alike the words must be."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from review_loop.core.findings.finding import Finding, RecordedFinding, RunSource
from review_loop.core.lines import overlap

_SECRET_PLACEHOLDER = re.compile(r"\[secret(?::[0-9a-f]+)?\]")  # Comments from 0.4.0 have it with no digest.
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "the and for are but not you all any can had has have was were this that these those with from into its our"
        " they them then than there here when where what which who why how will would should could must may might does"
        " did done being been now new old only also just like more most some such use uses used using very way instead"
        " because about after before over out one get gets line lines code file function change changes changed bug"
        " wrong think seems looks look purpose issue problem longer self return def const var let other rest",
    )
)


@lru_cache(maxsize=1024)  # Findings are compared pair by pair.
def topic_words(*texts: str) -> frozenset[str]:
    """Return the stems of the words that say what these texts are about."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(texts)).lower()
    words = (word for word in re.findall(r"[^\W\d_]{3,}", spaced) if word not in _STOP_WORDS)
    return frozenset(re.sub(r"(?<=...)(?:ing|ed|es|e|(?<!s)s|ly)$", "", word) for word in words)


def jaccard(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / max(1, len(first | second))


def containment(first: frozenset[str], second: frozenset[str]) -> float:
    """The fraction of the smaller set that is also in the larger."""
    return len(first & second) / max(1, min(len(first), len(second)))


def title_similarity(first: str, second: str, ignoring: frozenset[str] = frozenset()) -> float:
    """From 0 to 1. Equal titles give 1, even if they have no topic word."""
    if first.lower() == second.lower():
        return 1
    return containment(topic_words(first) - ignoring, topic_words(second) - ignoring)


def is_same_finding(first: Finding, second: Finding, near: int = 2) -> bool:
    """Whether findings at most `near` lines apart report one fault, judged by words that are not from the code."""
    if not overlap(first, second, near):
        return False
    if _names_only_in(first, second) and _names_only_in(second, first):  # "`user` is None" and "`order` is None".
        return False
    code = topic_words(first.quote, second.quote, first.path)
    first_words, second_words = (topic_words(finding.title, finding.body) - code for finding in (first, second))
    are_bodies_alike = containment(first_words, second_words) >= 0.4 and len(first_words & second_words) > 3
    return are_bodies_alike or title_similarity(first.title, second.title, code) > 0.5


def _names_only_in(finding: Finding, other: Finding) -> frozenset[str]:
    return topic_words(finding.title) & topic_words(finding.quote) - topic_words(other.quote, other.title)


def summary_similarity(summary: str, finding: Finding) -> float:
    """From 0 to 1, how much of a person's one-line summary of a defect the finding's title and body cover."""
    if summary.lower() == finding.title.lower():
        return 1
    code = topic_words(finding.quote, finding.path)
    return containment(topic_words(summary) - code, topic_words(finding.title, finding.body) - code)


def is_same_complaint(first: RecordedFinding, second: RecordedFinding) -> bool:
    """Whether two findings, on any changes, make the same point. On the same code, one shared word will do."""
    shared = jaccard(topic_words(first.finding.title), topic_words(second.finding.title))
    if first.code.split() == second.code.split():
        return shared > 0 or first.finding.title == second.finding.title
    return shared >= (0.5 if first.finding.path == second.finding.path else 0.8)


def pasted_originals(findings: Sequence[RecordedFinding]) -> Iterator[tuple[RecordedFinding, RecordedFinding]]:
    """Yield each pasted finding with each agent's finding that it was copied from, which an import may bring later."""
    originals = defaultdict(list)
    for recorded in findings:
        if recorded.run.source is RunSource.AGENT:
            originals[recorded.finding.where].append(recorded)
    for copy in findings:
        if copy.run.source is RunSource.PASTED and copy.run.head:
            for original in originals[copy.finding.where]:
                is_same_commit = (original.run.head or "").startswith(copy.run.head)  # A note shortens the commit.
                if is_same_commit and is_copy_of(copy.finding, original.finding):
                    yield copy, original


def is_copy_of(copy: Finding, original: Finding) -> bool:
    """Whether two findings have the same place and title, though a secret may be masked in the copy's title."""
    start, *rest = _SECRET_PLACEHOLDER.split(copy.title)
    has_title = (
        original.title.startswith(start) and original.title.endswith(rest[-1]) if rest else original.title == start
    )
    return has_title and copy.where == original.where
