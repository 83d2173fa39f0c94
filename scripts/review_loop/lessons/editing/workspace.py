"""What every edit of the lessons file works with: the code on disk, and the commits that a pin can name."""

import os
from collections.abc import Collection, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Snapshot, WorkTree
from review_loop.core.lessons import values
from review_loop.core.lessons.evidence.pinning import make_pin
from review_loop.core.lessons.evidence.sources import SourceIndex
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson, with_masked_lines
from review_loop.core.lessons.lesson import Lesson, Pin
from review_loop.core.lines import format_range
from review_loop.core.masking import remember_secrets_in
from review_loop.core.policy.branch import protected_if_any


class EditResult(NamedTuple):
    """What an edit did."""

    summary: str
    lessons: Sequence[CheckedLesson] = ()  # As they now stand.
    details: Sequence[str] = ()
    warnings: Sequence[str] = ()


class LessonWorkspace:
    def __init__(
        self, repository: Repository, folder: Path, policy_ref: str | None, today: date, tree: Snapshot | None = None
    ) -> None:
        """`tree` is the code to pin, if that is not what is on disk."""
        self.refs, self.root, self.today = Refs(repository), repository.root, today
        self.protected = protected_if_any(self.refs, policy_ref)
        self.tree = tree or WorkTree(repository, self.refs.head, self.protected.ref.commit if self.protected else None)
        self._folder = folder
        self._sources = SourceIndex(self.tree)
        self._tracker = EvidenceTracker(self.tree, self.refs.head)

    def check(self, lesson: Lesson) -> CheckedLesson:
        return with_masked_lines(check_lesson(lesson, self._tracker, self.today), self.tree, self.refs.head)

    def follow(self, pin: Pin) -> Evidence:
        return self._tracker.check("", pin)

    def pin(self, place: Pin) -> Pin:
        pin = make_pin(self._sources, place, self._lasting)
        self.learn_secrets(pin.path)
        return pin

    def learn_secrets(self, path: str) -> None:
        """So that a password of this file is known where a person or a finding repeats it bare."""
        remember_secrets_in("\n".join(file_lines(self.tree, path) or ()), path)

    def pin_typed(self, typed: str) -> list[Pin]:
        # The whole argument is one place if such a file exists, whatever its name holds.
        path, _, lines = typed.rpartition(":")
        try:
            if self.path(path) in self.tree.entries:
                ranges = [values.read_pin(each.strip(), "-") for each in lines.split(",")]
                places = [each._replace(path=path) for each in ranges] if all(each.start for each in ranges) else []
            else:
                places = [Pin(typed)] if self.path(typed) in self.tree.entries else values.read_pins([typed])
        except ValueError:
            places = []
        if not places:
            raise Failure(f"the evidence {typed!r} is not a place.", "give it as PATH:A-B, the lower line first")
        for place in places:
            self._refuse_other_version(place)
        return [self.pin(place._replace(path=self.path(place.path))) for place in places]

    def path(self, typed: str) -> str:
        return repository_path(typed, self.root, self._folder, self.tree.entries)

    def scope_from_here(self, typed: str) -> str:
        """A pattern that starts with `.` or `..`."""
        if self._folder.resolve() == self.root:
            return typed
        path = self.path(typed)
        return f"/{path}/" if path and (self.root / path).is_dir() else f"/{path}"

    def _refuse_other_version(self, place: Pin) -> None:
        """A permalink's line numbers belong to its commit, and may name other code on disk."""
        if place.commit:
            found = self.follow(place)
            if found.state is not EvidenceState.UNCHANGED:
                where = f"{found.path}:{format_range(found.start, found.end)}" if found.state.is_fresh else "PATH:A-B"
                fault = f"the lines of {place.path} at {place.commit[:10]} are not at the same place on disk."
                raise Failure(fault, f"give them as they are on disk: --evidence {where}")

    @cached_property
    def _lasting(self) -> list[str]:
        head = self.refs.head
        fork = self.refs.merge_base(self.protected.ref.commit, head) if self.protected and head else None
        return [fork] if fork else []


def repository_path(typed: str, root: Path, folder: Path, known: Collection[str]) -> str:
    """A path typed in `folder`, as git names it. One that exists only from the top of the repository is read so."""
    readings = []
    for text in dict.fromkeys((typed, typed.replace("\\", "/"))):
        for start in (folder.resolve(), root):
            full = Path(os.path.normpath(start / text))
            full = full if full.is_relative_to(root) else full.parent.resolve() / full.name
            if full.is_relative_to(root):
                readings.append("/".join(full.relative_to(root).parts))
    readings.append(typed.lstrip("/"))
    existing = (path for path in readings if path in known or (".." not in path and os.path.isdir(root / path)))
    return next(existing, readings[0])
