"""Suggestions from changes that were taken back, in whatever words, and stayed out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_loop.core.findings.matching import containment
from review_loop.core.git.messages import revert_of
from review_loop.core.lessons.lesson import Kind
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, SuggestionKind, draft_id
from review_loop.lessons.suggestions.candidate import LessonCandidate, Strength, as_code, titled
from review_loop.lessons.suggestions.code import ProductCode
from review_loop.lessons.suggestions.history import BranchCommit, BranchHistory, CommitEdits, EditedFile
from review_loop.lessons.suggestions.messages import bare, forbids, gist, is_upkeep, matter_of, mends, tickets_of
from review_loop.lessons.suggestions.surviving_lines import SurvivingLines, surviving_lines_of
from review_loop.router.history.commits import DAY, YEAR

_MOST = 300
_SOON = 60 * DAY
_FEW = 10  # Lines.
_TELLING = 25  # Bytes of skeleton.
_SLIP = re.compile(
    r"(?i)\b(?:inadvertent|accident|by mistake|mistaken|mis-?(?:commit|appl|merg)|incorrectly merged|wrong branch"
    r"|premature|too (?:soon|early)|not (?:yet )?ready|(?:didn'?t|did not) mean|not (?:meant|intended) (?:to|for)"
    r"|(?:another|different|better) approach|not sure)"
)
_CHORE = re.compile(
    r"(?i)\b(?:typos?|docs?|docstrings?|documentation|javadocs?|readme|changelog|lint\w*|whitespace|formatting|typing"
    r"|type (?:hint|signature|annotation)s?|stubs|mypy|bump\w*|ci|jenkins|debugging|logging|copyright|refactor\w*)\b"
    r"|\b(?:up(?:grade|date)\w*|version|release)\b.*\d\.\d|\W\d+\.\d+\.\w+\W*$"
)
_HARM = re.compile(r"(?i)\b(?:regress|break|broke|caus|fail|race|deadlock|leak|secur|cve-|incompat|performance|slow)")
_BY_TICKET = re.compile(r"(?im)(?:^|\b(?:and|this) )reverts? (?:pr )?#\d")
# "Restore" alone is as often what the code does when it runs.
_PUTS_BACK = re.compile(
    r"(?i)(?:re-?add|reinstate|(?:add|bring|put)\w* back)|restore.*\b(?:regress|support|behaviou?r|removed|lost)"
)


class Undoing(NamedTuple):
    past: BranchCommit
    deed: CommitEdits
    original: BranchCommit | None
    tried: str  # The subject of what it took back, if that is known.


def revert_leads(history: BranchHistory, code: ProductCode) -> Iterator[LessonCandidate]:
    said = [past for past in history.commits if _says_so(past)]
    silent = dict(_line_for_line(history.recent))
    deeds = history.deeds(said[:_MOST]) | {past: history.recent[past] for past in silent}
    for past, deed in deeds.items():
        original, revert = _named(history, past) or silent.get(past), revert_of(past.message)
        tried = original.subject if original else (revert and revert.subject) or ""
        is_idle = _CHORE.search(past.subject) or _SLIP.search(past.words) or (revert and _CHORE.search(tried))
        if is_idle or (original and revert_of(original.message)) or _is_back(code, deed.edits):
            continue
        undoing = Undoing(past, deed, original, tried)
        again = _second_try(history, undoing)
        if again:
            scar = _done_otherwise(history, code, undoing, again)
        else:
            scar = surviving_lines_of(history, code, past, deed, is_revert=_is_revert(past))
        if scar:
            yield _lead(history, undoing, scar, again)


def _is_revert(past: BranchCommit) -> bool:
    # A squashed branch lists its own reverts, of what never reached the protected one.
    is_said = revert_of(past.message) or _BY_TICKET.search(past.message[:1000])
    return bool(is_said and (revert_of(past.subject) or "\n* " not in past.message))


def _says_so(past: BranchCommit) -> bool:
    return _is_revert(past) or bool(_PUTS_BACK.match(bare(past.words)) and not is_upkeep(past))


def _line_for_line(deeds: dict[BranchCommit, CommitEdits]) -> Iterator[tuple[BranchCommit, BranchCommit]]:
    """Each fix whose edit of a file mostly puts back what one commit took out in the year before, with that commit."""
    took: dict[tuple[str, bytes], BranchCommit] = {}
    for past, deed in reversed(deeds.items()):
        for edit in deed.edits:
            back = Counter[BranchCommit]()
            for row in edit.came:
                if earlier := took.get((edit.patch.path, row)):
                    back[earlier] += len(row)
            for earlier, size in back.most_common(1):
                is_most = size >= max(_TELLING, 0.7 * sum(map(len, edit.came)))
                if is_most and 2 * DAY < past.time - earlier.time < YEAR and mends(past, deed.notes):
                    yield past, earlier
        took |= {(edit.patch.path, row): past for edit in deed.edits for row in edit.went}


def _named(history: BranchHistory, past: BranchCommit) -> BranchCommit | None:
    if not (revert := revert_of(past.message)):
        return None
    named = (each for each in history.commits if each.commit.startswith(revert.commits))
    quoted = (x for x in history.commits if x.time <= past.time and x.message.startswith(revert.subject or "\0"))
    return next(named, None) or next(quoted, None)


def _second_try(history: BranchHistory, undoing: Undoing) -> BranchCommit | None:
    """As the messages tell it: in the same words at any time, or soon in other words. `_is_back` asks the code."""
    past, subject = undoing.past, re.sub(r"\s*\(#\d+\)", "", undoing.tried)
    matter, tickets = matter_of(bare(subject)), tickets_of(undoing.original) if undoing.original else set()
    for later in reversed(history.commits[: history.commits.index(past)]):
        if f"reverts commit {past.commit}" in later.message:
            return later
        if subject and later.message.startswith((subject, f'Reapply "{subject}')):
            return later
        if later.time - past.time < _SOON and not revert_of(later.message):
            words = matter_of(gist(later))
            if tickets & tickets_of(later) or (len(matter & words) > 1 and containment(matter, words) > 0.6):
                return later
    return None


def _done_otherwise(
    history: BranchHistory, code: ProductCode, undoing: Undoing, again: BranchCommit
) -> SurvivingLines | None:
    """If the second try rewrote the same few lines in another way, the first way is still a trap there."""
    deed = history.deeds([again]).get(again)
    restored = set(undoing.deed.came)
    if not deed or 2 * len(restored.intersection(deed.went)) <= len(restored) or len(deed.came) > _FEW:
        return None
    return surviving_lines_of(history, code, again, deed)


def _is_back(code: ProductCode, edits: Sequence[EditedFile]) -> bool:
    taken = back = 0
    for edit in edits:
        # A part of a line that it restored was never gone.
        gone = [row for row in edit.went if not any(row in each for each in edit.came)]
        if file := code.heir(edit.patch.path, [*edit.came, *gone]):
            back += sum(row in file.skeleton for row in gone)
        taken += len(gone)
    return back > 0.4 * taken


def _lead(
    history: BranchHistory, undoing: Undoing, scar: SurvivingLines, again: BranchCommit | None
) -> LessonCandidate:
    past, deed, original, tried = undoing
    is_revert = _is_revert(past)
    what = bare(tried) if revert_of(past.subject) and not tried.startswith("Merge ") else ""
    commits = tuple(each.commit for each in (past, original, again) if each)
    if not is_revert and not (original and deed.went):
        text, question = "code that was removed and put back", f"What broke while `{scar.where}` was without this code?"
    else:
        text = "a revert" + ", and a second try" * bool(again) if is_revert else "a change that was undone"
        question = f"A change to `{scar.where}` was taken back. What did it break, and would it still?"
    if scar.is_gap and (line := as_code(scar.was)):
        question = f"Why must {line} stay out of `{scar.where}`?"
    draft = DraftLesson(
        draft_id(SuggestionKind.REVERT, past.commit),
        titled(scar.where, f"tried and taken back: {what}" if what else gist(past)),
        Kind.DECISION,
        DraftSource(SuggestionKind.REVERT, text, shorten(past.words, 1000), commits),
        question=question,
    )
    matter = matter_of(what or gist(past))
    strength = Strength.REVERT if is_revert else Strength.RESTORED * min(1, scar.focus) ** 0.5
    strength += 0.2 * bool(what) + 0.15 * bool(_HARM.search(past.words, 0, 300) or forbids(past))
    weight = strength * scar.worth * history.relevance(past) * (1 if matter else 0.5)
    return LessonCandidate(draft, weight, scar.place, commits, matter)
