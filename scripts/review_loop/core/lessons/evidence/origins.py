"""Finding the commit that added a pin to the lessons file. No other part of the evidence check reads history."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Unreadable
from review_loop.core.lessons.lesson import LARGEST_FILE, LESSONS_FILE, Pin, lesson_id
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.sections import LESSON_HEADING


class PinOrigins:
    def __init__(self, repository: Repository, tip: str | None) -> None:
        self._repository, self._tip = repository, tip

    def commit_of(self, identifier: str, pin: Pin) -> str | None:
        """The first commit in which this lesson has this pin, or None if no commit has it."""
        for text, commit in self._versions.get(identifier, {}).items():
            if any(pin in lesson.pins for lesson in parse_lessons(text).lessons):
                return commit
        return None

    def is_cut_off(self, commit: str) -> bool:
        """Whether a shallow clone lacks this commit's parents, so that the commit seems to add every file."""
        if not self._repository.is_shallow:
            return False
        has_parents = b"\nparent " in self._repository.content(commit).partition(b"\n\n")[0]
        return has_parents and not self._repository.run("rev-parse", f"{commit}^@")

    @cached_property
    def _versions(self) -> dict[str, dict[str, str]]:
        """For each lesson, every text that it has had and the commit that first had it, oldest first."""
        versions: dict[str, dict[str, str]] = {}
        arguments = ("rev-list", "--topo-order", "--reverse", self._tip or "", "--", LESSONS_FILE)
        for commit in self._repository.run(*arguments).split() if self._tip else ():
            for identifier, text in self._lessons_at(commit):
                versions.setdefault(identifier, {}).setdefault(text, commit)
        return versions

    def _lessons_at(self, commit: str) -> Iterator[tuple[str, str]]:
        try:
            data = Commit(self._repository, commit).read(LESSONS_FILE, LARGEST_FILE) or b""
        except Unreadable:
            raise Unreadable("in history that this clone does not have") from None
        text = data.decode("utf-8-sig", "replace").replace("\r", "" if b"\n" in data else "\n").replace("\0", "")
        starts = [(found.start(), found[1]) for found in LESSON_HEADING.finditer(text)]
        for (start, number), (stop, _) in pairwise([*starts, (len(text), "")]):
            yield lesson_id(int(number)), text[start:stop]
