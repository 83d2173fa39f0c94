"""Propose lessons from bug fixes: a security fix, several fixes of one cause, or a fix that looks needless."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from review_loop.core.findings.matching import topic_words
from review_loop.core.git import messages
from review_loop.core.git.log import LogEntry
from review_loop.core.git.messages import FixGrade, fix_grade, message_text, summary_of
from review_loop.core.lessons.lesson import Kind
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, SuggestionKind, draft_id
from review_loop.lessons.suggestions.candidate import LessonCandidate, Strength, draft_title, topic_of
from review_loop.lessons.suggestions.code import ProductCode
from review_loop.lessons.suggestions.history import BranchHistory, CommitEdits, tickets_of
from review_loop.lessons.suggestions.surviving_lines import SurvivingLines, surviving_lines_of
from review_loop.router.history.commits import DAY, YEAR

_MIN_REWRITTEN_BYTES = 20
_NEAR_LINES = 45
_MIN_FOCUS = 0.6  # With less, the surviving line may not be the one that fixed the bug.
# Code that a fix may add and a later reader may think needless, keyed by the question to ask about it.
_LOOKS_NEEDLESS = {
    "Which inputs would a simpler pattern in {} get wrong?": re.compile(r"\\[bdsuw\\]|\[\^|\(\?[:!=<]"),
    "The copy in {} looks needless. What goes wrong without it?": re.compile(
        r"= (?:list|dict|set)\([\w.]+\)$|\.(?:copy|clone|dup|slice)\(\)|\bdeepcopy\(|\[:\]|= [\[{] ?\.\.\.\w+ ?[\]}]"
    ),
    "The comparison in {} looks needless. What goes wrong with a plain test?": re.compile(
        r"[!=]== (?:true|false)\b|\bis (?:not )?(?:True|False)\b"
    ),
}


class FixCommit(NamedTuple):
    entry: LogEntry
    edits: CommitEdits
    lines: SurvivingLines | None  # None if none of the fix's lines is left.
    is_security: bool
    summary: str
    topic: frozenset[str]


def fix_candidates(history: BranchHistory, code: ProductCode) -> Iterator[LessonCandidate]:
    fixes = []
    for entry, edits in history.recent_edits.items():
        if fix_grade(entry.message, edits.changelog, with_guards=True) >= FixGrade.LIKELY:
            lines, summary = surviving_lines_of(history, code, entry, edits), summary_of(entry.message)
            is_security = messages.mentions_security(entry.message, edits.changelog)
            fixes.append(FixCommit(entry, edits, lines, is_security, summary, topic_of(summary)))
    for group in _group_by_cause(fixes):
        if surviving := [(fix, fix.lines) for fix in group if fix.lines]:
            newest_file = surviving[0][1].file
            in_one_file = [(fix, lines) for fix, lines in surviving if lines.file is newest_file]
            fix, lines = max(in_one_file, key=lambda pair: (pair[0].is_security, pair[1].focus))
            yield _candidate(history, group, fix, lines)


def _group_by_cause(fixes: Sequence[FixCommit]) -> list[list[FixCommit]]:
    """Each fix must match one of its group's three newest, so that a chain of fixes cannot drift to another cause."""
    groups: list[list[FixCommit]] = []
    by_key: dict[object, list[list[FixCommit]]] = defaultdict(list)
    for fix in fixes:
        function = [(fix.lines.file, fix.lines.where)] if fix.lines else []
        near = (group for key in [*fix.edits.added, *function] for group in by_key.get(key, ()) if _is_near(group, fix))
        group = next((group for group in near if any(_has_same_cause(later, fix) for later in group[:3])), None)
        if group is None:
            groups.append(group := [])
        group.append(fix)
        for key in [*fix.edits.removed, *function]:
            by_key[key].append(group)
    return groups


def _is_near(group: Sequence[FixCommit], fix: FixCommit) -> bool:
    """Whether the group's lines in this fix's file are all near the fix's lines, and in the same function."""
    lines = fix.lines
    others = (each.lines for each in group if each.lines and lines and each.lines.file is lines.file)
    return not lines or all(at.where == lines.where and at.place.gap_to(lines.place) <= _NEAR_LINES for at in others)


def _has_same_cause(later: FixCommit, earlier: FixCommit) -> bool:
    """Whether two fixes share topic words or a ticket, or the later one soon rewrote the earlier."""
    lines = later.lines or earlier.lines
    shared_words = len(later.topic & earlier.topic - topic_words(f"{lines.file.path} {lines.where}" if lines else ""))
    apart = later.entry.time - earlier.entry.time
    is_cited = earlier.entry.commit[:7] in later.entry.message or tickets_of(later.entry) & tickets_of(earlier.entry)
    if _rewrote(later, earlier):
        return bool(is_cited) or apart < 30 * DAY or later.is_security or shared_words >= (2 if apart > 2 * YEAR else 1)
    if not later.lines or not earlier.lines:
        return False
    is_close = apart < YEAR and later.lines.place.gap_to(earlier.lines.place) <= 1
    return bool(is_cited) or shared_words >= (1 if is_close else 2)


def _rewrote(later: FixCommit, earlier: FixCommit) -> bool:
    """Whether `later` removed lines that `earlier` added. If lines survive, only their file is compared."""
    lines = later.lines or earlier.lines
    pairs = (pair for pair in product(later.edits.files, earlier.edits.files) if not lines or lines.edit in pair)
    rows = (new.removed.keys() & old.added for new, old in pairs if new.patch.path == old.patch.path)
    return sum(len(row) for each in rows for row in each) >= _MIN_REWRITTEN_BYTES


def _distinct_fixes(group: Sequence[FixCommit], first: FixCommit) -> list[FixCommit]:
    """Drop follow-ups within two days, and copies of a fix in another place or on another branch."""
    kept = [first]
    for fix in group:
        if not any(abs(each.entry.time - fix.entry.time) < 2 * DAY or _is_copy(each, fix) for each in kept):
            kept.append(fix)
    return kept


def _is_copy(first: FixCommit, second: FixCommit) -> bool:
    ours, theirs = set(first.edits.added), set(second.edits.added)
    return first.summary == second.summary or 2 * len(ours & theirs) > max(len(ours), len(theirs))


def _strength_and_question(fixes: Sequence[FixCommit], lines: SurvivingLines) -> tuple[float, str]:
    is_focused = lines.focus >= _MIN_FOCUS
    questions = [
        question
        for question, pattern in _LOOKS_NEEDLESS.items()
        if is_focused and len(pattern.findall(lines.code)) > len(pattern.findall(lines.old_line))
    ]
    if fixes[0].is_security:
        return Strength.SECURITY, "Which harmless-looking edit to {} would open the hole again?"
    if len(fixes) > 1:
        came_back = any("regress" in message_text(fix.entry.message).lower() for fix in fixes)
        bonus = 0.06 * (min(len(fixes), 4) - 2 + sum([bool(questions), came_back]))
        return Strength.REPEATED + bonus, f"It took {len(fixes)} fixes to get {{}} right. What rule was being missed?"
    replaced_a_way = messages.forbids_something(fixes[0].entry.message) and lines.edit.removed
    if replaced_a_way and is_focused and lines.file.function_at(lines.line):
        if questions:
            return Strength.LOOKS_NEEDLESS + 0.1, questions[0]
        return Strength.LOOKS_NEEDLESS, "What harm did the old way do in {}, and to whom?"
    return (Strength.LOOKS_NEEDLESS, questions[0]) if questions else (Strength.ROUTINE, "")


def _candidate(
    history: BranchHistory, group: Sequence[FixCommit], surviving: FixCommit, lines: SurvivingLines
) -> LessonCandidate:
    """Build one candidate for the group. A security fix supplies the title, even if it was rewritten since."""
    fixes = _distinct_fixes(group, next((fix for fix in (surviving, *group) if fix.is_security), surviving))
    main, *others = fixes
    commits, message = tuple(fix.entry.commit for fix in fixes), message_text(main.entry.message)
    if main.edits.changelog:
        message += f" (Changelog: {main.edits.changelog.lstrip('*- ')})"
    quote = " | ".join((shorten(message, 220 if others else 1000), *(fix.summary for fix in others[:5])))
    what = "a security fix" if main.is_security else "a fix"
    if others:
        what = f"{len(fixes)} related fixes{', one for security' if main.is_security else ''}"
    strength, question = _strength_and_question(fixes, lines)
    oldest_id, *aliases = (draft_id(SuggestionKind.FIXES, fix.entry.commit) for fix in reversed(group))
    draft = DraftLesson(
        id=oldest_id,
        title=draft_title(lines.where, main.summary),
        kind=Kind.DECISION,  # An incident would make every change to the file high.
        source=DraftSource(SuggestionKind.FIXES, what, quote, commits),
        question=question.format(f"`{lines.where}`"),
        aliases=tuple(aliases),
    )
    weight = strength * lines.weight * history.recency(main.entry)
    if not main.topic - topic_words(lines.where):  # A subject such as "Fix #12" gives no clue what to ask.
        weight *= 0.6
    topic = frozenset().union(*(fix.topic for fix in fixes[:6]))
    # To undo any part of a security fix may open the hole again, so all of it is pinned.
    more_places = [place for fix in group if fix.is_security and fix.lines for place in fix.lines.all_places]
    return LessonCandidate(draft, weight, lines.place, commits, topic, tuple(more_places))
