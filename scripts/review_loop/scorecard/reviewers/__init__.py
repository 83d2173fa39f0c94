"""The reviewers that can be scored."""

from typing import NamedTuple, Protocol

from review_loop.scorecard.reviewers.inputs import ReviewInput

LARGEST_REVIEW = 1_000_000  # Bytes.


class ReviewerIdentity(NamedTuple):
    kind: str  # panel, prompt, command or saved.
    name: str
    version: str = ""  # Of its prompts.


class ReviewOutput(NamedTuple):
    text: str
    cost: float | None = None


class ScoredReviewer(Protocol):
    @property
    def identity(self) -> ReviewerIdentity: ...

    def review(self, subject: ReviewInput, run: int) -> ReviewOutput:
        """Raises Unusable if there is no review to score."""

    def close(self) -> None:
        """End whatever it started."""
