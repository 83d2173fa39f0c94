"""One review against its case's labels."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.scorecard.attempts import Attempt
from review_loop.scorecard.comments.generic_advice import generic_phrases
from review_loop.scorecard.comments.parse import UnusableReview, parse_comments
from review_loop.scorecard.golden.cases import GoldenCase, ScoredComment
from review_loop.scorecard.matching.matcher import Candidate, Matcher


class CommentOutcome(StrEnum):
    USEFUL = "useful"
    REPEAT = "repeat"  # Of a label that another comment has found. It counts neither way.
    OVERRIDDEN = "overridden"
    UNMATCHED = "unmatched"


class GradedReview(NamedTuple):
    case: GoldenCase
    attempt: Attempt
    failure: str | None = None  # The review's, or the judge's.
    comments: Sequence[ScoredComment] = ()
    worth: Sequence[CommentOutcome] = ()  # Of each comment.
    nearest: Sequence[Candidate] = ()  # For each label, its best match, or else the comment that came closest.
    matches: Sequence[Candidate] = ()
    generic: Sequence[str] = ()

    @property
    def found(self) -> set[int]:
        return {pair.label for pair in self.matches}

    @property
    def words(self) -> int:
        return sum(len(each.text.split()) for each in self.comments)


def grade(case: GoldenCase, attempt: Attempt, diff: str, matcher: Matcher, own_phrases: Sequence[str]) -> GradedReview:
    if attempt.failure:
        return GradedReview(case, attempt, attempt.failure)
    try:
        comments = parse_comments(attempt.text)
        pairs = sorted(matcher.pairs(case, comments, diff), key=lambda x: (not x.is_match, -x.likeness, x.comment))
    except UnusableReview as fault:
        return GradedReview(case, attempt, str(fault))
    nearest = sorted({pair.label: pair for pair in reversed(pairs)}.values())
    matches = [pair for pair in pairs if pair.is_match]
    generic = [each for at, x in enumerate(comments) for each in _generic(case, x, at, matches, own_phrases)]
    return GradedReview(case, attempt, None, comments, _worth(case, len(comments), matches), nearest, matches, generic)


def _worth(case: GoldenCase, number: int, matches: Sequence[Candidate]) -> list[CommentOutcome]:
    """Each label makes one comment useful, so saying a right thing again buys no precision."""
    worth, spent = [CommentOutcome.UNMATCHED] * number, set()
    for pair in matches:
        if not case.labels[pair.label].wanted:
            worth[pair.comment] = (
                CommentOutcome.OVERRIDDEN if worth[pair.comment] is CommentOutcome.UNMATCHED else worth[pair.comment]
            )
        elif worth[pair.comment] is not CommentOutcome.USEFUL:
            worth[pair.comment] = CommentOutcome.REPEAT if pair.label in spent else CommentOutcome.USEFUL
            spent.add(pair.label)
    return worth


def _generic(
    case: GoldenCase, comment: ScoredComment, at: int, matches: Sequence[Candidate], own: Sequence[str]
) -> Iterator[str]:
    """Advice is not generic where a label gives it too."""
    labelled = {x for pair in matches if pair.comment == at for x in generic_phrases(case.labels[pair.label].text, own)}
    return (phrase for phrase in generic_phrases(comment.text, own) if phrase not in labelled)
