"""Phrases that several reports use for a change and its policy."""

from review_loop.core.change.change import Change
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.policy.policy import Policy

NO_CHANGES_NEXT_STEP = "try `--base HEAD~1` for the last commit, `--head BRANCH` for a branch, or `--pr NUMBER`."


def head_label(name: str) -> str:
    return "your working tree" if name == WORKTREE else name


def no_changes_text(change: Change) -> str:
    return f"Nothing was compared: {head_label(change.head_name)} has no changes against {change.base_name}."


def policy_source_text(policy: Policy) -> str:
    return f"Rules from {policy.ref.name} at {policy.ref.commit[:7]}."
