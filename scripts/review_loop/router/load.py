"""Loading the two values that every review starts from: the change, and the policy that it is judged by."""

from dataclasses import replace
from typing import NamedTuple

from review_loop.core.change.build import snapshots_of
from review_loop.core.change.change import Change, FileChange, FileForm, Omission
from review_loop.core.change.compare import compare, paths_to_compare
from review_loop.core.change.pull_request import default_branch, fetch_pull_request, pull_request_remote
from review_loop.core.errors import Failure
from review_loop.core.git.attributes import TrustedAttributes
from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WORKTREE, Commit, Snapshot
from review_loop.core.languages.roles import has_generated_name
from review_loop.core.policy.branch import REMOTES, chosen_branch, find_protected, protected_if_any
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.router import size_limit
from review_loop.router.size_limit import is_data, is_image_or_source_map, is_known_generated, is_rule_file


class ChangeSelection(NamedTuple):
    base: str | None = None
    head: str | None = None
    pull_request: str | None = None
    policy_ref: str | None = None


def load_change_and_policy(
    repository: Repository, selection: ChangeSelection, *, for_review: bool = False
) -> tuple[Change, Policy]:
    refs, head = Refs(repository), None
    if selection.pull_request is not None:
        refs, head, selection = _fetch_pull_request(refs, selection, selection.pull_request)
    protected = find_protected(refs, selection.policy_ref)
    base = protected.ref if selection.base is None else refs.resolve(selection.base, "--base")
    if selection.head is not None and selection.head != WORKTREE:
        head = refs.resolve(selection.head, "--head")
    policy = load_policy(repository, protected)
    before, after = snapshots_of(refs, base, head, protected.ref.commit, lambda path: is_rule_file(path, policy))
    files = read_files(before, after, policy, for_review=for_review)
    return Change(files, before, after, base.name, head.name if head else WORKTREE), policy


def read_files(base: Commit, head: Snapshot, policy: Policy, *, for_review: bool = False) -> tuple[FileChange, ...]:
    """Compare the files, the least important last. `for_review` refuses a change that is too large for one, early."""

    def is_minor(path: str) -> bool:
        # Looking for a "generated" header means reading the file, which is too slow for a route.
        is_generated = is_known_generated(path, policy) if for_review else policy.attributes.is_generated(path)
        is_deleted_data = for_review and is_data(path) and path not in head.entries
        return is_generated or is_deleted_data or has_generated_name(path) or is_image_or_source_map(path)

    paths = paths_to_compare(base, head)
    if for_review:
        size_limit.refuse_before_reading(base, head, paths, policy)
    files = compare(base, head, sorted(paths, key=is_minor))
    if for_review:
        size_limit.refuse_if_too_large(files, policy)
    return files


def _fetch_pull_request(
    refs: Refs, selection: ChangeSelection, number_or_url: str
) -> tuple[Refs, NamedCommit, ChangeSelection]:
    """Fetch the pull request. Return the updated refs, its head, and the selection with the protected branch."""
    if selection.head is not None:
        raise Failure("--pr and --head both name what to review.", "give one of them")
    chosen = chosen_branch(refs, selection.policy_ref)
    preferred = (chosen[0].partition("/")[0], *REMOTES) if chosen else REMOTES
    remote, number = pull_request_remote(refs, number_or_url, preferred)
    # Where the pull request lives, which may be a fork, has no say in the rules (R1).
    main_remote = next((name for name in REMOTES if name in refs.remotes), remote)
    if chosen:
        protected = chosen[0]
    elif default := default_branch(refs, main_remote):
        # A recorded default can be old, or missing from a single-branch clone, so the remote is asked first.
        protected = f"{main_remote}/{default}"
        selection = selection._replace(policy_ref=protected)
    else:
        recorded = protected_if_any(refs, None)
        protected = recorded.ref.name if recorded else f"{main_remote}/main"
    local = fetch_pull_request(refs, remote, number, (protected, selection.base or ""))
    refs = Refs(refs.repository)
    head = NamedCommit(f"pull request {number}", refs.resolve(local, "--pr").commit)
    return refs, head, selection


def without_undiffed_text(change: Change, policy: Policy) -> Change:
    """Hide from reviewers the text that `git diff` hides: that of files marked `-diff` or `binary`.

    Route the change first, since its signals look at these files too.
    """
    attributes = TrustedAttributes(policy.tree.repository, policy.tree.entries)

    def as_shown(file: FileChange) -> FileChange:
        names = {file.path, file.base_path or file.path}
        if file.form is not FileForm.TEXT or not any(map(attributes.hides_text, names)):
            return file
        bare = replace(file, form=FileForm.UNREAD, old_lines=(), new_lines=(), hunks=())
        return replace(bare, unread="marked -diff or binary in git's attributes", omission=Omission.UNDIFFED)

    return replace(change, files=tuple(map(as_shown, change.files)))
