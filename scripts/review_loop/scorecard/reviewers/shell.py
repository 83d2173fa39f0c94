"""Any shell command as the reviewer. A case reaches it on stdin and in variables, and never as part of the command."""

import json
import os
from contextlib import suppress

from review_loop.core.masking import mask, mask_diff
from review_loop.core.models.program import OutputTooLarge, ProgramRunner, ProgramTimeout
from review_loop.core.text import shorten
from review_loop.scorecard.comments.parse import UnusableReview
from review_loop.scorecard.reviewers.interface import MAX_REVIEW_BYTES, ReviewerIdentity, ReviewInput, ReviewOutput


class ShellReviewer:
    def __init__(self, command: str, runner: ProgramRunner) -> None:
        self.identity, self._command, self._runner = ReviewerIdentity("command", mask(command)), command, runner

    def review(self, case: ReviewInput, run: int) -> ReviewOutput:
        if case.why_no_diff and (case.base or not case.url):  # Given a URL, the command may fetch the change itself.
            raise UnusableReview(case.why_no_diff)
        values = {"CASE": case.id, "TITLE": mask(case.title), "URL": case.url, "BASE": case.base, "HEAD": case.head}
        variables = {f"REVIEW_LOOP_{name}": (value or "").replace("\0", "")[:4000] for name, value in values.items()}
        environment, diff = {**os.environ, **variables, "REVIEW_LOOP_RUN": str(run)}, mask_diff(case.diff).encode()
        try:
            result = self._runner.run(self._command, diff, environment, max_output=MAX_REVIEW_BYTES)
        except ProgramTimeout:
            raise UnusableReview(f"the command did not end in {self._runner.timeout:g} seconds") from None
        except OutputTooLarge:
            raise UnusableReview(f"the command printed over {MAX_REVIEW_BYTES:,} bytes") from None
        if result.returncode:
            lines = (result.stderr or result.stdout)[-2000:].decode(errors="replace").strip().splitlines()
            last_line = f": {shorten(lines[-1], 200)}" if lines else ""
            raise UnusableReview(f"the command exited {result.returncode}{last_line}")
        text = result.stdout.decode(errors="replace")
        return ReviewOutput(text, _reported_cost(text))


def _reported_cost(text: str) -> float | None:
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        cost = json.loads(text)["usage"]["cost"]
        return float(cost) if 0 <= cost < 1e6 else None
    return None
