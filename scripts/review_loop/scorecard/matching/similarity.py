"""Whether a comment says what a label says, judged with no model: a logistic regression on a few clues."""

from collections.abc import Sequence
from math import exp
from operator import mul
from typing import NamedTuple

from review_loop.scorecard.matching.claims import claims, diff_phrases, word_sequence
from review_loop.scorecard.matching.clues import Clues, LabelIndex
from review_loop.scorecard.matching.terms import Terms, joined, terms

VERSION = "clues-1"  # Scorecards record it. Change it with anything that changes a result, the vocabulary included.
THRESHOLD = 0.5

_GUESSING = 0.4  # What is left of a likeness in a list of guesses: never enough to match.


class LogisticModel(NamedTuple):
    bias: float
    weights: Clues

    def chance(self, clues: Clues) -> float:
        odds: float = self.bias + sum(map(mul, self.weights, clues))
        return 1 / (1 + exp(-odds))


# Printed by benchmarks/matcher.py.
MODEL = LogisticModel(
    -6.74,
    Clues(
        overlap=2.89, covered=3.84, prose=2.11, names=1.61, fault=6.42, own=0.87, rival=-4.5, unsaid=-1.08, upkeep=-1.51
    ),
)


def _is_guessing(comment: Terms, label: Terms) -> bool:
    """It names many other kinds of fault and says little else, or it names a great many."""
    others = len(comment.faults - label.faults)
    return others >= 15 or (others >= 5 and 5 * others >= len(comment.words))


def similarity_matrix(
    labels: Sequence[str], comments: Sequence[str], diff: str = "", model: LogisticModel = MODEL
) -> list[list[float]]:
    """From 0 to 1, by label and then by comment. Give all the labels of one case, since they compete."""
    rows = [[0.0] * len(comments) for _ in labels]
    if not labels or not comments:
        return rows
    index, quotes, wordings = (
        LabelIndex(labels),
        diff_phrases(diff),
        [word_sequence(label) or label.strip() for label in labels],
    )
    for column, comment in enumerate(comments):
        if sentences := [terms(claim) for claim in claims(comment, quotes)]:
            whole = joined(sentences)
            for row, clues in index.clues(sentences).items():
                rows[row][column] = model.chance(clues) * (_GUESSING if _is_guessing(whole, index.terms[row]) else 1)
        if wording := word_sequence(comment) or comment.strip():
            for row in (row for row, other in enumerate(wordings) if other == wording):
                rows[row][column] = 1.0
    return rows
