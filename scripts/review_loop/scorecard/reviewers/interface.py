"""What a reviewer is given for a case, and what it returns. It is never given a label."""

import hashlib
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.text import decode
from review_loop.scorecard.golden.cases import GoldenCase, read_limited

MAX_REVIEW_BYTES = 1_000_000
_MAX_DIFF_BYTES = 5_000_000
_DIFF_ARGUMENTS = ("diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv")


class ReviewerIdentity(Struct, frozen=True):
    kind: Literal["panel", "prompt", "command", "saved"]
    name: str
    version: str = ""  # A digest of its prompts.


class ReviewInput(NamedTuple):
    id: str
    title: str
    url: str | None
    key: str  # The same for the same change, in any clone.
    diff: str = ""
    base: str | None = None  # `base` and `head` are set only if this clone has them.
    head: str | None = None
    why_no_diff: str = ""


class ReviewOutput(NamedTuple):
    text: str
    cost: float | None


class ScoredReviewer(Protocol):
    identity: ReviewerIdentity

    def review(self, case: ReviewInput, run: int) -> ReviewOutput:
        """Raises UnusableReview if there is no review to score."""


def review_input(case: GoldenCase, refs: Refs | None, diffs_folder: Path | None) -> ReviewInput:
    """Take the diff from the case's commits if this clone has them, or else from the case, or else from the folder."""
    change = (case.base, case.head) if case.head else case.diff or case.url
    result = ReviewInput(case.id, case.title, case.url, key=hashlib.sha256(ascii(change).encode()).hexdigest()[:16])
    base, head = (refs.find(name) if refs and name else None for name in (case.base, case.head))
    merge_base = refs.merge_base(base, head) if refs and base and head else None
    file = diffs_folder / f"{case.id}.diff" if diffs_folder and Path(case.id).name == case.id else None
    if refs and merge_base and head and merge_base != head:
        diff = refs.repository.attempt(*_DIFF_ARGUMENTS, merge_base, head)
        result = result._replace(diff=diff.stdout.decode(errors="replace"), base=merge_base, head=head)
    elif case.diff:
        result = result._replace(diff=case.diff, base=base)
    elif file and file.exists():
        result = result._replace(diff=decode(read_limited(file, _MAX_DIFF_BYTES), str(file), "replace"), base=base)
    if len(result.diff.encode()) > _MAX_DIFF_BYTES:
        error = f'the diff of the case "{case.id}" is over the limit of {_MAX_DIFF_BYTES:,} bytes.'
        raise Failure(error, "take the case out, or give it a smaller change")
    return result if result.diff.strip() else result._replace(why_no_diff=_why_no_diff(case, bool(base and head)))


def _why_no_diff(case: GoldenCase, has_commits: bool) -> str:
    if has_commits:
        return "its `head` adds nothing to its `base`, or they share no history here"
    if case.head:
        return "its commits are not here; run this in a clone that has them, with its whole history"
    return f"it has no diff; save one as {case.id}.diff in a folder, and give that with --diffs"
