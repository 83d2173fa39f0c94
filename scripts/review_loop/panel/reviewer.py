"""A reviewer's work. Code hands out the patches, so stopping early only brings the next ones (R10)."""

from collections.abc import Sequence

from review_loop.core.findings.finding import Finding
from review_loop.core.models.catalogue import PROGRAMS
from review_loop.core.models.interface import ModelError, Reply, StopReason
from review_loop.core.text import list_first
from review_loop.panel import store
from review_loop.panel.answers import left_out, read_findings, unfinished_findings
from review_loop.panel.conversation import REPAIRS, Conversation, ask_again
from review_loop.panel.executor import PanelExecutor
from review_loop.panel.inputs import messages
from review_loop.panel.inputs.chunks import batches, size
from review_loop.panel.inputs.tools import LOOK_UPS, NEXT_PATCHES
from review_loop.panel.review import Chunk, ChunkRead, Member, Review

GO_ON = "Read these as well. Then answer as you were asked to, with the findings that you have not yet given as JSON."
_DRAFTS = (
    "Only a final answer counts, so these drafts are not recorded: {}. Answer again as you were asked "
    "to, with those that still stand, or with an empty list."
)
TOOLS = (NEXT_PATCHES, *LOOK_UPS)
_OF_ONE_SITTING = (
    StopReason.OVERFLOW,
    StopReason.CUT_OFF,
    StopReason.REFUSAL,
    StopReason.MALFORMED,
    StopReason.TURN_LIMIT,
)
_MOST_FAILURES = 3  # Sittings in a row.


def portions(seat: Member) -> tuple[int, int]:
    """Bytes of patches in a sitting, which is one conversation, and in one delivery.

    A program may cut or sum up what its tools return, so it gets a whole sitting in its prompt.
    """
    return (120_000, 120_000) if seat.choice.backend in PROGRAMS else (240_000, 48_000)


def read(room: PanelExecutor, review: Review, seat: Member) -> None:
    """A fault that belongs to one sitting does not keep the rest from being read."""
    owed, (most, at_once) = review.owed_by(seat), portions(seat)
    done, whole = _lines(review.share_of(seat)) - _lines(owed), _lines(review.share_of(seat))
    retries, failures, last_fault = 2, 0, None
    while owed:
        sitting, answered = batches(owed, most)[0], set[Chunk]()
        talk = Conversation(room, seat, TOOLS, batches(sitting, at_once))

        def tell(talk: Conversation = talk, done: int = done) -> None:
            room.tell(seat, f"{done + _lines(talk.held):,} of {whole:,} lines read")

        talk.on_read = tell
        try:
            _sit(talk, review, sitting, answered)
            failures = 0
        except ModelError as fault:
            sent = [*talk.held, *talk.sending]
            if (fault.stop is StopReason.OVERFLOW and len(sent) > 1) or (fault.stop is StopReason.CUT_OFF and retries):
                retries -= fault.stop is StopReason.CUT_OFF
                most, sitting = max(1, sum(size(piece.text) for piece in sent) // 2), list(answered)
            else:
                failures, last_fault, sitting = failures + 1, fault, sent
                if fault.stop not in _OF_ONE_SITTING or failures == _MOST_FAILURES:
                    raise
        done += _lines(list(answered))
        owed = owed[len(sitting) :]
    if last_fault:
        raise last_fault
    with room.writing() as ledger:
        store.record_stop(ledger, seat, StopReason.DONE)
    room.tell(seat, "done")


class _Answers:
    """Takes the findings of one conversation into the ledger."""

    def __init__(self, talk: Conversation) -> None:
        self._talk = talk
        self._given: list[Finding] = []
        self._drafts: list[Finding] = []
        self.is_owed = False  # A finding could not be read, and none has come since.

    def take(self, text: str) -> str:
        """Keeps what is sound, and gives the fault."""
        answer = read_findings(text)
        self._record(answer.findings, answer.damaged)
        self._given += answer.findings
        # After a fault the model is asked again, unless more patches come first.
        self._drafts += answer.drafts if self._talk.to_come else ()
        self.is_owed = bool(answer.damaged) or (self.is_owed and not answer.findings)
        return answer.fault or ("A finding in an earlier answer could not be read." if self.is_owed else "")

    def take_aside(self, reply: Reply) -> None:
        """What a model says as it asks for more patches answers those that it has. Beside a look-up, it is a draft."""
        if self._talk.to_come and all(call.name == NEXT_PATCHES.name for call in reply.calls):
            self.take(reply.text)
        else:
            answer = read_findings(reply.text)
            self._drafts += [*answer.findings, *answer.damaged, *answer.drafts]

    def take_unusable(self, reply: Reply) -> None:
        if not reply.calls:
            self._record((), unfinished_findings(reply.text))

    def reminder(self) -> str:
        """Asks, once, about drafted bugs that no answer has given. The model may think that it has reported them."""
        titles, self._drafts = [each.title for each in left_out(self._drafts, self._given)], []
        return _DRAFTS.format(list_first(titles, 20)) if titles else ""

    def _record(self, findings: Sequence[Finding], damaged: Sequence[Finding]) -> None:
        with self._talk.room.writing() as ledger:
            store.record_findings(ledger, self._talk.seat, findings, damaged)


def _sit(talk: Conversation, review: Review, sitting: Sequence[Chunk], answered: set[Chunk]) -> None:
    seat, repairs, answers = talk.seat, REPAIRS, _Answers(talk)
    talk.on_aside, talk.on_unusable = answers.take_aside, answers.take_unusable
    own = "\n\n".join([*messages.for_role(review, seat, sitting, talk.room.desk), seat.prompt.closing])
    texts = [messages.brief(review, sitting), talk.next_patches(), own]
    while True:
        fault = answers.take(talk.say(*texts))
        if not fault and (reminder := answers.reminder()):
            texts = [reminder]
            continue
        if not fault:
            with talk.room.writing() as ledger:
                store.record_reads(ledger, (ChunkRead(seat.number, piece.number, True) for piece in talk.held))
            answered.update(talk.held)
            repairs = REPAIRS
        if talk.to_come and not answers.is_owed:
            texts = [talk.next_patches(), GO_ON]
        elif not fault:
            return
        elif not repairs:
            raise ModelError(StopReason.MALFORMED, fault)
        else:
            texts, repairs = [ask_again(fault)], repairs - 1


def _lines(pieces: Sequence[Chunk]) -> int:
    return sum(len(piece.added) + len(piece.removed) for piece in pieces)
