"""What one source gives, and the rules that every collected case keeps."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.change.compare import changed_paths, compare
from review_loop.core.git.log import is_ancestor, log
from review_loop.core.git.refs import Refs
from review_loop.core.git.snapshot import Commit
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.masking import mask, mask_diff
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.scorecard.golden.cases import GoldenCase, Label
from review_loop.scorecard.golden.unified_diff import unified_diff

LARGEST_DIFF = 200_000  # Bytes.
MOST_FILES = 100
LONGEST_LABEL = 600  # Characters.
_TOO_LARGE = f"the change is over the limit of {MOST_FILES} files or {LARGEST_DIFF // 1000} kB"


class UnsuitableCase(Exception):
    """No case can be made of it. The message says why, and is the same for all that share the reason."""


class CollectedCase(NamedTuple):
    case: GoldenCase  # Without its labels.
    labels: Mapping[str, Label]  # Each by a key that is the same whenever it is collected.


@dataclass
class CaseCollector:
    refs: Refs
    policy: Policy
    known: Collection[str]  # The ids of the cases in the set, and of those that were deleted from it.
    limit: int
    since: date | None
    found: dict[str, CollectedCase] = field(default_factory=dict)
    skipped: dict[str, list[str]] = field(default_factory=dict)  # What, by why.
    warnings: list[str] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return sum(each not in self.known for each in self.found) >= self.limit

    def add(self, case: GoldenCase, labels: Mapping[str, Label]) -> None:
        earlier = self.found[case.id].labels if case.id in self.found else {}
        tidy = {key: x._replace(text=shorten(mask(x.text), LONGEST_LABEL)) for key, x in labels.items()}
        self.found[case.id] = CollectedCase(case, {**earlier, **tidy})

    def skip(self, what: str, why: UnsuitableCase) -> None:
        self.skipped.setdefault(str(why), []).append(what)

    def commit(self, name: str | None) -> Commit:
        if not (found := name and self.refs.repository.info(f"{name}^{{commit}}")):
            raise UnsuitableCase("this clone lacks the commit")
        return Commit(self.refs.repository, found.oid)

    def change(self, base: Commit, head: Commit) -> Change:
        if len(changed_paths(base, head)) > MOST_FILES:
            raise UnsuitableCase(_TOO_LARGE)
        return Change(compare(base, head), base, head, base.commit, head.commit)

    def case(self, name: str, change: Change, *, is_committed: bool = True) -> GoldenCase:
        """Its title is the subject of its first commit, which was written before anyone knew the answer."""
        if LESSONS_FILE in change.all_names:  # A new lesson may be the answer, so the case is the diff without it.
            change = replace(change, files=tuple(file for file in change.files if LESSONS_FILE not in file.names))
            is_committed = False
        repository, base, head = self.refs.repository, change.base.commit, str(change.head.commit)
        if not (diff := unified_diff(change)):
            raise UnsuitableCase("the change has no text")
        if len(diff.encode(errors="replace")) > LARGEST_DIFF:
            raise UnsuitableCase(_TOO_LARGE)
        is_lasting = is_committed and is_ancestor(repository, head, self.policy.ref.commit)
        if not is_lasting and mask_diff(diff) != diff:
            raise UnsuitableCase("the diff would put a credential in the set")
        commits = log(repository, "--no-merges", "--topo-order", f"{base}..{head}")
        title = shorten(mask(commits[-1].subject), 200) if commits else ""
        return GoldenCase(name, title, None, base, head if is_committed else None, None if is_lasting else diff)
