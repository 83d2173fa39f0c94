"""The two values that every review starts from: the change, and the policy that it is judged by."""

from typing import NamedTuple

from review_loop.change.compare import compare, paths_to_compare
from review_loop.change.model import Change, FileChange
from review_loop.change.pull_request import default_branch, fetch_pull_request, pull_request_remote
from review_loop.change.selection import snapshots_of
from review_loop.errors import Failure
from review_loop.git.refs import Named, Refs
from review_loop.git.repository import Repository
from review_loop.git.snapshot import WORKTREE, Commit, Snapshot
from review_loop.policy.branch import REMOTES, chosen_branch, find_protected, protected_if_any
from review_loop.policy.load import Policy, load_policy
from review_loop.routing.signals.roles import is_made_by_tool
from review_loop.routing.workload import (
    is_data,
    is_known_generated,
    is_named_as_by_product,
    is_rule,
    refuse_before_reading,
    refuse_if_too_large,
)


class Selection(NamedTuple):
    base: str | None = None
    head: str | None = None
    pull_request: str | None = None
    policy_ref: str | None = None


def load_subject(repository: Repository, selection: Selection, *, for_review: bool = False) -> tuple[Change, Policy]:
    refs, head = Refs(repository), None
    if selection.pull_request is not None:
        refs, head, selection = _fetch(refs, selection, selection.pull_request)
    protected = find_protected(refs, selection.policy_ref)
    base = protected.ref if selection.base is None else refs.resolve(selection.base, "--base")
    if selection.head is not None and selection.head != WORKTREE:
        head = refs.resolve(selection.head, "--head")
    policy = load_policy(repository, protected)
    before, after = snapshots_of(refs, base, head, protected.ref.commit, lambda path: is_rule(path, policy))
    files = read_files(before, after, policy, for_review=for_review)
    return Change(files, before, after, base.name, head.name if head else WORKTREE), policy


def read_files(base: Commit, head: Snapshot, policy: Policy, *, for_review: bool = False) -> tuple[FileChange, ...]:
    """`for_review` refuses a change that is too large for one, as soon as that is known."""

    def is_minor(path: str) -> bool:
        # Finding a header means reading the protected branch's file, which a route does not wait for.
        is_generated = is_known_generated(path, policy) if for_review else policy.attributes.is_generated(path)
        is_gone_data = for_review and is_data(path) and path not in head.entries
        return is_generated or is_gone_data or is_made_by_tool(path) or is_named_as_by_product(path)

    paths = paths_to_compare(base, head)
    if for_review:
        refuse_before_reading(base, head, paths, policy)
    files = compare(base, head, sorted(paths, key=is_minor))
    if for_review:
        refuse_if_too_large(files, policy)
    return files


def _fetch(refs: Refs, selection: Selection, typed: str) -> tuple[Refs, Named, Selection]:
    if selection.head is not None:
        raise Failure("--pr and --head both name what to review.", "give one of them")
    chosen = chosen_branch(refs, selection.policy_ref)
    remote, number = pull_request_remote(refs, typed, (chosen[0].partition("/")[0], *REMOTES) if chosen else REMOTES)
    # Where the pull request lives, which may be a fork, has no say in the rules (R1).
    home = next((name for name in REMOTES if name in refs.remotes), remote)
    # A recorded default can be old, or missing from a single-branch clone, so the remote is asked while we are there.
    default = None if chosen else default_branch(refs, home)
    protected = chosen[0] if chosen else f"{home}/{default}" if default else _recorded(refs, home)
    local = fetch_pull_request(refs, remote, number, (protected, selection.base or ""))
    refs = Refs(refs.repository)
    head = Named(f"pull request {number}", refs.resolve(local, "--pr").commit)
    return refs, head, selection._replace(policy_ref=protected) if default else selection


def _recorded(refs: Refs, remote: str) -> str:
    protected = protected_if_any(refs, None)
    return protected.ref.name if protected else f"{remote}/main"
