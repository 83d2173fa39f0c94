"""Starting, replaying or resuming a run. A new one goes through `plan_review`, `with_members` and `record_review`."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from review_loop.core.change.change import Change
from review_loop.core.change.frozen import freeze
from review_loop.core.errors import Unfinished
from review_loop.core.findings.finding import Finding
from review_loop.core.findings.store import released_findings, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import open_ledger
from review_loop.core.levels import Level
from review_loop.core.models.catalogue import require_model
from review_loop.core.models.interface import TokenUsage
from review_loop.core.models.prices import cost_of
from review_loop.core.policy.config import ReviewConfig
from review_loop.core.policy.policy import Policy
from review_loop.panel import store
from review_loop.panel.engine import ledger_writer
from review_loop.panel.inputs.context import prepare_review
from review_loop.panel.inputs.tools import ReviewTools, original_policy
from review_loop.panel.members import PanelOptions, choose_members
from review_loop.panel.rereview import with_earlier_work, with_external_findings
from review_loop.panel.review import EARLIER, Budget, Member, Review
from review_loop.router.decide_level import route
from review_loop.router.facts import gather_facts
from review_loop.router.load import without_undiffed_text
from review_loop.router.result import Route

_MAX_STORED_CHARACTERS = 100_000_000  # Total for all changed files.


class PlannedReview(NamedTuple):
    review: Review
    files: dict[str, str | None]  # The new text of each changed file, or None if it is gone or is not text.
    policy: Policy
    warnings: list[str]

    def tools(self) -> ReviewTools:
        return ReviewTools(self.policy.tree.repository, self.review, self.files, self.policy)


def plan_review(change: Change, policy: Policy, about: str, decided: Route | None = None) -> PlannedReview:
    """Prepare the panel's inputs. `decided` is the change's route, if the caller has it already."""
    decided = decided or route(change, policy, gather_facts(change, policy, date.today()))
    review, warnings = prepare_review(change, policy, decided, about)
    frozen = freeze(without_undiffed_text(change, policy), _MAX_STORED_CHARACTERS)
    not_text = (name for file in change.files if file.path in frozen.others for name in (file.path, file.base_path))
    files = dict.fromkeys(filter(None, not_text)) | frozen.files
    return PlannedReview(review, files, policy, [*decided.warnings, *warnings])


def plan_replay(repository: Repository, run: int) -> tuple[PlannedReview, str]:
    """Plan that run's patches again, under the lessons and guidelines it had. Also return the back end that it used."""
    with open_ledger(repository) as ledger:
        old, files = store.released_review(ledger, released_findings(ledger), run), store.changed_files(ledger, run)
    policy = original_policy(repository, old)
    budget, context = Budget(policy.config.review.budget), replace(old.context, withdrawn=())
    review = Review(old.origin, old.branch, old.level, context, old.chunks, budget, replay_of=run)
    return PlannedReview(review, files, policy, []), old.members[0].choice.backend


def with_members(
    planned: PlannedReview, options: PanelOptions, *, fresh: bool = False, recalled: Sequence[Finding] = ()
) -> PlannedReview:
    """Choose the panel and, unless `fresh`, reuse what the last run on this branch read and found.

    If the ledger has no such run, the `recalled` findings are checked again in place of that run's.
    """
    repository, config = planned.policy.tree.repository, planned.policy.config.review
    members = choose_members(Level.named(planned.review.level), options, config)
    review = replace(planned.review, members=members, budget=options.budget or planned.review.budget)
    if fresh:
        return planned._replace(review=review)
    with open_ledger(repository) as ledger:
        last = store.latest_on(ledger, review.branch)
        if last is None or last.run is None:
            return planned._replace(review=with_external_findings(review, recalled))
        accepted = {recorded.number for recorded in unguarded_findings(ledger, last.run)[1] if recorded.is_accepted}
        has_same_base = last.origin.base == review.origin.base
        last_tools = ReviewTools(repository, last, store.changed_files(ledger, last.run)) if has_same_base else None
    return planned._replace(review=with_earlier_work(review, last, planned.tools(), last_tools, accepted))


def record_review(planned: PlannedReview, ledger_file: Path | None = None) -> int:
    """Store the run if its models can be called, and return its number. `ledger_file` replaces the clone's ledger."""
    repository, review = planned.policy.tree.repository, planned.review
    require_ready(repository.root, review.members, review.budget, planned.policy.config.review)
    with ledger_writer(repository, ledger_file)() as ledger:
        return store.create(ledger, review, planned.files)


def prepare_resume(repository: Repository, run: int, new_budget: Budget | None = None) -> Policy:
    """Check that a run can go on, store any new budget, and return the policy that the run began under."""
    with open_ledger(repository) as ledger:
        store.require_not_imported(ledger, run)
        review = store.load(ledger, run)
    policy, budget = original_policy(repository, review), new_budget or review.budget
    if any(review.has_work(member) and not member.is_hosted for member in review.members):
        require_ready(repository.root, review.members, budget, policy.config.review)
    with open_ledger(repository, write=True) as ledger:
        store.save_budget(ledger, run, budget)
    return policy


def require_ready(root: Path, members: Iterable[Member], budget: Budget, config: ReviewConfig) -> None:
    """Raise Unfinished if a key, a program or a price is missing, before anything is paid for."""
    for choice in dict.fromkeys(member.choice for member in members if not member.is_hosted and member.role != EARLIER):
        require_model(choice, root)
        if budget.dollars is not None and cost_of(choice.model, TokenUsage(1, 1), config.prices) is None:
            name = choice.model or f"the model that {choice.backend} picks"
            raise Unfinished(
                f"the price of {name} is unknown, so a budget in dollars cannot be kept, and nothing was sent.",
                "name the model and add it to `review.prices` in the config, or use --budget-tokens in its place",
            )
