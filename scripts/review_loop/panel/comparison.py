"""A replay beside the run that it repeats."""

from typing import NamedTuple

from review_loop.panel.receipt import Held, Result
from review_loop.panel.sift import is_same_matter


class Comparison(NamedTuple):
    before: Result
    both: list[tuple[Held, Held]]  # As it was before, and now.
    gone: list[Held]
    new: list[Held]


def compare(before: Result, now: Result) -> Comparison:
    gone, both, new = list(before.findings), [], []
    for held in now.findings:
        if twin := next((each for each in gone if is_same_matter(each.raw.finding, held.raw.finding)), None):
            gone.remove(twin)
            both.append((twin, held))
        else:
            new.append(held)
    return Comparison(before, both, gone, new)
