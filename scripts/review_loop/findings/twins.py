"""A pasted finding is a copy. Its twin is the agent's finding that it was made from, which may come by an import."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from review_loop.findings.model import Recorded, Source

_MASK = re.compile(r"\[secret(?::[0-9a-f]+)?\]")  # Comments from 0.4.0 have it with no digest.


def twins(findings: Sequence[Recorded]) -> Iterator[tuple[Recorded, Recorded]]:
    """Each copy with each of its twins. A note shortens the commit."""
    at_place = defaultdict(list)
    for each in findings:
        if each.run.source is Source.AGENT:
            at_place[each.finding.where].append(each)
    for copy in findings:
        if copy.run.source is Source.PASTED and copy.run.head:
            for each in at_place[copy.finding.where]:
                if (each.run.head or "").startswith(copy.run.head) and is_title_of(copy.finding.title, each):
                    yield copy, each


def is_title_of(copied: str, original: Recorded) -> bool:
    title, parts = original.finding.title, _MASK.split(copied)
    return title.startswith(parts[0]) and title.endswith(parts[-1]) if len(parts) > 1 else title == copied
