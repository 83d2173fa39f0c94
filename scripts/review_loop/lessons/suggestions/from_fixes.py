"""Suggestions from fixes: for security, several of one cause, or one whose line invites simplifying."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_loop.core.findings.matching import topic_words
from review_loop.core.git.messages import revert_of
from review_loop.core.lessons.lesson import Kind
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, SuggestionKind, draft_id
from review_loop.lessons.suggestions.candidate import LessonCandidate, Strength, titled
from review_loop.lessons.suggestions.code import ProductCode
from review_loop.lessons.suggestions.history import BranchCommit, BranchHistory, CommitEdits
from review_loop.lessons.suggestions.messages import forbids, gist, is_security, matter_of, mends, tickets_of
from review_loop.lessons.suggestions.surviving_lines import SurvivingLines, surviving_lines_of
from review_loop.router.history.commits import DAY, YEAR

_TELLING = 20  # Bytes of skeleton.
_NEAR = 45  # Lines.
_SHARP = 0.6  # A scar's focus. With less, the line may be beside the point.
# What a fix may bring to a line that the next reader will think needless.
_INVITATIONS = {
    "Which inputs would a simpler pattern in {} get wrong?": re.compile(r"\\[bdsuw\\]|\[\^|\(\?[:!=<]"),
    "The copy in {} looks needless. What goes wrong without it?": re.compile(
        r"= (?:list|dict|set)\([\w.]+\)$|\.(?:copy|clone|dup|slice)\(\)|\bdeepcopy\(|\[:\]|= [\[{] ?\.\.\.\w+ ?[\]}]"
    ),
    "The comparison in {} looks needless. What goes wrong with a plain test?": re.compile(
        r"[!=]== (?:true|false)\b|\bis (?:not )?(?:True|False)\b"
    ),
}


class FixCommit(NamedTuple):
    past: BranchCommit
    deed: CommitEdits
    scar: SurvivingLines | None  # None if nothing that it wrote is left.
    is_security: bool
    gist: str
    matter: frozenset[str]


def fix_leads(history: BranchHistory, code: ProductCode) -> Iterator[LessonCandidate]:
    fixes = []
    for past, deed in history.recent.items():
        if mends(past, deed.notes) and not revert_of(past.message):
            scar, subject = surviving_lines_of(history, code, past, deed), gist(past)
            fixes.append(FixCommit(past, deed, scar, is_security(past, deed.notes), subject, matter_of(subject)))
    for story in _stories(fixes):
        if standing := [(fix, fix.scar) for fix in story if fix.scar]:
            standing = [each for each in standing if each[1].file is standing[0][1].file]
            fix, scar = max(standing, key=lambda each: (each[0].is_security, each[1].focus))
            yield _lead(history, story, fix, scar)


def _stories(fixes: Sequence[FixCommit]) -> list[list[FixCommit]]:
    """Fixes of one cause, the newest first. Each is tied to one of the story's newest, so a chain cannot wander."""
    stories: list[list[FixCommit]] = []
    by_key: dict[object, list[list[FixCommit]]] = defaultdict(list)
    for fix in fixes:
        home = [(fix.scar.file, fix.scar.where)] if fix.scar else []
        near = (story for key in [*fix.deed.came, *home] for story in by_key.get(key, ()) if _is_beside(story, fix))
        story = next((story for story in near if any(_has_one_cause(later, fix) for later in story[:3])), None)
        if story is None:
            stories.append(story := [])
        story.append(fix)
        for key in [*fix.deed.went, *home]:
            by_key[key].append(story)
    return stories


def _is_beside(story: Sequence[FixCommit], fix: FixCommit) -> bool:
    """What is left of them in one file is in one part of one function."""
    scar = fix.scar
    others = (each.scar for each in story if each.scar and scar and each.scar.file is scar.file)
    return not scar or all(each.where == scar.where and each.place.gap_to(scar.place) <= _NEAR for each in others)


def _has_one_cause(later: FixCommit, earlier: FixCommit) -> bool:
    """The same place is not enough. They must share words or a ticket, or one must soon have rewritten the other."""
    scar = later.scar or earlier.scar
    shared = len(later.matter & earlier.matter - topic_words(f"{scar.file.path} {scar.where}" if scar else ""))
    apart = later.past.time - earlier.past.time
    is_named = earlier.past.commit[:7] in later.past.message or bool(tickets_of(later.past) & tickets_of(earlier.past))
    if _rewrote(later, earlier):
        return is_named or apart < 30 * DAY or later.is_security or shared > (apart > 2 * YEAR)
    if not later.scar or not earlier.scar:
        return False
    is_close = apart < YEAR and later.scar.place.gap_to(earlier.scar.place) <= 1
    return is_named or shared > 1 or (shared > 0 and is_close)


def _rewrote(later: FixCommit, earlier: FixCommit) -> bool:
    """In the file where they stand now, if they do: a commit may mend other files too."""
    scar = later.scar or earlier.scar
    pairs = ((ours, theirs) for ours in later.deed.edits for theirs in earlier.deed.edits)
    pairs = (pair for pair in pairs if not scar or scar.edit in pair)
    rows = (ours.went.keys() & theirs.came for ours, theirs in pairs if ours.patch.path == theirs.patch.path)
    return sum(len(row) for each in rows for row in each) >= _TELLING


def _occasions(story: Sequence[FixCommit], first: FixCommit) -> list[FixCommit]:
    """A fix that is finished the next day, or made again in a second place or on another branch, is one fix."""
    kept = [first]
    for fix in story:
        if not any(abs(each.past.time - fix.past.time) < 2 * DAY or _is_copy(each, fix) for each in kept):
            kept.append(fix)
    return kept


def _is_copy(first: FixCommit, second: FixCommit) -> bool:
    ours, theirs = set(first.deed.came), set(second.deed.came)
    return first.gist == second.gist or 2 * len(ours & theirs) > max(len(ours), len(theirs))


def _case(told: Sequence[FixCommit], scar: SurvivingLines) -> tuple[float, str]:
    """How strong the evidence is, and what to ask about the function."""
    fix = told[0]
    grown = (ask for ask, sign in _INVITATIONS.items() if len(sign.findall(scar.code)) > len(sign.findall(scar.was)))
    odd = next(grown, "") if scar.focus >= _SHARP else ""
    if fix.is_security:
        return Strength.SECURITY, "Which harmless-looking edit to {} would open the hole again?"
    if len(told) > 1:
        came_back = any("regress" in each.past.words.lower() for each in told)
        more = 0.06 * (min(len(told), 4) - 2 + bool(odd) + came_back)
        return Strength.REPEATED + more, f"It took {len(told)} fixes to get {{}} right. What rule was being missed?"
    if forbids(fix.past) and scar.focus >= _SHARP and scar.edit.went and scar.file.function_at(scar.line):
        return Strength.INVITING + 0.1 * bool(odd), odd or "What harm did the old way do in {}, and to whom?"
    return Strength.INVITING if odd else Strength.ROUTINE, odd


def _lead(
    history: BranchHistory, story: Sequence[FixCommit], standing: FixCommit, scar: SurvivingLines
) -> LessonCandidate:
    """A security fix speaks for its story, even if it was rewritten since."""
    fix, *others = told = _occasions(story, next((each for each in (standing, *story) if each.is_security), standing))
    commits = tuple(each.past.commit for each in told)
    said = fix.past.words + f" (Changelog: {fix.deed.notes.lstrip('*- ')})" * bool(fix.deed.notes)
    words = " | ".join((shorten(said, 220 if others else 1000), *(each.gist for each in others[:5])))
    what = f"{len(told)} related fixes" if others else "a security fix" if fix.is_security else "a fix"
    strength, question = _case(told, scar)
    identity, *aliases = (draft_id(SuggestionKind.FIXES, each.past.commit) for each in reversed(story))
    draft = DraftLesson(
        identity,
        titled(scar.where, fix.gist),
        # An incident makes every change to its file high, and a decision only a change to these lines.
        Kind.INCIDENT if fix.is_security else Kind.DECISION,
        DraftSource(
            SuggestionKind.FIXES, what + ", one for security" * (fix.is_security and bool(others)), words, commits
        ),
        question=question.format(f"`{scar.where}`"),
        aliases=tuple(aliases),
    )
    weight = strength * scar.worth * history.relevance(fix.past)
    if not fix.matter - topic_words(scar.where):  # "Fix #12" gives nobody anything to go on.
        weight *= 0.6
    return LessonCandidate(draft, weight, scar.place, commits, frozenset().union(*(each.matter for each in told[:6])))
