"""From a golden set and its reviews to a scorecard."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState, copy_atomically
from review_loop.core.git.state import HOME_VARIABLE, STATE_FOLDER, write_atomically
from review_loop.core.ledger.database import now
from review_loop.core.policy.branch import protected_if_any
from review_loop.core.policy.config import Config, ScoreConfig
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.core.text import count, list_first
from review_loop.scorecard.attempts import Attempt
from review_loop.scorecard.baseline import BaselineComparison, compare
from review_loop.scorecard.comments.parse import parse_comments
from review_loop.scorecard.golden.cases import GoldenCase
from review_loop.scorecard.golden.formats import read_golden
from review_loop.scorecard.grading import GradedReview, grade
from review_loop.scorecard.matching.corrections import Correction, comment_id, label_id
from review_loop.scorecard.matching.matcher import Matcher
from review_loop.scorecard.metrics import Metrics, ScoreVerdict, compute_metrics, decide_verdict
from review_loop.scorecard.reviewers import ReviewerIdentity
from review_loop.scorecard.reviewers.inputs import ReviewInput, review_inputs


class ScoringContext(NamedTuple):
    """A golden set, and where it is scored. That need not be a repository."""

    golden: Path
    cases: dict[str, GoldenCase]  # Those to score.
    subjects: list[ReviewInput]
    drafts: list[str]
    whole: Sequence[GoldenCase]  # Every case of the set, in its order.
    repository: Repository | None
    policy: Policy | None

    @property
    def config(self) -> Config:
        return self.policy.config if self.policy else Config()

    @property
    def root(self) -> Path:
        return self.repository.root if self.repository else Path.cwd()

    def state(self) -> Path:
        if self.repository:
            return _scores_folder(SharedState(self.repository))
        folder = Path(os.environ.get(HOME_VARIABLE) or STATE_FOLDER).expanduser() / "scores"
        write_atomically(folder / ".gitignore", "*\n")
        return folder


def _scores_folder(state: SharedState) -> Path:
    """A sandbox gets copies of the clone's scores. It could not clear an unfinished scoring, so it takes none up."""
    folder = state.folder_to_write() / "scores"
    for name, file in state.latest_under("scores").items():
        if file != folder / name and name.parts[0] != "unfinished":
            copy_atomically(file, folder / name)
    return folder


class Scorecard(NamedTuple):
    bench: ScoringContext
    at: str
    reviewer: ReviewerIdentity
    matcher: str
    thresholds: ScoreConfig
    reviews: list[GradedReview]
    figures: Metrics
    verdict: ScoreVerdict | None
    reasons: list[str]
    comparison: BaselineComparison | None


def load_context(golden: Path, only: Sequence[str], diffs: Path | None, policy_ref: str | None) -> ScoringContext:
    cases = read_golden(golden).cases
    if unknown := sorted(set(only) - {case.id for case in cases}):
        raise Failure(f"{golden} has no case {unknown[0]!r}.", f"its ids are {list_first((x.id for x in cases), 8)}")
    chosen = [case for case in cases if case.id in only or not only]
    ready, drafts = {x.id: x for x in chosen if not x.draft}, [x.id for x in chosen if x.draft]
    if not ready:
        fix = 'label each, and take out its `"draft": true`' if drafts else "add some with `review-loop golden collect`"
        raise Failure(
            f"{golden} has no case to score" + f", only {count(len(drafts), 'draft')}" * bool(drafts) + ".", fix
        )
    repository = Repository.around(Path.cwd())
    if policy_ref and not repository:
        raise Failure("--policy-ref names a branch, and this is not a git repository.", "run this in your clone")
    refs = Refs(repository) if repository else None
    protected = protected_if_any(refs, policy_ref) if refs else None
    policy = load_policy(repository, protected) if repository and protected else None
    if policy and CONFIG_FILE in policy.broken:
        raise policy.blame(policy.broken[CONFIG_FILE])
    return ScoringContext(
        golden, ready, list(review_inputs(list(ready.values()), refs, diffs)), drafts, cases, repository, policy
    )


def still_valid(bench: ScoringContext, attempts: Iterable[Attempt]) -> list[Attempt]:
    """The reviews of changes that the set still has."""
    keys = {(each.id, each.key) for each in bench.subjects}
    return [each for each in attempts if each[:2] in keys]


def score(
    bench: ScoringContext,
    reviewer: ReviewerIdentity,
    attempts: Sequence[Attempt],
    earlier: Sequence[Attempt] | None,
    matcher: Matcher,
    limits: ScoreConfig,
) -> Scorecard:
    """The baseline's reviews are graded again, so that a new label or matcher is never taken for a change in them."""
    diffs = {each.id: each.diff for each in bench.subjects}

    def graded(some_attempts: Sequence[Attempt]) -> list[GradedReview]:
        return [grade(bench.cases[x.case], x, diffs[x.case], matcher, limits.generic_phrases) for x in some_attempts]

    reviews = graded(attempts)
    figures, comparison = compute_metrics(reviews), None if earlier is None else compare(graded(earlier), reviews)
    verdict, reasons = decide_verdict(figures, limits)
    return Scorecard(bench, now(), reviewer, matcher.name, limits, reviews, figures, verdict, reasons, comparison)


def correction(
    bench: ScoringContext, attempts: Sequence[Attempt], ids: tuple[str, str], match: bool, by: str
) -> Correction:
    typed, fix = {each.strip().lower() for each in ids}, "take both ids from one case of `--rescore --matches`"
    for case in bench.cases.values():
        for label in (x for x in case.labels if label_id(case.id, x.text).lower() in typed):
            texts = (
                x.text
                for each in attempts
                if each.case == case.id and not each.failure
                for x in parse_comments(each.text)
            )
            if comment := next((text for text in texts if comment_id(case.id, text).lower() in typed), None):
                return Correction(case.id, label.text, comment, match, by, now())
            raise Failure(f'no review of "{case.id}" has the comment in {" ".join(ids)}.', fix)
    raise Failure(f"no label has the id {ids[0]}.", fix)
