"""Building a Change: from `--base` and `--head`, or from one past commit."""

from collections.abc import Callable

from review_loop.core.change.change import Change
from review_loop.core.change.compare import compare
from review_loop.core.errors import Failure
from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WORKTREE, Commit, Snapshot, TreeEntry, WorkTree


def build_change(refs: Refs, base: NamedCommit, head: NamedCommit | None, protected: str | None = None) -> Change:
    before, after = snapshots_of(refs, base, head, protected)
    return Change(compare(before, after), before, after, base.name, head.name if head else WORKTREE)


def snapshots_of(
    refs: Refs,
    base: NamedCommit,
    head: NamedCommit | None,
    protected: str | None,
    is_rule: Callable[[str], bool] = lambda _: False,
) -> tuple[Commit, Snapshot]:
    """Return the merge base and the head. With no head, that is the working tree, filtered as `protected` says."""
    repository = refs.repository
    tip = head.commit if head else refs.head
    if tip is None:
        raise Failure("the branch checked out has no commits yet.", "commit, or name a branch with --head")
    # In the middle of a merge, what is on disk already descends from both sides.
    merging = refs.find("MERGE_HEAD") if head is None and (repository.git_dir / "MERGE_HEAD").exists() else None
    merge_base = refs.merge_base(base.commit, tip, *filter(None, [merging]))
    if merge_base is None:
        fault = f"{base.name} and {head.name if head else 'this branch'} share no history"
        if repository.is_shallow:
            raise Failure(f"{fault}, because the clone is shallow.", "git fetch --unshallow")
        raise Failure(f"{fault}.", "pass --base with the branch or commit that this one was cut from")
    after = Commit(repository, tip) if head else WorkTree(repository, tip, protected, is_rule)
    return Commit(repository, merge_base), after


def change_between(repository: Repository, parent: str, commit: str) -> Change:
    """Compare two commits without listing their whole trees. Only a copy of an unchanged file goes unnoticed.

    Like any reading of a change, it makes a partial clone fetch what it lacks.
    """
    options = "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"
    records = repository.records("diff-tree", *options, parent, commit, "--")
    old, new = {}, {}
    for fields, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old_oid, new_oid, status = fields[1:].split()
        if status != "A":
            old[path] = TreeEntry(old_mode, old_oid)
        if status != "D":
            new[path] = TreeEntry(new_mode, new_oid)
    before, after = Commit(repository, parent), Commit(repository, commit)
    before.entries, after.entries = old, new  # Only the changed files, in place of a full listing.
    return Change(compare(before, after), Commit(repository, parent), Commit(repository, commit), parent, commit)
