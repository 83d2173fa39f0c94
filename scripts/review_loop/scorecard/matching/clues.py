"""The measurements that say whether a comment makes a label's point.

A comment is measured against the labels of its case and never against other comments, so a reviewer gains nothing on
one comment by what it says in another.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log1p, sqrt
from typing import NamedTuple

from review_loop.scorecard.matching.terms import FAULT_WORDS, WEAK, WEAK_WEIGHT, Terms, joined, terms, weight
from review_loop.scorecard.matching.vocabulary import UPKEEP

_SHORT = 6  # A label of this many words is half short.
_MOST_WORDS = 60  # A longer comment is read only in parts: it shares words with any label.
_FAINT = 0.08  # A cosine under this, with no kind of fault in common, is not worth measuring.


class Clues(NamedTuple):
    overlap: float  # The root of the cosine of the two sets of words.
    covered: float  # The share of the label's words that the comment has.
    prose: float  # Shared words that are not part of an identifier.
    names: float  # Shared identifiers.
    fault: float  # The same kinds of fault. It counts for more in a short label, which has little else.
    own: float  # Shared words that the nearest other label lacks.
    rival: float  # The share of the comment that only the nearest other label explains.
    unsaid: float  # The share of the label's kinds of fault that the comment leaves out.
    upkeep: float  # The comment asks for tests, docs or tidying, and the label does not.


def _cosine(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / sqrt(len(first) * len(second)) if first and second else 0.0


def _clues(label: Terms, passage: Terms, rival: frozenset[str]) -> Clues:
    shared, faults = label.words & passage.words, label.faults & passage.faults
    common, wanted, said = weight(shared), weight(label.words), weight(passage.words)
    short = 1 / (1 + (wanted / _SHORT) ** 2)
    # The same fault in another thing: "user can be None" and "order can be None".
    wording = [WEAK, *(FAULT_WORDS[fault] for fault in faults)]
    elsewhere = not shared.difference(*wording) and all(text.words.difference(*wording) for text in (label, passage))
    return Clues(
        overlap=sqrt(common / sqrt(wanted * said)),
        covered=common / wanted,
        prose=log1p(weight(shared - label.named - passage.named)),
        names=_cosine(label.names, passage.names),
        fault=_cosine(label.faults, passage.faults) * short / (2 if elsewhere else 1),
        own=log1p(weight(shared - rival)),
        rival=weight((rival & passage.words) - shared) / said,
        unsaid=1 - len(faults) / len(label.faults) if label.faults else 0.0,
        upkeep=float(label.faults.isdisjoint(UPKEEP) and not passage.faults.isdisjoint(UPKEEP)),
    )


def _passages(sentences: Sequence[Terms]) -> Iterator[Terms]:
    """The whole comment if it is short, each two sentences in a row, and each sentence."""
    if len(sentences) > 2 and len((whole := joined(sentences)).words) <= _MOST_WORDS:
        yield whole
    yield from map(joined, pairwise(sentences))
    yield from sentences


class LabelIndex:
    """The labels of one case, indexed by word."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.terms = [terms(label) for label in labels]
        self._lengths = [sqrt(weight(label.words)) for label in self.terms]
        self._having: dict[str, list[int]] = defaultdict(list)
        self._naming: dict[str, list[int]] = defaultdict(list)
        for number, label in enumerate(self.terms):
            for word in label.words:
                self._having[word].append(number)
            for fault in label.faults if label.words else ():
                self._naming[fault].append(number)

    def _cosines(self, passage: Terms) -> dict[int, float]:
        tenths = {number: 0 for fault in passage.faults for number in self._naming.get(fault, ())}
        for word in self._having.keys() & passage.words:
            worth = round(10 * WEAK_WEIGHT) if word in WEAK else 10  # Whole numbers add up the same in any order.
            for number in self._having[word]:
                tenths[number] = tenths.get(number, 0) + worth
        length = 10 * sqrt(weight(passage.words))
        return {number: common / length / self._lengths[number] for number, common in tenths.items()}

    def _rival(self, label: Terms, nearest: Sequence[int]) -> frozenset[str]:
        """A label that is given twice is no rival to itself."""
        others = (self.terms[number].words for number in nearest)
        return next((words for words in others if words != label.words), frozenset())

    def clues(self, sentences: Sequence[Terms]) -> dict[int, Clues]:
        """By label, from the passage that is nearest to it. Labels with nothing in common are left out."""
        best: dict[int, tuple[float, Terms, list[int]]] = {}
        for passage in _passages([sentence for sentence in sentences if sentence.words]):
            cosines = self._cosines(passage)
            nearest = sorted(sorted(cosines), key=cosines.__getitem__, reverse=True)
            length = weight(passage.words) ** 0.25  # Between cosine, which favours a fragment, and a plain count.
            for number, cosine in cosines.items():
                if cosine < _FAINT and passage.faults.isdisjoint(self.terms[number].faults):
                    continue
                if number not in best or cosine * length > best[number][0]:
                    best[number] = cosine * length, passage, nearest
        return {
            number: _clues(self.terms[number], passage, self._rival(self.terms[number], nearest))
            for number, (_, passage, nearest) in best.items()
        }
