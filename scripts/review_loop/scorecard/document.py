"""The scorecard: as a JSON document, and its matches as CSV.

A scorecard stores the text of its reviews, so they can be regraded. A correction, a new label or a new matcher needs no
new review, and a baseline is always graded in the same way as the run that it is compared with.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from review_loop.core.ledger.database import now
from review_loop.core.output.document import Document, doc
from review_loop.core.output.escape import csv_cell
from review_loop.core.policy.config import ScoreConfig
from review_loop.router.document import RefRecord
from review_loop.scorecard import metrics
from review_loop.scorecard.attempts import Attempt, NonNegative
from review_loop.scorecard.baseline import BaselineComparison
from review_loop.scorecard.context import ScoringContext
from review_loop.scorecard.grading import CommentOutcome, GradedReview
from review_loop.scorecard.matching.corrections import comment_id, label_id
from review_loop.scorecard.matching.matcher import Candidate, MatchMethod, Proximity
from review_loop.scorecard.reviewers.interface import ReviewerIdentity

_CSV_COLUMNS = ("case", "run", "outcome", "label_id", "severity", "label", "comment_id", "comment", "how", "likeness")
_Share = Annotated[Annotated[float, Meta(ge=0, le=1)] | None, doc("Null where there is nothing to count.")]
_Interval = tuple[NonNegative, NonNegative] | None


class RateIntervals(Struct, frozen=True):
    recall: _Interval
    precision: _Interval
    false_alarms: _Interval
    overridden_again: _Interval
    recall_by_severity: dict[str, _Interval]


class RatesByRun(Struct, frozen=True):
    recall: list[_Share]
    precision: list[_Share]
    false_alarms: list[_Share]
    overridden_again: list[_Share]


class FailedReview(Struct, frozen=True):
    case: str
    title: str
    run: int
    why: str


class GradedLabel(Struct, frozen=True):
    id: str
    text: str
    severity: str
    wanted: bool
    found: bool


class GradedComment(Struct, frozen=True):
    id: str
    text: str
    path: str | None
    start: int | None
    end: int | None
    worth: CommentOutcome


class GradedPair(Struct, frozen=True):
    label: str
    comment: str
    how: MatchMethod
    likeness: NonNegative
    place: Proximity


class GradedAttempt(Attempt, frozen=True, kw_only=True):
    labels: list[GradedLabel]
    comments: list[GradedComment]
    matches: list[GradedPair]
    near_misses: list[GradedPair]
    generic: list[str]


class ScorecardDocument(Document):
    """What `review-loop score` prints."""

    SCHEMA = "score"
    at: str
    golden: str
    policy: RefRecord | None
    reviewer: ReviewerIdentity
    matcher: str
    verdict: Annotated[metrics.ScoreVerdict | None, doc("Null if no review finished.")]
    reasons: list[str]
    recall: _Share
    precision: _Share
    false_alarms: _Share
    overridden_again: _Share
    recall_by_severity: dict[str, _Share]
    intervals: RateIntervals
    by_run: RatesByRun
    per_case: metrics.PerCaseMeans
    thresholds: ScoreConfig
    cases: int
    clean_cases: int
    labels_by: dict[str, int]
    runs: int
    complete: bool
    failed: list[FailedReview]
    drafts: list[str]
    baseline: BaselineComparison | None
    reviews: Annotated[list[GradedAttempt], Meta(min_length=1)]


def make_scorecard(
    context: ScoringContext,
    reviews: list[GradedReview],
    reviewer: ReviewerIdentity,
    matcher: str,
    limits: ScoreConfig,
    baseline: BaselineComparison | None,
) -> ScorecardDocument:
    scored, cases, policy = [review for review in reviews if not review.failure], context.cases.values(), context.policy
    rates, by_severity = metrics.compute_rates(scored), metrics.recall_by_severity(scored)
    means = metrics.per_case_means(scored)
    verdict, reasons = metrics.decide_verdict(rates, means, len(scored) / len(reviews), limits)
    return ScorecardDocument(
        at=now(),
        golden=context.golden.resolve().name,
        policy=RefRecord(policy.ref.name, policy.ref.commit) if policy else None,
        reviewer=reviewer,
        matcher=matcher,
        verdict=verdict,
        reasons=reasons,
        **{name: rate.value for name, rate in rates.items()},
        recall_by_severity={severity: rate.value for severity, rate in by_severity.items()},
        intervals=RateIntervals(
            **{name: rate.interval for name, rate in rates.items()},
            recall_by_severity={severity: rate.interval for severity, rate in by_severity.items()},
        ),
        by_run=RatesByRun(**{name: list(rate.by_run) for name, rate in rates.items()}),
        per_case=means,
        thresholds=limits,
        cases=len(cases),
        clean_cases=sum(case.is_clean for case in cases),
        labels_by=dict(Counter(label.by.kind for case in cases for label in case.labels)),
        runs=len({review.attempt.run for review in reviews}),
        complete=len(scored) == len(reviews),
        failed=[FailedReview(r.case.id, r.case.title, r.attempt.run, r.failure) for r in reviews if r.failure],
        drafts=context.drafts,
        baseline=baseline,
        reviews=list(map(_graded_attempt, reviews)),
    )


def _graded_attempt(review: GradedReview) -> GradedAttempt:
    case_id, found = review.case.id, review.found
    labels = [
        GradedLabel(label_id(case_id, label.text), label.text, label.severity, label.wanted, found=index in found)
        for index, label in enumerate(() if review.failure else review.case.labels)
    ]
    comments = [
        GradedComment(id=comment_id(case_id, comment.text), **comment._asdict(), worth=outcome)
        for comment, outcome in zip(review.comments, review.outcomes, strict=True)
    ]

    def graded(pair: Candidate) -> GradedPair:
        label, comment = labels[pair.label].id, comments[pair.comment].id
        return GradedPair(label, comment, how=pair.method, likeness=round(pair.similarity, 3), place=pair.proximity)

    return GradedAttempt(
        **asdict(review.attempt),
        labels=labels,
        comments=comments,
        matches=list(map(graded, review.matches)),
        near_misses=[graded(pair) for pair in review.nearest if not pair.is_match],
        generic=list(review.generic_phrases),
    )


def scorecard_csv(reviews: list[GradedReview]) -> str:
    """Write a row for each match, each label that was missed, each comment that matched none, and each failure."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    for review in reviews:
        writer.writerows([csv_cell(review.case.id), review.attempt.run, *map(csv_cell, row)] for row in _rows(review))
    return text.getvalue().removesuffix("\n")


def _rows(review: GradedReview) -> Iterator[list[str]]:
    if review.failure:
        yield ["failed", "", "", "", "", review.failure, "", ""]
        return
    case, matched = review.case, {match.comment for match in review.matches}
    labels = [[label_id(case.id, label.text), label.severity, label.text] for label in case.labels]
    comments = [[comment_id(case.id, comment.text), comment.text] for comment in review.comments]
    for match in review.matches:
        outcome = "found" if case.labels[match.label].wanted else "overridden"
        yield [outcome, *labels[match.label], *comments[match.comment], match.method, f"{match.similarity:.2f}"]
    missed = (index for index, label in enumerate(case.labels) if label.wanted and index not in review.found)
    yield from (["missed", *labels[index], "", "", "", ""] for index in missed)
    yield from (["unmatched", "", "", "", *each, "", ""] for index, each in enumerate(comments) if index not in matched)
