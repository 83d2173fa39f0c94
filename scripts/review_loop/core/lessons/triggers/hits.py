"""Where a change adds code that a trigger matches, or takes it out.

A pattern is found in both versions of each file. A match is then paired with one in the other version that is the same
code in the same place, or the same after an edit inside it, or the same code elsewhere. A hit is a match with no pair.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from review_loop.core.change.change import FileChange, FileForm, FileStatus, Omission
from review_loop.core.languages.patterns.grammars import grammar_of
from review_loop.core.languages.patterns.pattern import has_holes, is_valid, required_words
from review_loop.core.languages.syntax.tree import TooComplex
from review_loop.core.lessons.lesson import Trigger
from review_loop.core.lessons.triggers.search import Match, SearchedFile
from review_loop.core.regexes import lazy_regex

# These may turn distant lines into a comment or a string, or back, in ways that `toggled_lines` does not know.
_RARE_DELIMITER = lazy_regex(r"^=(?:begin|end)|<<\S|\[\[(?!.*\]\])|^[\s-]*\]\]|<\?|\?>|^__END__")


class TriggerHit(NamedTuple):
    """Code that is taken out is placed where it was, in the new file's numbers. A deleted file keeps its old ones."""

    trigger: Trigger
    path: str
    start: int
    end: int


class ChangeHits(NamedTuple):
    hits: list[TriggerHit]
    untried: list[str]  # Files with no hit in which a pattern could not be tried.


def matches_in(
    triggers: Sequence[Trigger], path: str, text: str, *, despite_errors: bool = False
) -> list[TriggerHit] | None:
    """Where this text has code that a trigger would match if it were added. None if the text cannot be parsed."""
    file = SearchedFile(path, text)
    try:
        found = [(each, file.find(each.pattern, each.without)) for each in triggers if not each.removes]
    except TooComplex:
        return None
    hits = [TriggerHit(trigger, path, match.start, match.end) for trigger, matches in found for match in matches]
    return hits if despite_errors or all(file.can_try(each.pattern) for each in triggers) else None


class _Versions(NamedTuple):
    """A changed file, as one scope sees it. A version that is outside the scope is empty."""

    file: FileChange
    old: SearchedFile
    new: SearchedFile


class ChangeMatcher:
    """Matches the triggers of many lessons against one change, and parses each file at most once."""

    def __init__(self, files: Sequence[FileChange]) -> None:
        self._files = [file for file in files if file.form not in (FileForm.SUBMODULE, FileForm.SYMLINK)]
        self._versions: dict[tuple[str, bool, bool], _Versions] = {}

    def hits(self, triggers: Sequence[Trigger], covers: Callable[[str], bool], *, loosens: bool = False) -> ChangeHits:
        """A lesson that `loosens` review does not apply at all in a file where a pattern could not be tried (R13)."""
        covered = [versions for file in self._files if (versions := self._in_scope(file, covers))]
        hits: list[TriggerHit] = []
        untried: set[str] = set()
        unsound = [each for each in covered if each.file.form is not FileForm.TEXT or not each.new.is_sound]
        for trigger in triggers if covered else ():
            may_match = all(word.lower() in self._vocabulary for word in required_words(trigger.pattern))
            untried.update(each.file.path for each in (covered if may_match else unsound) if _cannot_try(trigger, each))
            if may_match:
                hits += _hits_of(trigger, covered, untried)
        hits = sorted(set(hits), key=lambda hit: (hit.path, hit.start, hit.end, hit.trigger))
        if loosens:
            return ChangeHits([hit for hit in hits if hit.path not in untried], [])
        return ChangeHits(hits, sorted(untried.difference(hit.path for hit in hits)))

    @cached_property
    def _vocabulary(self) -> str:
        """Each word of the changed files once. Most patterns are ruled out by a quick search of this."""
        lines = {line for file in self._files for line in (*file.old_lines, *file.new_lines)}
        return " ".join(set(" ".join(lines).lower().split()))

    def _in_scope(self, file: FileChange, covers: Callable[[str], bool]) -> _Versions | None:
        has_new = file.status is not FileStatus.DELETED and covers(file.path)
        has_old = has_new if file.status is FileStatus.MODIFIED else bool(file.base_path and covers(file.base_path))
        if not has_old and not has_new:
            return None
        if (key := (file.path, has_old, has_new)) not in self._versions:
            self._versions[key] = _versions_of(file, has_old, has_new)
        return self._versions[key]


def _versions_of(file: FileChange, has_old: bool, has_new: bool) -> _Versions:
    old_path, old_near, new_near = file.base_path or file.path, None, None
    if has_old and has_new and grammar_of(old_path) is grammar_of(file.path):
        if file.form is FileForm.TEXT and not file.hunks:  # Only its name or its mode changes.
            has_old = has_new = False
        elif not _affects_distant_lines(file):
            old_near = [range(hunk.old.start - 1, hunk.old.stop + 1) for hunk in file.hunks]
            new_near = [range(hunk.new.start - 1, hunk.new.stop + 1) for hunk in file.hunks]
    old = SearchedFile(old_path, file.old_text if has_old else "", old_near)
    return _Versions(file, old, SearchedFile(file.path, file.new_text if has_new else "", new_near))


def _affects_distant_lines(file: FileChange) -> bool:
    changed = (line for _, line in (*file.added(), *file.removed()))
    return bool(file.toggled_lines) or any(map(_RARE_DELIMITER.search, changed))


def _cannot_try(trigger: Trigger, versions: _Versions) -> bool:
    file, old, new = versions
    if not trigger.removes and file.status is FileStatus.DELETED:
        return False
    needed = (new, old) if trigger.removes and old.may_hold(trigger.pattern) else (new,)
    if file.form is FileForm.TEXT and all(version.can_try(trigger.pattern) for version in needed):
        return False
    if grammar := new.grammar or old.grammar:
        return is_valid(trigger.pattern, grammar)
    return file.form is FileForm.UNREAD and file.omission is not Omission.LFS and not has_holes(trigger.pattern)


def _hits_of(trigger: Trigger, covered: Sequence[_Versions], untried: set[str]) -> list[TriggerHit]:
    """Also add to `untried` each file that is too complex for this pattern."""
    candidates: list[tuple[FileChange, Match]] = []
    elsewhere: dict[tuple[str, ...], int] = defaultdict(int)  # The unpaired matches of the other version, by code.
    with suppress(TooComplex):  # That is reported below.
        sides = (each.old if trigger.removes else each.new for each in covered)
        if not any(side.find(trigger.pattern, trigger.without) for side in sides):
            return []
    for versions in covered:
        try:
            old, new = _unpaired(versions, trigger)
        except TooComplex:
            untried.add(versions.file.path)
            continue
        candidates += [(versions.file, match) for match in (old if trigger.removes else new)]
        for match in new if trigger.removes else old:
            elsewhere[match.code] += 1
    hits = []
    for file, match in candidates:
        elsewhere[match.code] -= 1
        if elsewhere[match.code] < 0:
            lines = file.new_span(match.start, match.end) if trigger.removes else (match.start, match.end)
            hits.append(TriggerHit(trigger, file.path, *lines))
    return hits


def _unpaired(versions: _Versions, trigger: Trigger) -> tuple[list[Match], list[Match]]:
    """The old and the new matches that have no pair in the same place."""
    file = versions.file
    old, new = (list(side.find(trigger.pattern, trigger.without)) for side in (versions.old, versions.new))
    if not old or not new:
        return old, new

    def is_same(before: Match, after: Match) -> bool:
        return before.code == after.code

    def is_edited(before: Match, after: Match) -> bool:
        if before.decorated != after.decorated and re.search(rf"\b{re.escape(before.decorated)}\b", versions.new.text):
            return False  # The decorator is now on something else, and what it was on is still there.
        # `eval("1")` and `eval(text)` are different calls, but the second does not take out `eval($$$)`.
        shared, fewest = (before.rest & after.rest).total(), min(before.rest.total(), after.rest.total())
        return before.holes == after.holes and (trigger.removes or 2 * shared >= fewest)

    for is_pair in (is_same, is_edited):
        left = []
        for before in old:
            first, last = file.new_span(before.start, before.end)
            in_place = (after for after in new if after.start <= last and first <= after.end)
            if pair := next((after for after in in_place if is_pair(before, after)), None):
                new.remove(pair)
            else:
                left.append(before)
        old = left
    return old, new
