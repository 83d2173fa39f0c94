"""A replay beside the run that it repeats."""

from typing import NamedTuple

from review_loop.panel.deduplicate import is_same_matter
from review_loop.panel.receipt import KeptFinding, ReviewResult


class ReplayComparison(NamedTuple):
    before: ReviewResult
    both: list[tuple[KeptFinding, KeptFinding]]  # As it was before, and now.
    gone: list[KeptFinding]
    new: list[KeptFinding]


def compare(before: ReviewResult, now: ReviewResult) -> ReplayComparison:
    gone, both, new = list(before.findings), [], []
    for held in now.findings:
        if twin := next((each for each in gone if is_same_matter(each.raw.finding, held.raw.finding)), None):
            gone.remove(twin)
            both.append((twin, held))
        else:
            new.append(held)
    return ReplayComparison(before, both, gone, new)
