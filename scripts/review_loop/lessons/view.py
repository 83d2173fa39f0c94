"""The lessons at one ref, checked against the code at that ref. Every command that only reads lessons uses this."""

from collections.abc import Iterable
from datetime import date
from functools import cached_property

from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WORKTREE, Commit, Snapshot, WorkTree
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson, masked
from review_loop.core.lessons.interpret import load_lessons
from review_loop.core.lessons.lesson import LESSONS_FILE, Lesson, State
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.policy.branch import find_protected, protected_if_any
from review_loop.core.policy.policy import Policy, load_policy, who_to_ask
from review_loop.lessons.editing.file import read_on_disk
from review_loop.router.applicable_lessons import moved_from_scope


class LessonView:
    def __init__(self, repository: Repository, ref: str | None, policy_ref: str | None, today: date) -> None:
        """`ref` is a revision, WORKTREE, or None for the protected branch."""
        self.refs, self.today = Refs(repository), today
        self._policy_ref, self.is_protected = policy_ref, ref is None
        self.snapshot: Snapshot
        if ref is None:
            protected = load_policy(repository, find_protected(self.refs, policy_ref))
            protected.require_whole()
            self.policy = protected
            self.name, self.snapshot, self.lessons_file = protected.ref.name, protected.tree, protected.lessons_file
        elif ref == WORKTREE:
            branch = protected_if_any(self.refs, policy_ref)
            self.name, self.snapshot = ref, WorkTree(repository, self.refs.head, branch.ref.commit if branch else None)
            self.lessons_file = load_lessons(
                self.snapshot, {LESSONS_FILE: parse_lessons(read_on_disk(repository.root))}
            )
        else:
            self.name, self.snapshot = ref, Commit(repository, self.refs.resolve(ref, "--ref").commit)
            self.lessons_file = load_lessons(self.snapshot)
            if failure := self.lessons_file.unreadable.get(LESSONS_FILE):
                raise failure
        self._tracker = EvidenceTracker(self.snapshot, self.snapshot.commit)

    @cached_property
    def policy(self) -> Policy | None:
        """None if there is no protected branch yet. At another ref, the policy only helps to name people."""
        if (protected := protected_if_any(self.refs, self._policy_ref)) is None:
            return None
        is_same = isinstance(self.snapshot, Commit) and self.snapshot.commit == protected.ref.commit
        return load_policy(self.refs.repository, protected, self.lessons_file if is_same else None)

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.policy.warnings if self.is_protected and self.policy else ()

    def check(self, lessons: Iterable[Lesson], *, to_show: bool = False) -> list[CheckedLesson]:
        """Pass `to_show` if even unchanged lines will be printed, so that they are masked too."""
        lessons = list(lessons)
        self._tracker.prepare([pin for lesson in lessons if lesson.status is not State.RETIRED for pin in lesson.pins])
        checked = (check_lesson(lesson, self._tracker, self.today) for lesson in lessons)
        return [masked(lesson, self._tracker, only_stale=not to_show) for lesson in checked]

    def files_at(self, paths: Iterable[str]) -> set[str]:
        """Expand folders to their files. A folder or unknown path also gives `path/*`, for files not yet added."""
        files = set(paths)
        folders = tuple(f"{path}/".lstrip("/") for path in files)
        files.update(path for path in self.snapshot.entries if path.startswith(folders))
        files.update(f"{folder}*" for folder in folders if folder[:-1] not in self.snapshot.entries)
        return files

    def covering(self, paths: Iterable[str]) -> list[CheckedLesson]:
        files = self.files_at(paths)
        covering, maybe_moved_in = [], self._tracker.may_have_moved_into(self.lessons_file.lessons, files)
        for lesson in self.lessons_file.lessons:
            in_scope = any(map(lesson.scope.matches, files)) or any(pin.path in files for pin in lesson.pins)
            if lesson.status is State.RETIRED or not (in_scope or maybe_moved_in.intersection(lesson.pins)):
                continue
            (checked,) = self.check([lesson])
            moved_in = (each for each in checked.evidence if each.path in files and lesson.reaches(each.path))
            if in_scope or any(moved_from_scope(lesson, each) for each in moved_in):
                covering.append(checked)
        return covering

    def ask(self, checked: CheckedLesson) -> str | None:
        if self.policy is None:
            return next(iter(checked.lesson.owners), None)
        return who_to_ask(checked.lesson, (each.path for each in checked.evidence), self.policy)
