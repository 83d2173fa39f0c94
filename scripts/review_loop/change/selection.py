"""From `--base` and `--head` to a Change."""

from collections.abc import Callable

from review_loop.change.compare import compare
from review_loop.change.model import Change
from review_loop.errors import Failure
from review_loop.git.refs import Named, Refs
from review_loop.git.snapshot import WORKTREE, Commit, Snapshot, WorkTree


def build_change(refs: Refs, base: Named, head: Named | None, protected: str | None = None) -> Change:
    before, after = snapshots_of(refs, base, head, protected)
    return Change(compare(before, after), before, after, base.name, head.name if head else WORKTREE)


def snapshots_of(
    refs: Refs, base: Named, head: Named | None, protected: str | None, is_rule: Callable[[str], bool] = lambda _: False
) -> tuple[Commit, Snapshot]:
    """The merge base of `base` and `head`, and `head`. With no head, the working tree, under that protected commit."""
    repository = refs.repository
    tip = head.commit if head else refs.head
    if tip is None:
        raise Failure("the branch checked out has no commits yet.", "commit, or name a branch with --head")
    # In the middle of a merge, what is on disk already descends from both sides.
    merging = refs.find("MERGE_HEAD") if head is None and (repository.git_dir / "MERGE_HEAD").exists() else None
    fork = refs.merge_base(base.commit, tip, *filter(None, [merging]))
    if fork is None:
        apart = f"{base.name} and {head.name if head else 'this branch'} share no history"
        if repository.is_shallow:
            raise Failure(f"{apart}, because the clone is shallow.", "git fetch --unshallow")
        raise Failure(f"{apart}.", "pass --base with the branch or commit that this one was cut from")
    return Commit(repository, fork), Commit(repository, tip) if head else WorkTree(repository, tip, protected, is_rule)
