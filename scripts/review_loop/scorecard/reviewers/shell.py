"""Any command as the reviewer: it reads the diff, and prints the review. A case's text never reaches a shell."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress

from review_loop.core.masking import mask, mask_diff
from review_loop.core.text import shorten
from review_loop.scorecard.comments.parse import UnusableReview
from review_loop.scorecard.reviewers.interface import MAX_REVIEW_BYTES, ReviewerIdentity, ReviewInput, ReviewOutput


class ShellReviewer:
    def __init__(self, command: str, timeout: float) -> None:
        self.identity, self._command, self._timeout = ReviewerIdentity("command", mask(command)), command, timeout
        self._running: set[subprocess.Popen[bytes]] = set()

    def review(self, case: ReviewInput, run: int) -> ReviewOutput:
        if case.why_no_diff and (case.base or not case.url):  # Given a URL, it may fetch the change itself.
            raise UnusableReview(case.why_no_diff)
        told = {"CASE": case.id, "TITLE": mask(case.title), "URL": case.url, "BASE": case.base}
        told |= {"HEAD": case.head, "RUN": str(run)}
        variables = {f"REVIEW_LOOP_{name}": (value or "").replace("\0", "")[:4000] for name, value in told.items()}
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(mask_diff(case.diff).encode())
            given.seek(0)
            process = subprocess.Popen(
                self._command,
                shell=True,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | variables,
                start_new_session=True,
            )
            printed = self._printed(process)
            if process.returncode:
                errors.seek(max(0, errors.seek(0, os.SEEK_END) - 2000))
                last = (errors.read() or printed[-2000:]).decode(errors="replace").strip().splitlines()[-1:]
                raise UnusableReview(
                    ": ".join([f"the command exited {process.returncode}", *(shorten(x, 200) for x in last)])
                )
        text = printed.decode(errors="replace")
        return ReviewOutput(text, _stated_cost(text))

    def close(self) -> None:
        for process in list(self._running):
            _end(process)

    def _printed(self, process: "subprocess.Popen[bytes]") -> bytes:
        assert process.stdout
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
            _end(process)

        self._running.add(process)
        timer = threading.Timer(self._timeout, give_up)
        timer.daemon = True
        timer.start()
        try:
            printed: bytes = process.stdout.read(MAX_REVIEW_BYTES + 1)
            if len(printed) > MAX_REVIEW_BYTES:
                raise UnusableReview(f"the command printed over {MAX_REVIEW_BYTES:,} bytes")
            process.wait()
        finally:
            timer.cancel()
            _end(process)
            process.stdout.close()
            process.wait()
            self._running.discard(process)
        if is_late.is_set():
            raise UnusableReview(f"the command did not end in {self._timeout:g} seconds")
        return printed


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _stated_cost(text: str) -> float | None:
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        cost = json.loads(text)["usage"]["cost"]
        return float(cost) if 0 <= cost < 1e6 else None
    return None
