"""What a reviewer is given for a case. No label is ever part of it."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.text import decode
from review_loop.scorecard.golden.cases import GoldenCase
from review_loop.scorecard.golden.formats import read_limited

LARGEST_DIFF = 5_000_000  # Bytes.


class ReviewInput(NamedTuple):
    id: str
    title: str
    url: str | None
    key: str  # Equal where the change is the same, in any clone.
    diff: str = ""
    base: str | None = None  # Each is set only if this clone has it.
    head: str | None = None
    lack: str = ""  # Why there is no diff.


def review_inputs(cases: Sequence[GoldenCase], refs: Refs | None, diffs: Path | None) -> Iterator[ReviewInput]:
    for case in cases:
        named = (case.base, case.head) if case.head else case.diff or case.url
        subject = ReviewInput(case.id, case.title, case.url, hashlib.sha256(ascii(named).encode()).hexdigest()[:16])
        base, head = (refs.find(name) if refs and name else None for name in (case.base, case.head))
        fork = refs.merge_base(base, head) if refs and base and head else None
        file = diffs / f"{case.id}.diff" if diffs and Path(case.id).name == case.id else None
        if refs and fork and head and fork != head:
            shown = refs.repository.attempt("diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv", fork, head)
            subject = subject._replace(diff=shown.stdout.decode(errors="replace"), base=fork, head=head)
        elif case.diff:
            subject = subject._replace(diff=case.diff, base=base)
        elif file and file.exists():
            subject = subject._replace(diff=decode(read_limited(file, LARGEST_DIFF), str(file), "replace"), base=base)
        if len(subject.diff.encode()) > LARGEST_DIFF:
            fault = f'the diff of the case "{case.id}" is over the limit of {LARGEST_DIFF:,} bytes.'
            raise Failure(fault, "take the case out, or give it a smaller change")
        yield subject if subject.diff.strip() else subject._replace(lack=_lack(case, bool(base and head)))


def _lack(case: GoldenCase, has_commits: bool) -> str:
    if has_commits:
        return "its `head` adds nothing to its `base`, or they share no history here"
    if case.head:
        return "its commits are not here; run this in a clone that has them, with its whole history"
    return f"it has no diff; save one as {case.id}.diff in a folder, and give that with --diffs"
