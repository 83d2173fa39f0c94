"""A seat that the host's own sub-agent fills, one command at a time.

A host may cut a command's output. So each page ends with a receipt, and counts as read once that comes back (R10).
"""

import json
import os
import secrets
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.findings.store import released_findings
from review_loop.core.git.repository import Repository
from review_loop.core.git.state import make_folder, make_state_folder
from review_loop.core.ledger.database import Ledger, load_text, store_text, update
from review_loop.core.models.interface import Reply, StopReason
from review_loop.core.records import from_json, to_json
from review_loop.core.text import count
from review_loop.panel import store
from review_loop.panel.answers import MalformedAnswer, read_findings, read_outcome
from review_loop.panel.inputs import messages
from review_loop.panel.inputs.chunks import PAGE, batches, packed, size
from review_loop.panel.inputs.tools import ReviewTools, ToolResult
from review_loop.panel.review import ChunkRead
from review_loop.panel.reviewer import portions

_TOOLS = """\
You work through commands, run from {root}. Each one's output ends by saying what to run next, and `panel next` stands
in for `next_patches`. Run them as they are, with nothing that filters or cuts their output. If a page arrives cut, put
`--after again` in place of its receipt, and allow more output. Use only these commands to look at the code, since what
is on disk may not be what is under review. Run none of that code, and edit nothing.

    {panel} read {seat} PATH[:FIRST-LAST] [--before]
    {panel} search {seat} TEXT [--path FOLDER]
    {panel} tests {seat} PATH
    {panel} description {seat}"""


class SubAgentStep(NamedTuple):
    text: str
    next_step: str
    receipt: str | None = None  # None once there is nothing more for this sub-agent.


class _Page(NamedTuple):
    text: str  # Its key.
    pieces: tuple[int, ...]


class _Position(NamedTuple):
    """Where a sub-agent stands in its conversation."""

    pages: tuple[_Page, ...]
    raw: int | None  # What a validator is checking.
    at: int = 0  # The pages before this one have been read.
    receipt: str = ""


class SubAgent:
    """Within one transaction."""

    def __init__(self, repository: Repository, ledger: Ledger, typed: str, program: str) -> None:
        run, _, name = typed.strip().partition("/")
        if not (run.isdecimal() and len(run) < 10 and name):
            raise Failure(f"{typed!r} is not a seat.", "give it as `review-loop review` printed it, like 3/security")
        self._repository, self._ledger, self._panel, self._run = repository, ledger, f"{program} panel", int(run)
        store.check_own(ledger, self._run)
        review = store.released_review(ledger, released_findings(ledger), self._run)
        seat = next((each for each in review.seats if each.name == name and each.is_hosted), None)
        if seat is None:
            raise Failure(
                f"run {run} has no seat {name!r} for a sub-agent.", f"see `review-loop review --resume {run}`"
            )
        self._review, self._seat, self.name = review, seat, f"{run}/{name}"
        stored = ledger.execute("SELECT relay FROM seats WHERE number = ?", (seat.number,)).fetchone()[0]
        self._place = from_json(_Position, json.loads(stored)) if stored else None

    @property
    def answer_file(self) -> Path:
        make_folder(folder := make_state_folder(self._repository) / "answers")  # `git clean` may have taken it.
        return folder / f"{self._run}-{self._seat.name}.json"

    def next(self, receipt: str | None) -> SubAgentStep:
        """With no receipt it starts over, since the caller may be a new sub-agent."""
        if not self._review.has_work(self._seat):
            return self._end("This seat has nothing left to do.")
        if receipt is None or self._place is None:
            self.answer_file.unlink(missing_ok=True)
            return self._offer(self._begin(is_first=True))
        place, is_right = self._confirm(self._place, receipt)
        return self._offer(place, "" if is_right else "That was not the last receipt, so here is that page again.")

    def look_up(self, tool: str, arguments: dict[str, object]) -> ToolResult:
        self._desk.learn_secrets()
        returned = self._desk.look_up(tool, arguments)
        store.record_return(self._ledger, self._seat, tool, arguments, returned.text, returned.shown)
        return returned

    def submit(self, text: str, receipt: str | None) -> SubAgentStep:
        """Raises Malformed, after recording the attempt."""
        if self._place is None:
            raise Failure("this seat has not been handed anything to answer.", f"run `{self._panel} next {self.name}`")
        place, _ = self._confirm(self._place, receipt)
        self._desk.learn_secrets()  # A sub-agent can see the real files, and may repeat a secret from them.
        try:
            step = self._take_findings(text, place) if self._seat.is_reviewer else self._take_outcome(text, place)
        except MalformedAnswer:
            store.record_turn(self._ledger, self._seat, Reply(text, (), None, "submitted", StopReason.MALFORMED))
            raise
        store.record_turn(self._ledger, self._seat, Reply(text, (), None, "submitted"))
        return step

    def _take_findings(self, text: str, place: _Position) -> SubAgentStep:
        answer = read_findings(text)
        store.record_findings(self._ledger, self._seat, answer.findings, answer.damaged)
        if answer.fault:
            raise MalformedAnswer(answer.fault)
        held = [piece for page in place.pages[: place.at] for piece in page.pieces]
        store.record_reads(self._ledger, (ChunkRead(self._seat.number, piece, True) for piece in held))
        said = f"Recorded {count(len(answer.findings), 'finding')}."
        if place.at < len(place.pages):
            return self._offer(
                place, f"{said} This page is not confirmed as read. Your next answer needs only new ones."
            )
        if {piece.number for piece in self._review.owed_by(self._seat)} - set(held):
            return self._end(f"{said} A fresh sub-agent will read the rest.")
        store.record_stop(self._ledger, self._seat, StopReason.DONE)
        return self._end(said)

    def _take_outcome(self, text: str, place: _Position) -> SubAgentStep:
        outcome, reason = read_outcome(text)
        if place.at < len(place.pages):
            return self._offer(place, "Nothing was recorded, since this page is not confirmed as read. Answer again.")
        assert place.raw
        update(self._ledger, "raws", place.raw, outcome=outcome, reason=reason)
        self._review = store.load(self._ledger, self._run)
        if self._review.has_work(self._seat):
            return self._offer(self._begin(is_first=False), "Recorded. Here is the next finding.")
        store.record_stop(self._ledger, self._seat, StopReason.DONE)
        return self._end("Recorded. That was the last finding.")

    def _begin(self, is_first: bool) -> _Position:
        review, seat = self._review, self._seat
        tools = _TOOLS.format(root=self._repository.root, panel=self._panel, seat=self.name)
        opening = _blocks(seat.prompt.system, tools) if is_first else []
        if not seat.is_reviewer:
            raw = review.checks_of(seat)[0]
            return self._paged([*opening, *_blocks(messages.case(review, raw, self._desk))], raw.number)
        sitting = batches(review.owed_by(seat), portions(seat)[0])[0]
        patches = [(piece.text, [piece.number]) for piece in sitting]
        before = _blocks(messages.brief(review, sitting), "# Patches")
        after = _blocks("\nThat was the last patch.", *messages.for_role(review, seat, sitting, self._desk))
        return self._paged([*opening, *before, *patches, *after], None)

    def _paged(self, blocks: Sequence[tuple[str, list[int]]], raw: int | None) -> _Position:
        closing, page = self._seat.prompt.closing, _page()
        ending = [(closing, [])] if size(closing) < page else _blocks(closing)
        groups = packed([*blocks, *ending], page, lambda block: block[0])
        texts = (store_text(self._ledger, "\n".join(text for text, _ in group)) for group in groups)
        pieces = (tuple(number for _, numbers in group for number in numbers) for group in groups)
        return _Position(tuple(map(_Page, texts, pieces)), raw)

    def _confirm(self, place: _Position, receipt: str | None) -> tuple[_Position, bool]:
        if place.at == len(place.pages) or (receipt or "").strip() != place.receipt:
            return place, place.at == len(place.pages)
        store.record_reads(self._ledger, (ChunkRead(self._seat.number, x, False) for x in place.pages[place.at].pieces))
        return self._keep(place._replace(at=place.at + 1)), True

    def _offer(self, place: _Position, note: str = "") -> SubAgentStep:
        place = self._keep(place._replace(receipt=secrets.token_hex(3)))
        after, number = f"{self.name} --after {place.receipt}", min(place.at + 1, len(place.pages))
        text = (
            load_text(self._ledger, place.pages[place.at].text) if place.at < len(place.pages) else "You have it all."
        )
        store.record_return(self._ledger, self._seat, "next", {"page": number, "of": len(place.pages)}, text)
        if number < len(place.pages):
            step = f"that was page {number} of {len(place.pages)}. Run `{self._panel} next {after}`."
        else:
            file = shlex.quote(str(self.answer_file))
            step = f"look up what you need, write your JSON object to {file}, and run `{self._panel} submit {after}`."
        return SubAgentStep(f"{note}\n\n{text}".lstrip(), step, place.receipt)

    def _keep(self, place: _Position) -> _Position:
        update(self._ledger, "seats", self._seat.number, relay=json.dumps(to_json(place)))
        return place

    def _end(self, text: str) -> SubAgentStep:
        update(self._ledger, "seats", self._seat.number, relay=None)
        return SubAgentStep(text, "you have finished this seat. Your answer is in the ledger, so do not repeat it.")

    @cached_property
    def _desk(self) -> ReviewTools:
        return ReviewTools(self._repository, self._review, store.changed_files(self._ledger, self._run))


def _page() -> int:
    """Claude Code cuts a command's output at 30,000 characters. Other hosts are not known to allow as much."""
    return 2 * PAGE if os.environ.get("CLAUDECODE") and not os.environ.get("CODEX_THREAD_ID") else PAGE


def _blocks(*texts: str) -> list[tuple[str, list[int]]]:
    """Prose may break at any line, and a very long line anywhere."""
    lines = (line for text in texts for line in (*text.split("\n"), ""))
    return [(line[at : at + 2000], []) for line in lines for at in range(0, len(line) or 1, 2000)]
