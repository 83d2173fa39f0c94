"""Is the change at an earlier commit the change as it is now?

It is, if replaying it on today's merge base gives today's head, byte for byte. So an approval survives a rebase or
a merge of the base branch, and no other push. A patch id would not do: it overlooks white space and where a hunk is.
"""

import re
from collections.abc import Sequence

from review_loop.core.change.change import Change, FileChange, FileForm
from review_loop.core.change.compare import compare
from review_loop.core.change.diff import find_hunks
from review_loop.core.change.limits import LARGEST_COMPARED
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.refs import Refs
from review_loop.core.git.snapshot import Commit, Snapshot

_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")


def why_outdated(refs: Refs, change: Change, reviewed: str) -> str:
    """Say why a review of the commit `reviewed` is not a review of `change`. Empty if it is."""
    name = reviewed.strip().lower()
    if not _COMMIT_ID.fullmatch(name):
        return "approved without naming a commit by its id"
    found = refs.repository.info(f"{name}^{{commit}}")
    if found is None or not found.oid.startswith(name):  # A branch may be named like a commit.
        return f"approved {name[:7]}, which is not in this clone"
    return "" if is_same_change(refs, change, found.oid) else f"approved {name[:7]}, and the change has changed since"


def is_same_change(refs: Refs, change: Change, commit: str, fork: str | None = None) -> bool:
    """`fork` is the merge base that `commit` had then, if that is known."""
    if isinstance(change.head, Commit) and commit == change.head.commit and fork in (None, change.base.commit):
        return True
    fork = fork or refs.merge_base(change.base.commit, commit)
    if fork is None:
        return False
    base, head = Commit(refs.repository, fork), Commit(refs.repository, commit)
    try:
        earlier = compare(base, head)
    except Unfinished:
        raise
    except Failure:  # It is past the limit, and the current change is not.
        return False
    if [(file.base_path, file.path) for file in earlier] != [(file.base_path, file.path) for file in change.files]:
        return False
    trees = (base, head, change.base, change.head)
    return all(_is_same_edit(before, after, trees) for before, after in zip(earlier, change.files, strict=True))


def _is_same_edit(before: FileChange, after: FileChange, trees: Sequence[Snapshot]) -> bool:
    if after.new_mode != (after.old_mode if before.new_mode == before.old_mode else before.new_mode):
        return False
    paths = [before.base_path or "", before.path] * 2
    entries = [tree.entries.get(path) for tree, path in zip(trees, paths, strict=True)]
    old_base, old_head, new_base, new_head = (entry.oid if entry else "" for entry in entries)
    if (old_base, old_head) == (new_base, new_head) or (old_base, new_base) == (old_head, new_head):
        return True
    if {before.form, after.form} != {FileForm.TEXT} or None in (before.new_mode, after.new_mode):
        return False
    # Latin-1 keeps every byte, and so line ends and marks that decoding would drop.
    base, edited, moved, result = (
        (tree.read(path, LARGEST_COMPARED) or b"").decode("latin-1").split("\n")
        for tree, path in zip(trees, paths, strict=True)
    )
    return result in (_three_way_merge(base, edited, moved), _three_way_merge(base, moved, edited))


def _three_way_merge(base: list[str], first: list[str], second: list[str]) -> list[str] | None:
    """Apply both sets of edits, or return None if they overlap. Where both insert at one place, `first` goes first."""
    edits = [
        (hunk.old.start - 1, hunk.old.stop - 1, side[hunk.new.start - 1 : hunk.new.stop - 1])
        for side in (first, second)
        for hunk in find_hunks(base, side)
    ]
    lines, done = [], 0
    for start, stop, new in sorted(edits, key=lambda edit: edit[:2]):
        if start < done:
            return None
        lines += [*base[done:start], *new]
        done = stop
    return lines + base[done:]
