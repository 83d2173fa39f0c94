"""A member of the panel whose work one of the host's sub-agents does, one command at a time.

A host may truncate a command's output. So each page ends with a random code, its receipt, and counts as read only once
the sub-agent sends that code back (R10).
"""

import json
import os
import secrets
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated

from msgspec import Struct, convert, field, to_builtins
from msgspec.structs import replace

from review_loop.core.errors import Failure
from review_loop.core.findings.store import released_findings
from review_loop.core.git.repository import Repository
from review_loop.core.git.state import make_folder, make_state_folder
from review_loop.core.ledger.database import load_text, store_text, update
from review_loop.core.ledger.file import Ledger
from review_loop.core.models.answers import MalformedAnswer
from review_loop.core.models.interface import Reply, StopReason
from review_loop.core.output.document import Document, doc
from review_loop.core.text import count
from review_loop.panel import store
from review_loop.panel.answers import read_findings, read_outcome
from review_loop.panel.inputs.chunks import PAGE_BYTES, batches, byte_size, pack
from review_loop.panel.inputs.messages import change_message, role_extras, validator_message
from review_loop.panel.inputs.tools import ReviewTools, ToolResult
from review_loop.panel.review import ChunkRead

_HOW_TO_WORK = """\
You work through commands, run from {root}. Each one's output ends by saying what to run next, and `panel next` stands
in for `next_patches`. Run them as they are, with nothing that filters or cuts their output. If a page arrives cut, put
`--after again` in place of its receipt, and allow more output. Use only these commands to look at the code, since what
is on disk may not be what is under review. Run none of that code, and edit nothing.

    {panel} read {member} PATH[:FIRST-LAST] [--before]
    {panel} search {member} TEXT [--path FOLDER]
    {panel} tests {member} PATH
    {panel} lesson {member} ID|WORDS
    {panel} description {member}"""


class SubAgentStep(Document):
    """What `review-loop panel next|submit|read|search|tests|lesson|description` prints."""

    SCHEMA = "panel"
    text: str
    next: Annotated[str, doc("What to do next.")]
    receipt: Annotated[str | None, doc("For --after. Null unless this is a page.")] = None


class _Passage(Struct, frozen=True):
    text: str  # In a stored page, the text's key in the ledger.
    chunks: tuple[int, ...] = field(name="pieces", default=())


class _Position(Struct, frozen=True):
    """Where a sub-agent is in its conversation. It is stored in the `relay` column."""

    pages: tuple[_Passage, ...]
    raw: int | None  # The raw finding that a validator is checking.
    confirmed: int = field(name="at", default=0)  # How many pages have been read.
    receipt: str = ""

    @property
    def has_read_all(self) -> bool:
        return self.confirmed == len(self.pages)


class SubAgent:
    """A sub-agent's state for one command, within one transaction. `name` is like 3/security."""

    def __init__(self, repository: Repository, ledger: Ledger, name: str, program: str) -> None:
        run, _, member_name = name.strip().partition("/")
        if not (run.isdecimal() and len(run) < 10 and member_name):
            raise Failure(f"{name!r} is not a panel member.", "give it as `review` printed it, like 3/security")
        self._repository, self._ledger, self._panel, self._run = repository, ledger, f"{program} panel", int(run)
        store.require_not_imported(ledger, self._run)
        self._review = store.released_review(ledger, released_findings(ledger), self._run)
        member = next((x for x in self._review.members if x.name == member_name and x.is_hosted), None)
        if member is None:
            fault = f"run {run} has no member {member_name!r} for a sub-agent."
            raise Failure(fault, f"see `review-loop review --resume {run}`")
        self._member, self._name = member, f"{run}/{member_name}"
        stored = ledger.execute("SELECT relay FROM seats WHERE number = ?", (member.number,)).fetchone()[0]
        self._position = convert(json.loads(stored), _Position) if stored else None

    @property
    def answer_file(self) -> Path:
        make_folder(folder := make_state_folder(self._repository) / "answers")  # `git clean` may have removed it.
        return folder / f"{self._run}-{self._member.name}.json"

    def next_page(self, receipt: str | None) -> SubAgentStep:
        """Confirm the last page and show the next. With no receipt, start over: the caller may be a new sub-agent."""
        if not self._review.has_work(self._member):
            return self._finish("There is nothing left for you to do.")
        if receipt is None or self._position is None:
            self.answer_file.unlink(missing_ok=True)
            return self._show_page(self._new_pages(with_instructions=True))
        position = self._confirm(self._position, receipt)
        is_wrong = position is self._position and not position.has_read_all
        note = "That was not the last receipt, so here is that page again." if is_wrong else ""
        return self._show_page(position, note)

    def look_up(self, tool: str, arguments: dict[str, object]) -> ToolResult:
        self._tools.learn_secrets()
        result = self._tools.look_up(tool, arguments)
        store.record_return(self._ledger, self._member, tool, arguments, result)
        return result

    def submit(self, text: str, receipt: str | None) -> SubAgentStep | MalformedAnswer:
        """Record an answer. MalformedAnswer is returned, since raising it would roll back the record of the attempt."""
        if self._position is None:
            raise Failure("you have not been given anything to answer.", f"run `{self._panel} next {self._name}`")
        position = self._confirm(self._position, receipt)
        self._tools.learn_secrets()  # A sub-agent can see the real files, and may repeat a secret from them.
        try:
            step = (self._take_findings if self._member.is_reviewer else self._take_outcome)(text, position)
        except MalformedAnswer as error:
            store.record_turn(self._ledger, self._member, Reply(text, reason="submitted", stop=StopReason.MALFORMED))
            return error
        store.record_turn(self._ledger, self._member, Reply(text, reason="submitted"))
        return step

    def _take_findings(self, text: str, position: _Position) -> SubAgentStep:
        answer = read_findings(text)
        store.record_findings(self._ledger, self._member, answer.findings, answer.damaged)
        if answer.problem:
            raise MalformedAnswer(answer.problem)
        read = _chunks_in(position.pages[: position.confirmed])
        store.record_reads(self._ledger, (ChunkRead(self._member.number, chunk, is_answered=True) for chunk in read))
        recorded = f"Recorded {count(len(answer.findings), 'finding')}."
        if not position.has_read_all:
            note = f"{recorded} This page is not confirmed as read. Your next answer needs only new ones."
            return self._show_page(position, note)
        if {chunk.number for chunk in self._review.unanswered_chunks(self._member)} - set(read):
            return self._finish(f"{recorded} A fresh sub-agent will read the rest.")
        store.record_stop(self._ledger, self._member, StopReason.DONE)
        return self._finish(recorded)

    def _take_outcome(self, text: str, position: _Position) -> SubAgentStep:
        outcome, reason = read_outcome(text)
        if not position.has_read_all:
            note = "Nothing was recorded, since this page is not confirmed as read. Answer again."
            return self._show_page(position, note)
        assert position.raw
        update(self._ledger, "raws", position.raw, outcome=outcome, reason=reason)
        self._review = store.load(self._ledger, self._run)
        if self._review.has_work(self._member):
            return self._show_page(self._new_pages(with_instructions=False), "Recorded. Here is the next finding.")
        store.record_stop(self._ledger, self._member, StopReason.DONE)
        return self._finish("Recorded. That was the last finding.")

    def _new_pages(self, *, with_instructions: bool) -> _Position:
        review, member, raw = self._review, self._member, None
        how_to_work = _HOW_TO_WORK.format(root=self._repository.root, panel=self._panel, member=self._name)
        passages = _prose(member.prompt.system, how_to_work) if with_instructions else []
        if member.is_reviewer:
            chunks = batches(review.unanswered_chunks(member), member.backend.conversation_bytes)[0]
            passages += _prose(change_message(review, chunks), "# Patches")
            passages += [_Passage(chunk.text, (chunk.number,)) for chunk in chunks]
            passages += _prose("\nThat was the last patch.", *role_extras(review, member, chunks, self._tools))
        else:
            raw = review.pending_checks(member)[0]
            passages += _prose(validator_message(review, raw, self._tools))
        closing, page_bytes = member.prompt.closing, _page_bytes()
        passages += [_Passage(closing)] if byte_size(closing) < page_bytes else _prose(closing)
        pages = []
        for group in pack(passages, page_bytes, lambda passage: passage.text):
            key = store_text(self._ledger, "\n".join(passage.text for passage in group))
            pages.append(_Passage(key, _chunks_in(group)))
        return _Position(tuple(pages), raw.number if raw else None)

    def _confirm(self, position: _Position, receipt: str | None) -> _Position:
        """Count the last page as read if this is its receipt."""
        if position.has_read_all or (receipt or "").strip() != position.receipt:
            return position
        chunks = position.pages[position.confirmed].chunks
        store.record_reads(self._ledger, (ChunkRead(self._member.number, chunk) for chunk in chunks))
        return self._save(replace(position, confirmed=position.confirmed + 1))

    def _show_page(self, position: _Position, note: str = "") -> SubAgentStep:
        position, pages = self._save(replace(position, receipt=secrets.token_hex(3))), position.pages
        after, number = f"{self._name} --after {position.receipt}", min(position.confirmed + 1, len(pages))
        text = "You have it all." if position.has_read_all else load_text(self._ledger, pages[position.confirmed].text)
        store.record_return(self._ledger, self._member, "next", {"page": number, "of": len(pages)}, ToolResult(text))
        if number < len(pages):
            step = f"that was page {number} of {len(pages)}. Run `{self._panel} next {after}`."
        else:
            file = shlex.quote(str(self.answer_file))
            step = f"look up what you need, write your JSON object to {file}, and run `{self._panel} submit {after}`."
        return SubAgentStep(f"{note}\n\n{text}".lstrip(), step, position.receipt)

    def _save(self, position: _Position) -> _Position:
        update(self._ledger, "seats", self._member.number, relay=json.dumps(to_builtins(position)))
        return position

    def _finish(self, text: str) -> SubAgentStep:
        update(self._ledger, "seats", self._member.number, relay=None)
        return SubAgentStep(text, "you have finished. Your answer is in the ledger, so do not repeat it.")

    @cached_property
    def _tools(self) -> ReviewTools:
        return ReviewTools(self._repository, self._review, store.changed_files(self._ledger, self._run))


def _page_bytes() -> int:
    """Claude Code truncates a command's output at 30,000 characters. Other hosts are not known to allow as much."""
    return 2 * PAGE_BYTES if os.environ.get("CLAUDECODE") and not os.environ.get("CODEX_THREAD_ID") else PAGE_BYTES


def _prose(*texts: str) -> list[_Passage]:
    """Split text into passages at which a page may break: one for each line, and several for a very long line."""
    lines = (line for text in texts for line in (*text.split("\n"), ""))
    return [_Passage(line[offset : offset + 2000]) for line in lines for offset in range(0, len(line) or 1, 2000)]


def _chunks_in(passages: Sequence[_Passage]) -> tuple[int, ...]:
    return tuple(chunk for passage in passages for chunk in passage.chunks)
