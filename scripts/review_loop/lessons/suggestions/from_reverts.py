"""Propose lessons from changes that were undone, with or without "revert" in the message, and not reapplied."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_loop.core.findings.matching import containment
from review_loop.core.git import messages
from review_loop.core.git.log import LogEntry
from review_loop.core.git.messages import FixGrade, fix_grade, message_text, revert_of, summary_of, without_tags
from review_loop.core.lessons.lesson import Kind
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, SuggestionKind, draft_id
from review_loop.lessons.editing.workspace import one_line
from review_loop.lessons.suggestions.candidate import LessonCandidate, Strength, draft_title, topic_of
from review_loop.lessons.suggestions.code import ProductCode
from review_loop.lessons.suggestions.history import BranchHistory, CommitEdits, EditedFile, tickets_of
from review_loop.lessons.suggestions.surviving_lines import SurvivingLines, surviving_lines_of
from review_loop.router.history.commits import DAY, YEAR

_MAX_REVERTS = 300
_SECOND_TRY_WINDOW = 60 * DAY
_MAX_SECOND_TRY_ADDED_LINES = 10
_MIN_RESTORED_BYTES = 25
_REASONS_TO_SKIP = re.compile(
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
_REVERTS_BY_NUMBER = re.compile(r"(?im)(?:^|\b(?:and|this) )reverts? (?:pr )?#\d")
# "Restore" needs a second word, since alone it often describes what the code does at run time.
_RESTORES_CODE = re.compile(
    r"(?i)(?:re-?add|reinstate|(?:add|bring|put)\w* back)|restore.*\b(?:regress|support|behaviou?r|removed|lost)"
)


class RevertCommit(NamedTuple):
    entry: LogEntry
    edits: CommitEdits
    original: LogEntry | None
    reverted_subject: str  # Empty if it is not known.


def revert_candidates(history: BranchHistory, code: ProductCode) -> Iterator[LessonCandidate]:
    """Yield a candidate for each revert, whether its message announces it or only its diff shows it.

    Skip chores, accidental merges, reverts of reverts, and changes whose code is back in today's files.
    """
    announced = [entry for entry in history.commits if _announces_revert_or_restore(entry)]
    unannounced = dict(_unannounced_reverts(history.recent_edits))
    commits = history.edits_of(announced[:_MAX_REVERTS]) | {each: history.recent_edits[each] for each in unannounced}
    for entry, edits in commits.items():
        original, target = _reverted_commit(history, entry) or unannounced.get(entry), revert_of(entry.message)
        subject = original.subject.removeprefix("- ") if original else (target and target.subject) or ""
        is_chore = _CHORE.search(entry.subject) or (target and _CHORE.search(subject))
        is_skipped = _REASONS_TO_SKIP.search(message_text(entry.message))
        if is_chore or is_skipped or (original and revert_of(original.message)) or _was_reapplied(code, edits.files):
            continue
        revert = RevertCommit(entry, edits, original, subject)
        if again := _find_second_try(history, revert):
            lines = _lines_of_second_try(history, code, revert, again)
        else:
            lines = surviving_lines_of(history, code, entry, edits, is_revert=_is_explicit_revert(entry))
        if lines:
            yield _candidate(history, revert, lines, again)


def _is_explicit_revert(entry: LogEntry) -> bool:
    # Ignore reverts in a squash commit's bullet list: those changes never reached the protected branch.
    says_revert = revert_of(entry.message) or _REVERTS_BY_NUMBER.search(entry.message[:1000])
    return bool(says_revert and (revert_of(entry.subject) or "\n* " not in entry.message))


def _announces_revert_or_restore(entry: LogEntry) -> bool:
    restores_code = _RESTORES_CODE.match(without_tags(message_text(entry.message)))
    return _is_explicit_revert(entry) or bool(restores_code and not messages.is_upkeep(entry.message))


def _unannounced_reverts(commits: dict[LogEntry, CommitEdits]) -> Iterator[tuple[LogEntry, LogEntry]]:
    """Yield each fix that mostly restores lines removed in the year before, with the commit that removed them."""
    removed_by: dict[tuple[str, bytes], LogEntry] = {}
    for entry, edits in reversed(commits.items()):
        for edit in edits.files:
            restored = Counter[LogEntry]()
            for row in edit.added:
                if earlier := removed_by.get((edit.patch.path, row)):
                    restored[earlier] += len(row)
            for earlier, size in restored.most_common(1):
                is_most = size >= max(_MIN_RESTORED_BYTES, 0.7 * sum(map(len, edit.added)))
                is_in_time = 2 * DAY < entry.time - earlier.time < YEAR
                grade = fix_grade(entry.message, edits.changelog, with_guards=True) if is_most and is_in_time else None
                if grade and grade >= FixGrade.LIKELY:
                    yield entry, earlier
        removed_by |= {(edit.patch.path, row): entry for edit in edits.files for row in edit.removed}


def _reverted_commit(history: BranchHistory, entry: LogEntry) -> LogEntry | None:
    if not (revert := revert_of(entry.message)):
        return None
    named = (each for each in history.commits if each.commit.startswith(revert.commits))
    earlier = (each for each in history.commits if each.time <= entry.time)
    quoted = (each for each in earlier if revert.subject and each.message.startswith(revert.subject))
    return next(named, None) or next(quoted, None)


def _find_second_try(history: BranchHistory, revert: RevertCommit) -> LogEntry | None:
    """Find a later commit that retries the reverted change: by hash or subject, or soon after by ticket or topic."""
    entry, subject = revert.entry, re.sub(r"\s*\(#\d+\)", "", revert.reverted_subject)
    topic, tickets = topic_of(without_tags(subject)), tickets_of(revert.original) if revert.original else set()
    for later in reversed(history.commits[: history.commits.index(entry)]):
        if f"reverts commit {entry.commit}" in later.message:
            return later
        if subject and later.message.startswith((subject, f'Reapply "{subject}')):
            return later
        if later.time - entry.time < _SECOND_TRY_WINDOW and not revert_of(later.message):
            words = topic_of(summary_of(later.message))
            if tickets & tickets_of(later) or (len(topic & words) > 1 and containment(topic, words) > 0.6):
                return later
    return None


def _lines_of_second_try(
    history: BranchHistory, code: ProductCode, revert: RevertCommit, again: LogEntry
) -> SurvivingLines | None:
    """The second try's lines, if it made a small, different edit to the restored code. The first try is still wrong."""
    edits = history.edits_of([again]).get(again)
    restored = set(revert.edits.added)
    rewrote_most = edits and 2 * len(restored.intersection(edits.removed)) > len(restored)
    if not edits or not rewrote_most or len(edits.added) > _MAX_SECOND_TRY_ADDED_LINES:
        return None
    return surviving_lines_of(history, code, again, edits)


def _was_reapplied(code: ProductCode, edits: Sequence[EditedFile]) -> bool:
    total = present = 0
    for edit in edits:
        # Don't count a removed line that is contained in a line the revert added.
        gone = [row for row in edit.removed if not any(row in each for each in edit.added)]
        if file := code.file_now_holding(edit.patch.path, [*edit.added, *gone]):
            present += sum(row in file.skeleton for row in gone)
        total += len(gone)
    return present > 0.4 * total


def _candidate(
    history: BranchHistory, revert: RevertCommit, lines: SurvivingLines, again: LogEntry | None
) -> LessonCandidate:
    entry, where, is_revert = revert.entry, f"`{lines.where}`", _is_explicit_revert(revert.entry)
    is_subject_useful = revert_of(entry.subject) and not revert.reverted_subject.startswith("Merge ")
    tried = without_tags(revert.reverted_subject) if is_subject_useful else ""
    message, summary = message_text(entry.message), summary_of(entry.message)
    question = f"A change to {where} was taken back. What did it break, and would it still?"
    if is_revert:
        what = "a revert, and a second try" if again else "a revert"
    elif revert.original and revert.edits.removed:
        what = "a change that was undone"
    else:
        what, question = "code that was removed and put back", f"What broke while {where} was without this code?"
    if lines.is_removal and (line := _quoted_code(lines.old_line)):
        question = f"Why must {line} stay out of {where}?"
    commits = tuple(each.commit for each in (entry, revert.original, again) if each)
    title = draft_title(lines.where, f"tried and taken back: {tried}" if tried else summary)
    source = DraftSource(SuggestionKind.REVERT, what, shorten(message, 1000), commits)
    draft = DraftLesson(draft_id(SuggestionKind.REVERT, entry.commit), title, Kind.DECISION, source, question=question)
    topic = topic_of(tried or summary)
    names_harm = _HARM.search(message, 0, 300) or messages.forbids_something(entry.message)
    strength = Strength.REVERT if is_revert else Strength.RESTORED * min(1, lines.focus) ** 0.5
    strength += (0.2 if tried else 0) + (0.15 if names_harm else 0)
    weight = strength * lines.weight * history.recency(entry) * (1 if topic else 0.5)
    return LessonCandidate(draft, weight, lines.place, commits, topic)


def _quoted_code(line: str) -> str:
    code = one_line(line).rstrip(" {:;,(")
    if code.count("(") > code.count(")"):
        code += ", ...)"
    return f"`{code}`" if len(code) <= 70 else ""
