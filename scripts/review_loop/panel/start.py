"""The ways into a run: a new one, a replay of an old one, or one that is taken up again."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.change.frozen import change_key, freeze, require_commit
from review_loop.core.errors import Unfinished
from review_loop.core.findings.finding import RulingKind
from review_loop.core.findings.store import RunOrigin, unguarded_findings
from review_loop.core.git.refs import NamedCommit
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.ledger.database import open_ledger, update
from review_loop.core.models.catalogue import require_model
from review_loop.core.models.interface import TokenUsage
from review_loop.core.models.prices import cost_of
from review_loop.core.policy.branch import ProtectedBranch
from review_loop.core.policy.config import ReviewConfig
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.panel import store
from review_loop.panel.inputs.chunks import size, visible
from review_loop.panel.inputs.context import assemble
from review_loop.panel.inputs.messages import MOST_LESSONS
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.rereview import carried
from review_loop.panel.review import EARLIER, Budget, Member, Review, RouteSummary
from review_loop.router.load import without_undiffed_text
from review_loop.router.route import Route

_LARGEST_KEPT = 100_000_000  # Characters in the changed files.


class PlannedReview(NamedTuple):
    """A review that is not recorded yet."""

    review: Review
    files: dict[str, str | None]
    policy: Policy
    warnings: list[str]

    def desk(self) -> ReviewTools:
        return ReviewTools(self.policy.tree.repository, self.review, self.files)


def draft(change: Change, policy: Policy, route: Route, shown: RouteSummary, about: str) -> PlannedReview:
    dossier, pieces, warnings = assemble(change, policy, route, shown, about)
    if sum(size(each.text) for each in dossier.lessons) > MOST_LESSONS:
        warnings.append("more lessons bear on this change than a reviewer is given at once. Narrow their scopes.")
    frozen = freeze(without_undiffed_text(change, policy), _LARGEST_KEPT)
    origin = RunOrigin.of(change, change_key(change), policy.ref.commit)
    review = Review(
        None, origin, _branch(change), str(route.level), dossier, pieces, Budget(policy.config.review.budget)
    )
    others = {name: None for file in change.files if file.path in frozen.others for name in (file.path, file.base_path)}
    files = {path: None for path in others if path} | frozen.files
    return PlannedReview(review, files, policy, [*route.warnings, *warnings])


def draft_again(repository: Repository, old: Review) -> PlannedReview:
    """The same patches under the same lessons and guidelines, however the branch and the rules have moved since."""
    assert old.run
    with open_ledger(repository) as ledger:
        files = store.changed_files(ledger, old.run)
    policy = policy_of(repository, old)
    budget, dossier = Budget(policy.config.review.budget), old.dossier._replace(withdrawn=())
    review = Review(None, old.origin, old.branch, old.level, dossier, old.pieces, budget, replay_of=old.run)
    return PlannedReview(review, files, policy, [])


def with_earlier_work(drafted: PlannedReview) -> PlannedReview:
    repository, review = drafted.policy.tree.repository, drafted.review
    with open_ledger(repository) as ledger:
        last = store.latest_on(ledger, review.branch)
        if last is None or last.run is None:
            return drafted
        found = unguarded_findings(ledger, last.run)[1]
        has_same_base = last.origin.base == review.origin.base
        last_desk = ReviewTools(repository, last, store.changed_files(ledger, last.run)) if has_same_base else None
    accepted = {each.number for each in found if each.ruling and each.ruling.kind is RulingKind.ACCEPTED}
    return drafted._replace(review=carried(review, last, drafted.desk(), last_desk, accepted))


def record(drafted: PlannedReview) -> int:
    with open_ledger(drafted.policy.tree.repository, write=True) as ledger:
        return store.create(ledger, drafted.review, drafted.files)


def take_up(repository: Repository, run: int, asked: Budget) -> Policy:
    """Readies a run to go on, and gives the policy that it began under."""
    with open_ledger(repository) as ledger:
        store.check_own(ledger, run)
        review = store.load(ledger, run)
    policy, budget = policy_of(repository, review), asked.over(review.budget)
    if any(review.has_work(seat) and not seat.is_hosted for seat in review.seats):
        require_ready(repository.root, review.seats, budget, policy.config.review)
    with open_ledger(repository, write=True) as ledger:
        update(ledger, "reviews", run, budget=json.dumps(budget._asdict()))
    return policy


def policy_of(repository: Repository, review: Review) -> Policy:
    commit = require_commit(repository, str(review.origin.policy)).commit
    return load_policy(repository, ProtectedBranch(NamedCommit(review.dossier.policy_name, commit)))


def require_ready(root: Path, seats: Iterable[Member], budget: Budget, config: ReviewConfig) -> None:
    """Raises what is missing, before anything is paid for."""
    for choice in dict.fromkeys(seat.choice for seat in seats if not seat.is_hosted and seat.role != EARLIER):
        require_model(choice, root)
        if budget.dollars is not None and cost_of(choice.model, TokenUsage(1, 1), config.prices) is None:
            name = choice.model or f"the model that {choice.backend} picks"
            raise Unfinished(
                f"the price of {name} is unknown, so a budget in dollars cannot be kept, and nothing was sent.",
                "name the model and add it to `review.prices` in the config, or use --budget-tokens in its place",
            )


def _branch(change: Change) -> str:
    if change.head_name not in (WORKTREE, "HEAD"):
        return visible(change.head_name)
    return visible(change.base.repository.attempt("symbolic-ref", "--quiet", "--short", "HEAD").text or "HEAD")
