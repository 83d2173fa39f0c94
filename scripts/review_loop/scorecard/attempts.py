"""Runs the reviewer on each case several times, saving each review as it ends so that a scoring can be resumed."""

import hashlib
import json
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from shutil import rmtree
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from review_loop.core.git.state import write_atomically
from review_loop.core.masking import mask
from review_loop.core.output.terminal import print_note
from review_loop.scorecard.comments.parse import UnusableReview, parse_comments
from review_loop.scorecard.reviewers.interface import ReviewerIdentity, ReviewInput, ScoredReviewer

NonNegative = Annotated[float, Meta(ge=0)]


class Attempt(Struct, frozen=True):
    """One review of one case. The field names are stored, in scorecards and in the journal."""

    case: str
    key: str  # The `ReviewInput.key` of the change that was reviewed.
    run: Annotated[int, Meta(ge=1, le=999)]
    text: str = ""
    cost: NonNegative | None = None
    seconds: NonNegative | None = None
    failure: str | None = None

    @property
    def slot(self) -> tuple[str, str, int]:  # Unique within a scoring.
        return self.case, self.key, self.run


class AttemptJournal:
    """Saves an unfinished scoring's completed reviews, one per file, so that it can be resumed."""

    def __init__(self, folder: Path, golden: Path, identity: ReviewerIdentity) -> None:
        # Keep this text exactly as it is: existing journals are named by its digest.
        reviewer = f"Identity(kind={identity.kind!a}, name={identity.name!a}, version={identity.version!a})"
        self._folder = folder / "unfinished" / _digest(f"({golden.resolve()!a}, {reviewer})")

    def attempts(self) -> list[Attempt]:
        return [msgspec.convert(json.loads(file.read_bytes()), Attempt) for file in self._folder.glob("*.json")]

    def save(self, attempt: Attempt) -> None:
        write_atomically(self._file(attempt), json.dumps(msgspec.to_builtins(attempt)))

    def clear(self, case_ids: Collection[str]) -> None:
        """Forget the reviews of these cases, or of all if none is given."""
        if not case_ids:
            rmtree(self._folder, ignore_errors=True)
        for attempt in self.attempts():
            if attempt.case in case_ids:
                self._file(attempt).unlink()

    def _file(self, attempt: Attempt) -> Path:
        return self._folder / f"{_digest(ascii(attempt.slot))}.json"


def last_scorecard_file(folder: Path, golden: Path) -> Path:
    return folder / f"last-{_digest(ascii((golden.resolve(),)))}.json"


def validated(attempt: Attempt) -> Attempt:
    """Mask the attempt's text, and mark it as failed if the text cannot be split into comments."""
    attempt = replace(attempt, text=mask(attempt.text))
    try:
        parse_comments(attempt.text)
    except UnusableReview as error:
        return replace(attempt, failure=attempt.failure or str(error))
    return attempt


def run_reviews(
    inputs: Sequence[ReviewInput],
    reviewer: ScoredReviewer,
    earlier: Sequence[Attempt],
    journal: AttemptJournal,
    runs: int,
    jobs: int,
) -> list[Attempt]:
    """Return `runs` attempts for each input, reusing those of `earlier` that did not fail."""
    wanted = {Attempt(case.id, case.key, run).slot: (case, run) for run in range(1, runs + 1) for case in inputs}
    done = {attempt.slot: attempt for attempt in earlier if attempt.slot in wanted and not attempt.failure}
    if done:
        print_note(f"{len(done):,} of {len(wanted):,} reviews were made earlier, and are kept. --fresh starts again.")
    for attempt in _review_all(reviewer, [task for slot, task in wanted.items() if slot not in done], jobs):
        done[attempt.slot] = attempt
        if not attempt.failure:
            journal.save(attempt)
        outcome = f"failed: {attempt.failure}" if attempt.failure else "reviewed"
        print_note(f"[{len(done)}/{len(wanted)}] {attempt.case}, run {attempt.run}: {outcome}")
    return [done[slot] for slot in wanted]


def _review_all(reviewer: ScoredReviewer, tasks: Sequence[tuple[ReviewInput, int]], jobs: int) -> Iterator[Attempt]:
    if jobs == 1:  # On the main thread, where Ctrl-C reaches the reviewer.
        yield from (_review(reviewer, *task) for task in tasks)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from (done.result() for done in as_completed([pool.submit(_review, reviewer, *task) for task in tasks]))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _review(reviewer: ScoredReviewer, case: ReviewInput, run: int) -> Attempt:
    started = time.monotonic()
    try:
        output = reviewer.review(case, run)
        attempt = validated(Attempt(case.id, case.key, run, text=output.text, cost=output.cost))
    except UnusableReview as error:
        attempt = Attempt(case.id, case.key, run, failure=mask(str(error)))
    return replace(attempt, seconds=round(time.monotonic() - started, 3))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
