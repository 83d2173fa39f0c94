"""Having each case reviewed, several times. A review is saved as it ends, so an interruption loses little."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from shutil import rmtree
from typing import NamedTuple

from review_loop.core.git.state import write_atomically
from review_loop.core.masking import mask
from review_loop.core.records import from_json, to_json
from review_loop.scorecard.comments.parse import UnusableReview, parse_comments
from review_loop.scorecard.reviewers import ReviewerIdentity, ScoredReviewer
from review_loop.scorecard.reviewers.inputs import ReviewInput


class Attempt(NamedTuple):
    """One review of one case."""

    case: str
    key: str  # The subject's.
    run: int
    text: str = ""
    cost: float | None = None
    seconds: float | None = None
    failure: str | None = None


class AttemptJournal:
    """The reviews of a scoring that has not ended."""

    def __init__(self, folder: Path, golden: Path, identity: ReviewerIdentity) -> None:
        self._folder = folder / "unfinished" / _digest(golden.resolve(), identity)

    def attempts(self) -> list[Attempt]:
        return [from_json(Attempt, json.loads(file.read_bytes())) for file in self._folder.glob("*.json")]

    def keep(self, attempt: Attempt) -> None:
        write_atomically(self._file(attempt), json.dumps(to_json(attempt)))

    def clear(self, cases: Collection[str] = ()) -> None:
        """Of those cases alone, if any is named."""
        if not cases:
            rmtree(self._folder, ignore_errors=True)
        for each in (each for each in self.attempts() if each.case in cases):
            self._file(each).unlink()

    def _file(self, attempt: Attempt) -> Path:
        return self._folder / f"{_digest(*attempt[:3])}.json"


def validated(attempt: Attempt) -> Attempt:
    """One whose text cannot be split into comments has failed."""
    attempt = attempt._replace(text=mask(attempt.text))
    try:
        parse_comments(attempt.text)
    except UnusableReview as fault:
        return attempt._replace(failure=attempt.failure or str(fault))
    return attempt


def last_scorecard(folder: Path, golden: Path) -> Path:
    return folder / f"last-{_digest(golden.resolve())}.json"


def run_reviews(
    subjects: Sequence[ReviewInput],
    reviewer: ScoredReviewer,
    runs: int,
    done: Sequence[Attempt],
    journal: AttemptJournal,
    jobs: int,
    tell: Callable[[str], None],
) -> list[Attempt]:
    """Those of `done` that did not fail are not made again."""
    wanted = {(x.id, x.key, run): x for run in range(1, runs + 1) for x in subjects}
    have = {each[:3]: each for each in done if each[:3] in wanted and not each.failure}
    if have:
        tell(f"{len(have):,} of {len(wanted):,} reviews were made earlier, and are kept. --fresh would start again.")
    owed = [(subject, key[2]) for key, subject in wanted.items() if key not in have]
    for attempt in _made(reviewer, owed, jobs):
        have[attempt[:3]] = attempt
        if not attempt.failure:
            journal.keep(attempt)
        ending = f"failed: {attempt.failure}" if attempt.failure else "reviewed"
        tell(f"[{len(have)}/{len(wanted)}] {attempt.case}, run {attempt.run}: {ending}")
    return [have[key] for key in wanted]


def _made(reviewer: ScoredReviewer, owed: Sequence[tuple[ReviewInput, int]], jobs: int) -> Iterator[Attempt]:
    if jobs == 1:
        yield from (_attempt(reviewer, *each) for each in owed)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from (each.result() for each in as_completed([pool.submit(_attempt, reviewer, *x) for x in owed]))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _attempt(reviewer: ScoredReviewer, subject: ReviewInput, run: int) -> Attempt:
    began, attempt = time.monotonic(), Attempt(subject.id, subject.key, run)
    try:
        text, cost = reviewer.review(subject, run)
        attempt = validated(attempt._replace(text=text, cost=cost))
    except UnusableReview as fault:
        attempt = attempt._replace(failure=mask(str(fault)))
    return attempt._replace(seconds=round(time.monotonic() - began, 3))


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
