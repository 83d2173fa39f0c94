"""How likely a comment is to make a label's point: a logistic regression on nine features, called clues.

Unlike an embedding model, it needs no 90 MB download and gives the same answer on every machine. A comment is compared
only with its case's labels, so one comment cannot raise the score of another.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import exp, log1p, sqrt
from operator import mul
from typing import NamedTuple

from review_loop.scorecard.matching.claims import claims, diff_phrases, word_sequence
from review_loop.scorecard.matching.terms import FAULT_WORDS, WEAK_WEIGHT, WEAK_WORDS, Terms, terms, union, weight
from review_loop.scorecard.matching.vocabulary import MAINTENANCE_KINDS

VERSION = "clues-1"  # Scorecards record it. Change it with anything that changes a result, the vocabulary included.
THRESHOLD = 0.5
_GUESSING_PENALTY = 0.4  # A list of guesses keeps this much of its similarity, which is below the threshold.
_SHORT_LABEL_WORDS = 6  # At this length, the `fault_kind` clue counts half.
_MAX_PASSAGE_WORDS = 60  # A longer comment shares words with any label, so it is read only in parts.
_MIN_COSINE = 0.08  # Below this, with no kind of fault in common, a pair is not worth measuring.


class Clues(NamedTuple):
    overlap: float  # The square root of the cosine of the two sets of words.
    covered: float  # The share of the label's words that the comment has.
    prose: float  # Shared words that are not part of an identifier.
    identifiers: float  # Shared identifiers.
    fault_kind: float  # The same kinds of fault. This counts for more in a short label, which has little else.
    distinctive: float  # Shared words that the nearest other label lacks.
    rival: float  # The share of the comment that only the nearest other label explains.
    omitted: float  # The share of the label's kinds of fault that the comment leaves out.
    maintenance: float  # The comment asks for tests, docs or tidying, and the label does not.


class LogisticModel(NamedTuple):
    bias: float
    weights: Clues

    def probability(self, clues: Clues) -> float:
        log_odds: float = self.bias + sum(map(mul, self.weights, clues))
        return 1 / (1 + exp(-log_odds))


# benchmarks/matcher.py fits these weights.
MODEL = LogisticModel(-6.74, Clues(
    overlap=2.89, covered=3.84, prose=2.11, identifiers=1.61, fault_kind=6.42,
    distinctive=0.87, rival=-4.5, omitted=-1.08, maintenance=-1.51,
))  # fmt: skip


def similarity_matrix(
    labels: Sequence[str], comments: Sequence[str], diff: str = "", model: LogisticModel = MODEL
) -> list[list[float]]:
    """Return scores from 0 to 1, as [label][comment]. Pass all of a case's labels: they compete for a comment."""
    rows = [[0.0] * len(comments) for _ in labels]
    if not labels or not comments:
        return rows
    index, in_diff = LabelIndex(labels), diff_phrases(diff)
    wordings = [word_sequence(label) or label.strip() for label in labels]
    for column, comment in enumerate(comments):
        if sentences := [terms(claim) for claim in claims(comment, in_diff)]:
            whole = union(sentences)
            for row, clues in index.clues(sentences).items():
                penalty = _GUESSING_PENALTY if _is_guessing(whole, index.terms[row]) else 1
                rows[row][column] = model.probability(clues) * penalty
        if wording := word_sequence(comment) or comment.strip():
            for row in (row for row, other in enumerate(wordings) if other == wording):
                rows[row][column] = 1.0
    return rows


class LabelIndex:
    def __init__(self, labels: Sequence[str]) -> None:
        self.terms = [terms(label) for label in labels]
        self._norms = [sqrt(weight(label.words)) for label in self.terms]
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._by_fault: dict[str, list[int]] = defaultdict(list)
        for row, label in enumerate(self.terms):
            for word in label.words:
                self._by_word[word].append(row)
            for fault in label.faults if label.words else ():
                self._by_fault[fault].append(row)

    def clues(self, sentences: Sequence[Terms]) -> dict[int, Clues]:
        """Return each related label's clues, by label index, for the closest passage (one or more sentences)."""
        best_scores: dict[int, float] = {}
        best_passages: dict[int, tuple[Terms, list[int]]] = {}
        for passage in _passages([sentence for sentence in sentences if sentence.words]):
            cosines = self._cosines(passage)
            ranking = sorted(sorted(cosines), key=cosines.__getitem__, reverse=True)
            length = weight(passage.words) ** 0.25  # Offsets some of the cosine's bias towards short passages.
            for row, cosine in cosines.items():
                is_related = cosine >= _MIN_COSINE or not passage.faults.isdisjoint(self.terms[row].faults)
                if is_related and cosine * length > best_scores.get(row, -1):
                    best_scores[row], best_passages[row] = cosine * length, (passage, ranking)
        return {
            row: _measure(self.terms[row], passage, self._rival_words(self.terms[row], ranking))
            for row, (passage, ranking) in best_passages.items()
        }

    def _cosines(self, passage: Terms) -> dict[int, float]:
        """Return the cosine with each related label. Weights are summed as integer tenths, so order cannot matter."""
        tenths = {row: 0 for fault in passage.faults for row in self._by_fault.get(fault, ())}
        for word in self._by_word.keys() & passage.words:
            word_weight = round(10 * WEAK_WEIGHT) if word in WEAK_WORDS else 10
            for row in self._by_word[word]:
                tenths[row] = tenths.get(row, 0) + word_weight
        norm = 10 * sqrt(weight(passage.words))
        return {row: common / norm / self._norms[row] for row, common in tenths.items()}

    def _rival_words(self, label: Terms, ranking: Sequence[int]) -> frozenset[str]:
        """Return the words of the nearest other label. A duplicate of this label is no rival."""
        others = (self.terms[row].words for row in ranking)
        return next((words for words in others if words != label.words), frozenset())


def _measure(label: Terms, passage: Terms, rival: frozenset[str]) -> Clues:
    shared, faults = label.words & passage.words, label.faults & passage.faults
    shared_weight, label_weight, passage_weight = weight(shared), weight(label.words), weight(passage.words)
    shortness = 1 / (1 + (label_weight / _SHORT_LABEL_WORDS) ** 2)
    # "user can be None" and "order can be None" are the same fault, but in different things.
    general = [WEAK_WORDS, *(FAULT_WORDS[fault] for fault in faults)]
    subjects_differ = not shared.difference(*general) and all(t.words.difference(*general) for t in (label, passage))
    return Clues(
        overlap=sqrt(shared_weight / sqrt(label_weight * passage_weight)),
        covered=shared_weight / label_weight,
        prose=log1p(weight(shared - label.identifier_words - passage.identifier_words)),
        identifiers=_cosine(label.identifiers, passage.identifiers),
        fault_kind=_cosine(label.faults, passage.faults) * shortness / (2 if subjects_differ else 1),
        distinctive=log1p(weight(shared - rival)),
        rival=weight((rival & passage.words) - shared) / passage_weight,
        omitted=1 - len(faults) / len(label.faults) if label.faults else 0.0,
        maintenance=float(not label.faults & MAINTENANCE_KINDS and bool(passage.faults & MAINTENANCE_KINDS)),
    )


def _passages(sentences: Sequence[Terms]) -> Iterator[Terms]:
    if len(sentences) > 2 and len((whole := union(sentences)).words) <= _MAX_PASSAGE_WORDS:
        yield whole
    yield from map(union, pairwise(sentences))
    yield from sentences


def _is_guessing(comment: Terms, label: Terms) -> bool:
    """Whether the comment is a list of guesses: many kinds of fault that the label lacks, and little else."""
    others = len(comment.faults - label.faults)
    return others >= 15 or (others >= 5 and 5 * others >= len(comment.words))


def _cosine(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / sqrt(len(first) * len(second)) if first and second else 0.0
