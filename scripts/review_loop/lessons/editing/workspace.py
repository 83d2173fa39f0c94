"""What every edit of a lessons file needs: the code on disk, the protected branch, and a way to pin lines."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from review_loop.core.errors import Failure
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.locks import locked
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Snapshot, WorkTree
from review_loop.core.globs import Patterns, literal_pattern
from review_loop.core.lessons.evidence.pinning import make_pin
from review_loop.core.lessons.evidence.sources import SourceIndex
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.files import lessons_files
from review_loop.core.lessons.health import CheckedLesson, check_lesson, masked
from review_loop.core.lessons.interpret import interpret_lesson, load_lessons, path_index
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson, Pin
from review_loop.core.lessons.scopes import split_pattern
from review_loop.core.lessons.values import read_pin, read_pins, read_scope
from review_loop.core.lines import format_location
from review_loop.core.masking import remember_secrets_in
from review_loop.core.policy.branch import protected_if_any
from review_loop.lessons.editing.file_set import LessonFileSet

if TYPE_CHECKING:
    from review_loop.lessons.editing.trial import TriggerTrial


class EditResult(NamedTuple):
    summary: str
    lessons: Sequence[CheckedLesson] = ()  # As they are after the edit.
    details: Sequence[str] = ()
    warnings: Sequence[str] = ()
    files: Sequence[str] = ()  # The lessons files to commit.
    trial: "TriggerTrial | None" = None


class LessonWorkspace:
    def __init__(
        self, repository: Repository, folder: Path, policy_ref: str | None, today: date, tree: Snapshot | None = None
    ) -> None:
        """Typed paths are relative to `folder`. `tree` is the code to pin, by default what is on disk."""
        self.repository, self.refs, self.root, self.today = repository, Refs(repository), repository.root, today
        self.protected = protected_if_any(self.refs, policy_ref)
        tip = self.protected.ref.commit if self.protected else None
        self.protected_tree = Commit(repository, tip) if tip else None
        self.tree = tree or WorkTree(repository, self.refs.head, tip)
        self._folder = folder
        self._sources = SourceIndex(self.tree)
        self._tracker = EvidenceTracker(self.tree, self.refs.head)

    @classmethod
    def here(cls, policy_ref: str | None) -> Self:
        return cls(Repository(Path.cwd()), Path.cwd(), policy_ref, date.today())

    @contextmanager
    def editing(self) -> Iterator[LessonFileSet]:
        """The lessons files on disk, under a lock. They are saved at the end, unless something is raised."""
        with locked(self.root):
            files = LessonFileSet.on_disk(self.tree)
            yield files
            files.save(self.root)

    def interpret(self, typed: Lesson) -> Lesson:
        """The lesson as reviews read it, with its paths from the top of the repository."""
        return interpret_lesson(typed, self.tree)[0]

    def merged_lessons(self) -> tuple[Lesson, ...]:
        return load_lessons(self.protected_tree).lessons if self.protected_tree else ()

    def known_lessons(self) -> list[Lesson]:
        return [*map(self.interpret, LessonFileSet.on_disk(self.tree).lessons()), *self.merged_lessons()]

    def signature(self, person: str | None) -> str:
        return ", ".join(filter(None, (one_line(person or ""), str(self.today))))

    def check(self, lesson: Lesson) -> CheckedLesson:
        return masked(check_lesson(lesson, self._tracker, self.today), self._tracker)

    def follow(self, pin: Pin) -> Evidence:
        return self._tracker.check("", pin)

    def evidence_of(self, lesson: Lesson) -> list[Evidence]:
        """With its lines unmasked, so not to be shown."""
        return [self._tracker.check(lesson.id, pin, lesson.folder) for pin in lesson.pins]

    def pin(self, path: str, start: int | None, end: int | None) -> Pin:
        pin = make_pin(self._sources, Pin(path, start, end), self._merge_base)
        self.remember_secrets(path)
        return pin

    def remember_secrets(self, path: str) -> None:
        """Make this file's passwords known to the mask, in case a why or a finding repeats one."""
        remember_secrets_in("\n".join(file_lines(self.tree, path) or ()), path)

    def pin_argument(self, typed: str) -> list[Pin]:
        # If a file of that name exists, commas and colons in its name are taken literally.
        path, _, lines = typed.rpartition(":")
        try:
            if self.path(path) in self.tree.entries:
                ranges = [read_pin(each.strip(), path) for each in lines.split(",")]
                places = [each._replace(path=path) for each in ranges] if all(each.start for each in ranges) else []
            else:
                places = [Pin(typed)] if self.path(typed) in self.tree.entries else read_pins([typed])
        except ValueError:
            places = []
        if not places:
            raise Failure(f"the evidence {typed!r} is not a place.", "give it as PATH:A-B, the lower line first")
        for place in places:
            # A permalink's line numbers belong to its commit, and may name other code on disk.
            if place.commit and (found := self.follow(place)).state is not EvidenceState.UNCHANGED:
                where = format_location(found.path, found.start, found.end) if found.state.is_fresh else "PATH:A-B"
                fault = f"the lines of {place.path} at {place.commit[:10]} are not at the same place on disk."
                raise Failure(fault, f"give them as they are on disk: --evidence {where}")
        return [self.pin(self.path(place.path), place.start, place.end) for place in places]

    def path(self, typed: str) -> str:
        return repository_path(typed, self.root, self._folder, self.tree.entries)

    def scope_arguments(self, typed: Iterable[str], kind: Kind) -> list[str]:
        """The patterns in the `--scope` values, made relative to the top of the repository."""
        return [pattern for each in typed for pattern in self._scope_argument(each, kind)]

    def file_in(self, typed_folder: str) -> str:
        """The lessons file of the folder that `--folder` names, which need not exist yet."""
        folder = self.path(typed_folder.removesuffix(LESSONS_FILE) or ".") if typed_folder != "/" else ""
        if folder and not any(path.startswith(f"{folder}/") for path in self.tree.entries):
            fix = "name a folder that holds tracked files, or / for the top"
            raise Failure(f"{typed_folder} is not a folder in this repository.", fix)
        file = f"{folder}/{LESSONS_FILE}".lstrip("/")
        if folder and file not in lessons_files(self.tree, file):
            raise Failure(f"{file} would not be read, since {folder} is vendored or a fixture.", "name a folder above")
        return file

    def _scope_argument(self, typed: str, kind: Kind) -> list[str]:
        paths, index = self.tree.entries, path_index(self.tree)
        if typed in paths:
            return [literal_pattern(typed)]
        patterns = [each for item in read_scope([one_line(typed)]) for each in split_pattern(item, index, kind)]
        patterns = [self._anchor_scope(each) if re.match(r"\.\.?(?:/|$)", each) else each for each in patterns]
        moved = {pattern: self.path(pattern) for pattern in Patterns(patterns).unused(paths)}
        still_unused = Patterns(moved.values()).unused(paths)
        return [moved[each] if each in moved and moved[each] not in still_unused else each for each in patterns]

    def _anchor_scope(self, typed: str) -> str:
        """Rewrite a pattern that starts with `.` or `..` so that it starts at the top of the repository."""
        if self._folder.resolve() == self.root:
            return typed
        path = self.path(typed)
        return f"/{path}/" if path and (self.root / path).is_dir() else f"/{path}"

    @cached_property
    def _merge_base(self) -> str | None:
        head = self.refs.head
        return self.refs.merge_base(self.protected.ref.commit, head) if self.protected and head else None


def repository_path(typed: str, root: Path, folder: Path, known: Collection[str]) -> str:
    """Convert a path typed in `folder` to git's name for it. If nothing is there, try it from the top."""
    candidates = []
    for text in dict.fromkeys((typed, typed.replace("\\", "/"))):
        for start in (folder.resolve(), root):
            full = Path(os.path.normpath(start / text))
            full = full if full.is_relative_to(root) else full.parent.resolve() / full.name
            if full.is_relative_to(root):
                candidates.append("/".join(full.relative_to(root).parts))
    candidates.append(typed.lstrip("/"))
    existing = (path for path in candidates if path in known or (".." not in path and os.path.isdir(root / path)))
    return next(existing, candidates[0])


def one_line(text: str) -> str:
    return " ".join(text.split())
