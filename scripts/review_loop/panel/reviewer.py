"""Running a reviewer. We hand out the patches, so a model that answers early is just given the next ones (R10)."""

from collections.abc import Iterable, Sequence

from review_loop.core.findings.finding import Finding
from review_loop.core.models.interface import ModelError, Reply, StopReason
from review_loop.core.text import list_first
from review_loop.panel import store
from review_loop.panel.answers import missing_defects, read_findings, unfinished_findings
from review_loop.panel.conversation import MAX_REPAIRS, Conversation, repair_message
from review_loop.panel.executor import PanelExecutor
from review_loop.panel.inputs.chunks import batches, byte_size
from review_loop.panel.inputs.messages import change_message, role_extras
from review_loop.panel.inputs.tools import NEXT_PATCHES, REVIEWER_TOOLS
from review_loop.panel.review import Chunk, ChunkRead, Member, Review

_GO_ON = "Read these as well. Then answer as you were asked to, with the findings that you have not yet given as JSON."
_DRAFTS_MESSAGE = (
    "Only a final answer counts, so these drafts are not recorded: {}. Answer again as you were asked "
    "to, with those that still stand, or with an empty list."
)
_MAX_FAILURES_IN_A_ROW = 3


def read_change(executor: PanelExecutor, review: Review, member: Member) -> None:
    """Have the reviewer read and answer its remaining chunks. One failed conversation does not stop the rest."""
    remaining, conversation_bytes = review.unanswered_chunks(member), member.backend.conversation_bytes
    lines_done = _line_count(review.assigned_chunks(member)) - _line_count(remaining)
    retries, failures, last_error = 2, 0, None
    while remaining:
        chunks = batches(remaining, conversation_bytes)[0]
        conversation = _ReviewerConversation(executor, review, member, chunks, lines_done)
        try:
            conversation.run()
            failures, consumed = 0, len(chunks)
        except ModelError as error:
            sent = [*conversation.delivered, *conversation.in_flight]
            can_retry = error.stop is StopReason.CUT_OFF and retries > 0
            if can_retry:
                retries -= 1
            if can_retry or (error.stop is StopReason.OVERFLOW and len(sent) > 1):
                conversation_bytes = max(1, sum(byte_size(chunk.text) for chunk in sent) // 2)
                consumed = len(conversation.answered)
            else:
                failures, last_error, consumed = failures + 1, error, len(sent)
                if not error.stop.is_about_the_request or failures == _MAX_FAILURES_IN_A_ROW:
                    raise
        lines_done += _line_count(conversation.answered)
        remaining = remaining[consumed:]
    if last_error:
        raise last_error
    with executor.writing() as ledger:
        store.record_stop(ledger, member, StopReason.DONE)
    executor.report_progress(member, "done")


class _ReviewerConversation(Conversation):
    def __init__(
        self, executor: PanelExecutor, review: Review, member: Member, chunks: Sequence[Chunk], lines_done: int
    ) -> None:
        super().__init__(executor, member, REVIEWER_TOOLS, batches(chunks, member.backend.message_bytes))
        self._review, self._chunks, self._lines_done = review, chunks, lines_done
        self.answered: list[Chunk] = []
        self._reported: list[Finding] = []
        self._drafts: list[Finding] = []
        self._has_unreadable = False  # A finding was unreadable, and no valid finding has followed it.

    def run(self) -> None:
        member, repairs = self.member, MAX_REPAIRS
        extras = role_extras(self._review, member, self._chunks, self.executor.tools)
        closing = "\n\n".join([*extras, member.prompt.closing])
        texts = [change_message(self._review, self._chunks), self.next_patches(), closing]
        while True:
            problem = self._take_answer(self.send(*texts))
            if not problem and (reminder := self._draft_reminder()):
                texts = [reminder]
                continue
            if not problem:
                with self.executor.writing() as ledger:
                    reads = (ChunkRead(member.number, chunk.number, is_answered=True) for chunk in self.delivered)
                    store.record_reads(ledger, reads)
                self.answered, repairs = self.delivered, MAX_REPAIRS
            if self.undelivered and not self._has_unreadable:
                texts = [self.next_patches(), _GO_ON]
            elif not problem:
                return
            elif not repairs:
                raise ModelError(StopReason.MALFORMED, problem)
            else:
                texts, repairs = [repair_message(problem)], repairs - 1

    def on_delivery(self) -> None:
        done = self._lines_done + _line_count(self.delivered)
        total = _line_count(self._review.assigned_chunks(self.member))
        self.executor.report_progress(self.member, f"{done:,} of {total:,} lines read")

    def on_tool_calls(self, reply: Reply) -> None:
        """Treat findings in a reply that asks for more patches as an answer, and those beside a look-up as drafts."""
        if self.undelivered and all(call.name == NEXT_PATCHES.name for call in reply.calls):
            self._take_answer(reply.text)
        else:
            answer = read_findings(reply.text)
            self._drafts += [*answer.findings, *answer.damaged, *answer.drafts]

    def on_unusable(self, reply: Reply) -> None:
        if not reply.calls:
            with self.executor.writing() as ledger:
                store.record_findings(ledger, self.member, (), damaged=unfinished_findings(reply.text))

    def _take_answer(self, text: str) -> str:
        """Record what can be read of an answer, and return what is wrong with it, if anything."""
        answer = read_findings(text)
        with self.executor.writing() as ledger:
            store.record_findings(ledger, self.member, answer.findings, answer.damaged)
        self._reported += answer.findings
        if self.undelivered:  # Otherwise the model is asked about its drafts at once, as a problem with this answer.
            self._drafts += answer.drafts
        self._has_unreadable = bool(answer.damaged) or (self._has_unreadable and not answer.findings)
        return answer.problem or ("A finding in an earlier answer could not be read." if self._has_unreadable else "")

    def _draft_reminder(self) -> str:
        """Ask, once, about drafted bugs that no answer has given. The model may think that it has reported them."""
        titles, self._drafts = [finding.title for finding in missing_defects(self._drafts, self._reported)], []
        return _DRAFTS_MESSAGE.format(list_first(titles, 20)) if titles else ""


def _line_count(chunks: Iterable[Chunk]) -> int:
    return sum(len(chunk.added) + len(chunk.removed) for chunk in chunks)
