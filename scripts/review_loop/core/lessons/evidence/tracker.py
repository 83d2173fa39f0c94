"""Checking a pin: are its lines unchanged, moved, reformatted, changed or deleted?"""

from collections.abc import Collection, Iterable
from enum import StrEnum
from itertools import islice
from posixpath import basename
from typing import NamedTuple

from review_loop.core.git.snapshot import Commit, Snapshot, Unreadable, WorkTree
from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.fp1.tokens import SourceFile, skeleton_of
from review_loop.core.languages.roles import is_source
from review_loop.core.lessons.evidence.dead_lines import why_dead
from review_loop.core.lessons.evidence.fingerprint import Excerpt, Fingerprint, LineMatch
from review_loop.core.lessons.evidence.follow import (
    MIN_DISTINCT_BYTES,
    Replacement,
    find_by_fingerprint,
    find_replacement,
    follow_excerpt,
    gap_between_neighbours,
    has_same_surroundings,
)
from review_loop.core.lessons.evidence.homes import may_move
from review_loop.core.lessons.evidence.origins import PinOrigins, former_path
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE, SourceIndex
from review_loop.core.lessons.lesson import Lesson, Pin
from review_loop.core.masking import mask_excerpt, mask_lines
from review_loop.core.text import count

_MAX_LANDMARK_LINES = 6  # Long lines near the pinned ones, used to recognise their file after a rename.
_MAX_SEARCHES_OF_CHANGED_FILES = 3  # After these, indexing all files is cheaper than listing each old tree.


class EvidenceState(StrEnum):
    UNCHANGED = "unchanged"
    MOVED = "moved"
    REFORMATTED = "reformatted"
    CHANGED = "changed"
    DELETED = "deleted"
    UNKNOWN = "unknown"

    @property
    def is_fresh(self) -> bool:
        return self in (EvidenceState.UNCHANGED, EvidenceState.MOVED, EvidenceState.REFORMATTED)


class Evidence(NamedTuple):
    """`path`, `start` and `end` are where the lines are now or, if deleted or unknown, where they were pinned."""

    pin: Pin
    state: EvidenceState
    path: str
    start: int
    end: int
    then: tuple[str, ...] = ()  # The pinned lines, if they are known and have changed.
    now: tuple[str, ...] = ()
    note: str = ""  # Why the state is unknown, or why lines that are still somewhere count as deleted.
    fix: str = ""
    is_mistake: bool = False  # The pin names lines that were never there.


class _CannotCheck(Exception):
    def __init__(self, note: str, fix: str, is_mistake: bool = False) -> None:
        self.note, self.fix, self.is_mistake = note, fix, is_mistake


_REPIN = "pin it again with `review-loop lessons confirm {} --evidence PATH:A-B`"


class EvidenceTracker:
    """Checks pins against one snapshot. `history` is the commit whose lessons file the pins come from."""

    def __init__(self, now: Snapshot, history: str | None, share_with: "EvidenceTracker | None" = None) -> None:
        self._now: SourceIndex = SourceIndex(now, share_with._now if share_with else None)
        self._repository = now.repository
        self._origins = PinOrigins(now.repository, history)
        self._commits: dict[str, str | None] = {}
        self._oids: dict[str, str | None] = {}  # By `commit:path`.
        self._blobs: dict[str, bytes | None] = {}
        self._sources: dict[tuple[str, str], SourceFile] = {}  # By path and blob.
        self._pinned: dict[Pin, Excerpt] = {}  # The lines that each checked pin named, if they are known.
        self._searches = 0

    def check(self, identifier: str, pin: Pin, folder: str = "") -> Evidence:
        """`folder` is that of the lesson's file. Lines that leave it are no longer the lesson's evidence."""
        found = self._locate(identifier, pin)
        if folder and not (found.state.is_fresh or found.then) and (old := self._before_move(identifier, pin, folder)):
            pin, found = old, self._locate(identifier, old)
        if not found.path.startswith(folder) and found.path != pin.path:
            fate = f"are left only in {found.path}, outside {folder}"
        elif not may_move(pin.path, found.path):
            fate = f"are left only in {found.path}, which is not production code"
        elif not (fate := self._why_dead(found)):
            return found
        note = f"its lines {fate}" if found.state.is_fresh else ""
        return _as_pinned(pin, EvidenceState.DELETED)._replace(
            then=found.then, note=note, fix=_REPIN.format(identifier)
        )

    def _why_dead(self, found: Evidence) -> str:
        pinned = self._pinned.get(found.pin) if found.state.is_fresh else None
        now = pinned and self._now.get(found.path)
        return why_dead(pinned, now, found.start) if pinned and now else ""

    def prepare(self, pins: Collection[Pin]) -> None:
        """Read in batches what checking these pins would read one file at a time."""
        self.pinned_files(pins)
        self._now.read_ahead({pin.path for pin in pins})

    def masked(self, identifier: str, evidence: Evidence) -> Evidence:
        """Mask secrets in its lines. That takes their file, since part of a key is not recognised."""
        if evidence.then and evidence.pin not in self._pinned:
            self.check(identifier, evidence.pin)
        pinned, now = self._pinned.get(evidence.pin), self._now.get(evidence.path) if evidence.now else None
        return evidence._replace(
            then=_masked_text(pinned.source, pinned.start, pinned.end) if pinned and evidence.then else (),
            now=_masked_text(now, evidence.start, evidence.end) if now else (),
        )

    def _before_move(self, identifier: str, pin: Pin, folder: str) -> Pin | None:
        """The pin with the path that it had when it was made, if its lessons file has moved since, folder and all."""
        commit = self._commit(pin) or self._origin(identifier, pin)
        path = commit and former_path(pin.path, folder, Commit(self._repository, commit), self._now.snapshot)
        return pin._replace(path=path, commit=commit) if path else None

    def _locate(self, identifier: str, pin: Pin) -> Evidence:
        try:
            try:
                return self._by_fingerprint(identifier, pin) if pin.fingerprint else self._by_commit(identifier, pin)
            except Unreadable as reason:
                raise _CannotCheck(f"{pin.path} is {reason}", "fetch it, or pin lines in another file") from None
        except _CannotCheck as unknown:
            return _as_pinned(pin, EvidenceState.UNKNOWN)._replace(
                note=unknown.note, fix=unknown.fix.format(identifier), is_mistake=unknown.is_mistake
            )

    def may_have_moved_into(self, lessons: Iterable[Lesson], paths: Collection[str]) -> set[Pin]:
        """The pins whose lines could have moved into one of these files. Most pins are ruled out cheaply."""
        entries, by_language = self._now.snapshot.entries, dict[str, list[str]]()
        for path in paths:
            if path in entries and entries[path].is_file:
                by_language.setdefault(language_group(path), []).append(path)
        pins = [pin for lesson in lessons for pin in lesson.pins if language_group(pin.path) in by_language]
        oids = self._pinned_oids(pins)
        pins = [pin for pin in pins if not (pin in oids and pin.path in entries and oids[pin] == entries[pin.path].oid)]
        olds, skeletons = self.pinned_files(pins), {key: self._now.skeletons(each) for key, each in by_language.items()}
        return {
            pin
            for pin in pins
            if _may_be_in(pin, olds.get(pin), skeletons[language_group(pin.path)], pin.path not in entries)
            and (pin.path in paths or not self._has_only_twins_in(pin, by_language[language_group(pin.path)]))
        }

    def pinned_files(self, pins: Collection[Pin]) -> dict[Pin, bytes]:
        """The file of each pin at its commit, if this clone has that. All are read in one batch."""
        oids = self._pinned_oids(pins)
        unread = list(set(oids.values()) - self._blobs.keys())
        for oid, found in zip(unread, self._repository.objects(unread, LARGEST_SOURCE), strict=True):
            self._blobs[oid] = found.data if found else None
        return {pin: data for pin, oid in oids.items() if (data := self._blobs[oid]) is not None}

    def _pinned_oids(self, pins: Collection[Pin]) -> dict[Pin, str]:
        self._resolve(pins)
        commits = {pin: self._commits.get(pin.commit or "") for pin in pins if pin.path.isprintable()}
        names = {pin: f"{commit}:{pin.path}" for pin, commit in commits.items() if commit}
        unknown = sorted(set(names.values()) - self._oids.keys())
        for name, found in zip(unknown, self._repository.infos(unknown), strict=True):
            self._oids[name] = found.oid if found and found.kind == "blob" else None
        return {pin: oid for pin, name in names.items() if (oid := self._oids[name])}

    def _has_only_twins_in(self, pin: Pin, paths: list[str]) -> bool:
        if not (commit := self._commit(pin)):
            return False
        then = Commit(self._repository, commit)
        try:
            pinned = self._excerpt(then, pin)
            if pin.fingerprint and Fingerprint.parse(pin.fingerprint).text != pinned.text:
                return False
            own, text = self._now.get(pin.path), b"\n".join([b"", *pinned.lines])
            if own and 0 < pinned.source.data.count(text) <= own.data.count(text):
                return True  # No copy has left its own file.
            is_file_gone = pin.path not in self._now.snapshot.entries
            landmarks = _landmarks(pinned.source, pinned.start, pinned.end) if is_file_gone else []
            return not any(_has_most_landmarks(each, landmarks) for each in self._now.skeletons(paths)) and not any(
                follow_excerpt(pinned, now) and follow_excerpt(pinned, now, self._old_versions_of(pinned, now, then))
                for now in self._now.holding(pinned.needle, paths)
                if pinned.size >= MIN_DISTINCT_BYTES
                or now.skeleton.count(pinned.needle) < 2
                or has_same_surroundings(pinned, now)
            )
        except (_CannotCheck, Unreadable, ValueError):
            return False

    def _by_commit(self, identifier: str, pin: Pin) -> Evidence:
        commit = self._commit(pin)
        then: Snapshot
        if commit:
            then = Commit(self._repository, commit)
        elif (commit := self._origins.commit_of(identifier, pin)) and self._origins.is_cut_off(commit):
            raise _CannotCheck("this shallow clone lacks the commit that it was pinned at", "git fetch --unshallow")
        elif commit:
            then = Commit(self._repository, commit)
        elif isinstance(self._now.snapshot, WorkTree) and not pin.commit:
            then = self._now.snapshot  # The pin is not committed yet.
        else:
            raise _CannotCheck(f"commit {pin.commit} is not in this clone", f"fetch it, or {_REPIN}")
        return self._follow(pin, self._excerpt(then, pin), then)

    def _by_fingerprint(self, identifier: str, pin: Pin) -> Evidence:
        try:
            wanted = Fingerprint.parse(pin.fingerprint or "")
        except ValueError:
            raise _CannotCheck("its fingerprint is damaged, or from a later version", f"upgrade, or {_REPIN}") from None
        if known := self._excerpt_at(pin, wanted, self._commit(pin)):
            return self._follow(pin, *known)
        start, end = pin.start or 1, pin.end or 1
        now = self._now.get(pin.path)
        if now and (match := find_by_fingerprint(wanted, start, end, now, is_own_file=True)):
            return _fresh_evidence(pin, now, match)
        if known := self._excerpt_at(pin, wanted, self._origin(identifier, pin)):
            return self._follow(pin, *known)
        gap = gap_between_neighbours(wanted, start, now) if now else None
        size = now.offsets[gap.stop - 1] - now.offsets[gap.start - 1] if now and gap else 0
        # If code of about the same size is in the old place, the lines were edited, and any match elsewhere is a copy.
        paths = [] if abs(size - wanted.size) <= wanted.size / 3 else self._now.same_language(pin.path)
        for other in sorted(
            self._now.matching_fingerprint(wanted, paths), key=lambda now: not may_move(pin.path, now.path)
        ):
            if match := find_by_fingerprint(wanted, start, end, other, is_own_file=False):
                return _fresh_evidence(pin, other, match)
        if now is None or not now.lines or gap == range(0):
            return _as_pinned(pin, EvidenceState.DELETED)
        if gap is None:  # The old neighbours are gone, so the lines now there may be unrelated. Show none.
            return _as_pinned(pin, EvidenceState.CHANGED)
        last = max(line for line in gap if now.rows[line - 1])
        return Evidence(pin, EvidenceState.CHANGED, pin.path, gap.start, last, now=_text(now, gap.start, last))

    def _origin(self, identifier: str, pin: Pin) -> str | None:
        try:
            return self._origins.commit_of(identifier, pin)
        except Unreadable:
            return None

    def _excerpt_at(self, pin: Pin, wanted: Fingerprint, commit: str | None) -> tuple[Excerpt, Snapshot] | None:
        """The pinned lines in this commit, if it has them. They may have been pinned before they were committed."""
        if commit is None:
            return None
        then = Commit(self._repository, commit)
        try:
            pinned = self._excerpt(then, pin)
        except (_CannotCheck, Unreadable):
            return None
        return (pinned, then) if (pinned.text, pinned.size) == (wanted.text, wanted.size) else None

    def _follow(self, pin: Pin, pinned: Excerpt, then: Snapshot) -> Evidence:
        self._pinned[pin] = pinned
        now = self._now.get(pin.path)
        if now and now.data == pinned.source.data:
            return _fresh_evidence(pin, now, LineMatch(pinned.start, pinned.end, True), pinned)
        if now and (match := follow_excerpt(pinned, now)):
            return _fresh_evidence(pin, now, match, pinned)
        replacement = find_replacement(pinned, now) if now else None
        if not (replacement and replacement.is_an_edit) and (moved := self._find_in_other_files(pin, pinned, then)):
            return moved
        old = _text(pinned.source, pinned.start, pinned.end)
        if now is None:
            now, replacement = self._edited_in_renamed_file(pinned)
        if now and replacement:
            new = _text(now, replacement.start, replacement.end)
            return Evidence(pin, EvidenceState.CHANGED, now.path, replacement.start, replacement.end, old, new)
        return _as_pinned(pin, EvidenceState.DELETED)._replace(then=old)

    def _edited_in_renamed_file(self, pinned: Excerpt) -> tuple[SourceFile | None, Replacement | None]:
        """If the pinned file was renamed, return the renamed file and the edited lines in it."""
        then = pinned.source
        landmarks = _landmarks(then, pinned.start, pinned.end)
        paths = self._now.near(then.path)
        for path, skeleton in zip(paths, self._now.skeletons(paths), strict=True):
            if _has_most_landmarks(skeleton, landmarks) and (renamed := self._now.get(path)):
                replacement = find_replacement(pinned, renamed)
                if replacement and replacement.is_an_edit:
                    return renamed, replacement
        return None, None

    def _find_in_other_files(self, pin: Pin, pinned: Excerpt, then: Snapshot) -> Evidence | None:
        entries = self._now.snapshot.entries
        self._searches += 1
        if self._searches <= _MAX_SEARCHES_OF_CHANGED_FILES:
            paths = [path for path in self._now.same_language(pin.path) if then.entries.get(path) != entries[path]]
            files = list(self._now.holding(pinned.needle, paths))
        else:
            files = list(self._now.holding_in_same_language(pinned, pin.path))
        in_context = {now.path for now in files if has_same_surroundings(pinned, now)}
        if pinned.size < MIN_DISTINCT_BYTES and sum(now.skeleton.count(pinned.needle) for now in files) > 1:
            files = [now for now in files if now.path in in_context]  # Such as `done(); }})`, which is everywhere.
        files.sort(key=lambda now: (now.path not in in_context, basename(now.path) != basename(pin.path)))
        files.sort(key=lambda now: not may_move(pin.path, now.path))
        for now in files[:20]:
            if follow_excerpt(pinned, now) and (
                match := follow_excerpt(pinned, now, self._old_versions_of(pinned, now, then))
            ):
                return _fresh_evidence(pin, now, match, pinned)
        if pin.path not in entries:  # The file may have been renamed to another extension, or to none.
            copies = self._now.stored_as(self._oids.get(f"{then.commit}:{pin.path}") or then.oid_of(pin.path))
            for path in sorted(copies, key=lambda path: not may_move(pin.path, path)):
                if path not in then.entries:
                    return Evidence(pin, EvidenceState.MOVED, path, pinned.start, pinned.end)
        return None

    def _old_versions_of(self, pinned: Excerpt, now: SourceFile, then: Snapshot) -> list[SourceFile]:
        """The old files that `now` may come from. Lines that were already in one of them are a twin, not a move."""
        old = SourceIndex(then, self._now)
        if source := old.get(now.path):
            return [source]
        gone = [path for path in old.same_language(pinned.source.path) if path not in self._now.snapshot.entries]
        if has_same_surroundings(pinned, now):
            oid = self._now.snapshot.entries[now.path].oid
            gone = [path for path in gone if basename(path) == basename(now.path) or then.entries[path].oid == oid]
        return list(old.holding(pinned.needle, gone))

    def _excerpt(self, then: Snapshot, pin: Pin) -> Excerpt:
        oid = self._oids.get(f"{then.commit}:{pin.path}") if isinstance(then, Commit) else None
        if not (oid and (data := self._blobs.get(oid))):
            data = then.read(pin.path, LARGEST_SOURCE)
            return _excerpt_of(None if data is None else SourceFile(pin.path, data), then, pin)
        if (pin.path, oid) not in self._sources:
            self._sources[pin.path, oid] = SourceFile(pin.path, data)
        return _excerpt_of(self._sources[pin.path, oid], then, pin)

    def _commit(self, pin: Pin) -> str | None:
        if pin.commit not in self._commits:
            self._resolve([pin])
        return self._commits.get(pin.commit or "")

    def _resolve(self, pins: Iterable[Pin]) -> None:
        typed = list({pin.commit for pin in pins if pin.commit and pin.commit not in self._commits})
        found = self._repository.objects((f"{commit}^{{commit}}" for commit in typed), LARGEST_SOURCE)
        for commit, info in zip(typed, found, strict=True):
            # A branch or tag could have the same name as a short id.
            self._commits[commit] = info.oid if info and info.oid.startswith(commit) else None


def _landmarks(then: SourceFile, start: int, end: int) -> list[bytes]:
    return sorted(dict.fromkeys(then.rows[max(0, start - 20) : end + 20]), key=len)[-_MAX_LANDMARK_LINES:]


def _has_most_landmarks(skeleton: bytes, landmarks: list[bytes]) -> bool:
    missing = (mark for mark in reversed(landmarks) if mark not in skeleton)
    enough_to_fail = (len(landmarks) + 1) // 2  # Searching on after that would only take time.
    return len(list(islice(missing, enough_to_fail))) < enough_to_fail


def _may_be_in(pin: Pin, then: bytes | None, skeletons: list[bytes], is_file_gone: bool) -> bool:
    needle = None
    if then is not None and pin.start and pin.end:
        landmarks = _landmarks(SourceFile(pin.path, then), pin.start, pin.end) if is_file_gone else []
        if any(_has_most_landmarks(skeleton, landmarks) for skeleton in skeletons):
            return True
        lines = then.split(b"\n", pin.end)[pin.start - 1 : pin.end]
        needle = skeleton_of(b"".join(lines).removeprefix(b"\xef\xbb\xbf"))
    if pin.fingerprint:
        try:
            wanted = Fingerprint.parse(pin.fingerprint)
        except ValueError:
            return False
        if needle is None or not wanted.candidates(needle):  # The lines were pinned before their commit.
            return any(map(wanted.candidates, skeletons))
    return needle is None or any(needle in skeleton for skeleton in skeletons)


def _excerpt_of(source: SourceFile | None, then: Snapshot, pin: Pin) -> Excerpt:
    at = f"at {then.commit[:7]}" if isinstance(then, Commit) else "on disk"
    if source is None:
        raise _CannotCheck(f"{pin.path} does not exist {at}", f"correct the path, or {_REPIN}", True)
    start, end = pin.start or 1, pin.end or len(source.lines)
    if end > len(source.lines):
        note = f"line {end} is past the end of {pin.path}, which has {count(len(source.lines), 'line')} {at}"
        raise _CannotCheck(note, f"correct the range, or {_REPIN}", True)
    if not source.skeleton:
        raise _CannotCheck(f"{pin.path} is empty {at}", _REPIN, True)
    while source.offsets[start - 1] == source.offsets[end]:  # A lone bracket is identified by the code next to it.
        start, end = (start - 1, end) if source.offsets[start - 1] else (start, end + 1)
    return Excerpt(source, start, end)


def _fresh_evidence(pin: Pin, now: SourceFile, match: LineMatch, pinned: Excerpt | None = None) -> Evidence:
    was = (pin.path, pinned.start if pinned else pin.start)
    if not match.is_exact or (pinned and pinned.source.has_crlf != now.has_crlf):
        state = EvidenceState.REFORMATTED
    else:
        state = EvidenceState.UNCHANGED if was == (now.path, match.start) else EvidenceState.MOVED
    return Evidence(pin, state, now.path, match.start, match.end, now=_text(now, match.start, match.end))


def _as_pinned(pin: Pin, state: EvidenceState) -> Evidence:
    return Evidence(pin, state, pin.path, pin.start or 1, pin.end or 1)


def _text(source: SourceFile, start: int, end: int) -> tuple[str, ...]:
    return tuple(line.decode(errors="replace") for line in source.lines[start - 1 : end])


def _masked_text(source: SourceFile, start: int, end: int) -> tuple[str, ...]:
    text = source.data.decode(errors="replace").removesuffix("\n")
    if is_source(source.path):
        return tuple(mask_excerpt(text, start, end, source.path))
    return tuple(mask_lines(text.split("\n"), source.path)[start - 1 : end])
