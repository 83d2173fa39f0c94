"""The words that say what a text is about. Place comes first in every match; these only tell topics apart.

A pasted finding is a copy. Its twin is the agent's finding that it was made from, which may come by an import.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from review_loop.core.findings.finding import RecordedFinding, RunSource

_COMMON = frozenset(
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
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(texts)).lower()
    words = (word for word in re.findall(r"[^\W\d_]{3,}", spaced) if word not in _COMMON)
    return frozenset(re.sub(r"(?<=...)(?:ing|ed|es|e|(?<!s)s|ly)$", "", word) for word in words)


def jaccard(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of all their words that both have."""
    return len(first & second) / max(1, len(first | second))


def containment(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of the smaller that the larger has."""
    return len(first & second) / max(1, min(len(first), len(second)))


_MASK = re.compile(r"\[secret(?::[0-9a-f]+)?\]")  # Comments from 0.4.0 have it with no digest.


def pasted_originals(findings: Sequence[RecordedFinding]) -> Iterator[tuple[RecordedFinding, RecordedFinding]]:
    """Each copy with each of its twins. A note shortens the commit."""
    at_place = defaultdict(list)
    for each in findings:
        if each.run.source is RunSource.AGENT:
            at_place[each.finding.where].append(each)
    for copy in findings:
        if copy.run.source is RunSource.PASTED and copy.run.head:
            for each in at_place[copy.finding.where]:
                if (each.run.head or "").startswith(copy.run.head) and is_title_of(copy.finding.title, each):
                    yield copy, each


def is_title_of(copied: str, original: RecordedFinding) -> bool:
    title, parts = original.finding.title, _MASK.split(copied)
    return title.startswith(parts[0]) and title.endswith(parts[-1]) if len(parts) > 1 else title == copied
