"""Pinning lines: recording their place, a commit, and a fingerprint that still works if that commit is gone."""

import difflib

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Commit, Unreadable
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons.evidence.fingerprint import (
    MAX_COPIES,
    MAX_SKELETON_BYTES,
    Excerpt,
    Fingerprint,
    hash_after,
    hash_before,
    match_at,
    occurrences,
    short_hash,
)
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE, SourceIndex
from review_loop.core.lessons.lesson import LESSONS_FILE, Pin
from review_loop.core.text import count

_ID_LENGTH = 10


def make_pin(sources: SourceIndex, place: Pin, merge_base: str | None = None) -> Pin:
    """Pin these lines as `sources` has them.

    The pin names `merge_base` if that has the same lines there, since a branch's own commits may be squashed away.
    """
    pinned = _excerpt(sources, place)
    snapshot = sources.snapshot
    is_merged = merge_base and _has_lines(Commit(snapshot.repository, merge_base), pinned)
    commit = merge_base if is_merged else snapshot.commit
    return Pin(place.path, pinned.start, pinned.end, commit and commit[:_ID_LENGTH], str(_fingerprint(pinned, sources)))


def _excerpt(sources: SourceIndex, place: Pin) -> Excerpt:
    path, entries = place.path, sources.snapshot.entries
    if path not in entries or not entries[path].is_file:
        close = difflib.get_close_matches(path, entries, 1, 0.8) if path not in entries else []
        fix = f"did you mean {close[0]}?" if close else "give a file that git tracks or could track, as PATH:A-B"
        raise Failure(f"{path} is not a file in this repository.", fix)
    if path == LESSONS_FILE:
        raise Failure("a lesson cannot be pinned to the lessons file.", "pin the code that it is about")
    try:
        source = sources.get(path)
    except Unreadable as reason:
        raise Failure(f"{path} is {reason}.", "pin lines in another file") from None
    if source is None or b"\0" in source.data[:8000]:
        raise Failure(f"{path} is not a text file.", "pin the code that uses it, or give only a scope")
    start, end = place.start or 1, place.end or max(len(source.lines), 1)
    if end > len(source.lines):
        fault = f"line {end} is past the end of {path}, which has {count(len(source.lines), 'line')}."
        raise Failure(fault, "correct the range")
    pinned = Excerpt(source, start, end)
    if not 0 < pinned.size <= MAX_SKELETON_BYTES:
        fault = f"is over {MAX_SKELETON_BYTES:,} characters" if pinned.size else "holds only blanks and punctuation"
        raise Failure(f"{path}:{start}-{end} {fault}.", "pin the few lines that the lesson is about")
    return pinned


def _has_lines(commit: Commit, pinned: Excerpt) -> bool:
    try:
        data = commit.read(pinned.source.path, LARGEST_SOURCE) or b""
    except Unreadable:
        return False
    return SourceFile(pinned.source.path, data).lines[pinned.start - 1 : pinned.end] == pinned.lines


def _fingerprint(pinned: Excerpt, sources: SourceIndex) -> Fingerprint:
    own, height = pinned.source, pinned.end - pinned.start + 1
    others = list(sources.holding(pinned.needle, sources.same_language(own.path)))
    places = [(source, at) for source in (own, *others) for at in occurrences(pinned.needle, source.skeleton)]
    context = (pinned.before, pinned.after)
    alike = sum((hash_before(source, at), hash_after(source, at + pinned.size)) == context for source, at in places)
    copies = sum(source is own and match_at(pinned, height, own, at) is not None for source, at in places)
    return Fingerprint(
        size=pinned.size,
        lead=pinned.needle[:2],
        skeleton=short_hash(pinned.needle),
        tokens=pinned.tokens,
        text=pinned.text,
        before=pinned.before,
        after=pinned.after,
        copies=min(copies, MAX_COPIES),
        has_twin_elsewhere=any(source is not own and match_at(pinned, height, source, at) for source, at in places),
        has_unique_context=alike == 1,
    )
