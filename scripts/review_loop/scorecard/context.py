"""What a scoring works from: the golden set, its diffs, the repository's rules, and a folder for its state."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState, copy_atomically
from review_loop.core.git.state import HOME_VARIABLE, STATE_FOLDER, write_atomically
from review_loop.core.policy.branch import protected_if_any
from review_loop.core.policy.config import Config
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.core.text import count, list_first
from review_loop.scorecard.attempts import Attempt
from review_loop.scorecard.golden.cases import GoldenCase, read_golden
from review_loop.scorecard.grading import GradedReview, grade
from review_loop.scorecard.matching.matcher import Matcher
from review_loop.scorecard.reviewers.interface import ReviewInput, review_input


class ScoringContext(NamedTuple):
    golden: Path
    all_cases: Sequence[GoldenCase]
    cases: dict[str, GoldenCase]  # Those to score, by id.
    inputs: list[ReviewInput]
    drafts: list[str]
    repository: Repository | None  # None when scoring outside a git repository.
    policy: Policy | None

    @property
    def config(self) -> Config:
        return self.policy.config if self.policy else Config()

    @property
    def root(self) -> Path:
        return self.repository.root if self.repository else Path.cwd()

    def grade(self, attempts: Sequence[Attempt], matcher: Matcher) -> list[GradedReview]:
        diffs, phrases = {case.id: case.diff for case in self.inputs}, self.config.score.generic_phrases
        return [grade(self.cases[each.case], each, diffs[each.case], matcher, phrases) for each in attempts]

    def state_folder(self) -> Path:
        """Prepare and return the folder for the last scorecard, the journal and the judge's answers."""
        if not self.repository:
            folder = Path(os.environ.get(HOME_VARIABLE) or STATE_FOLDER).expanduser() / "scores"
            write_atomically(folder / ".gitignore", "*\n")
            return folder
        state = SharedState(self.repository)
        folder = state.folder_to_write() / "scores"
        # In a sandbox, work on copies. Skip the journal, because the original could not be cleared afterwards.
        for name, file in state.latest_under("scores").items():
            if file != folder / name and name.parts[0] != "unfinished":
                copy_atomically(file, folder / name)
        return folder


def load_context(golden: Path, case_ids: Sequence[str], diffs: Path | None, policy_ref: str | None) -> ScoringContext:
    all_cases = read_golden(golden).cases
    all_ids = [case.id for case in all_cases]
    if unknown := sorted(set(case_ids) - set(all_ids)):
        raise Failure(f"{golden} has no case {unknown[0]!r}.", f"its ids are {list_first(all_ids, 8)}")
    chosen = [case for case in all_cases if case.id in case_ids or not case_ids]
    cases, drafts = {case.id: case for case in chosen if not case.draft}, [case.id for case in chosen if case.draft]
    if not cases and drafts:
        error = f"{golden} has no case to score, only {count(len(drafts), 'draft')}."
        raise Failure(error, 'label each, and take out its `"draft": true`')
    if not cases:
        raise Failure(f"{golden} has no case to score.", "add some with `review-loop golden collect`")
    repository = Repository.around(Path.cwd())
    if policy_ref and not repository:
        raise Failure("--policy-ref names a branch, and this is not a git repository.", "run this in your clone")
    refs = Refs(repository) if repository else None
    protected = protected_if_any(refs, policy_ref) if refs else None
    policy = load_policy(repository, protected) if repository and protected else None
    if policy and CONFIG_FILE in policy.broken:
        raise policy.blame(policy.broken[CONFIG_FILE])
    inputs = [review_input(case, refs, diffs) for case in cases.values()]
    return ScoringContext(golden, all_cases, cases, inputs, drafts=drafts, repository=repository, policy=policy)
