"""Where a pin comes from: the commit that added it to a lessons file, and its path before that file's folder moved.

No other part of the evidence check reads history.
"""

import posixpath
from collections.abc import Iterator
from itertools import pairwise, takewhile
from operator import eq

from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Snapshot, Unreadable
from review_loop.core.globs import parent_folders
from review_loop.core.lessons.lesson import LARGEST_FILE, LESSONS_FILE, Pin, lesson_id
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.sections import LESSON_HEADING


class PinOrigins:
    def __init__(self, repository: Repository, tip: str | None) -> None:
        self._repository, self._tip = repository, tip
        self._by_file: dict[str, dict[str, dict[str, str]]] = {}

    def commit_of(self, identifier: str, pin: Pin) -> str | None:
        """The first commit in which this lesson has this pin, or None if no commit has it."""
        for folder in parent_folders(pin.path):  # Only the file of a folder above the lines can pin them.
            for text, commit in self._versions(folder + LESSONS_FILE).get(identifier, {}).items():
                typed = (each for lesson in parse_lessons(text).lessons for each in lesson.pins)
                if any(_is_typed_as(pin, each, folder) for each in typed):
                    return commit
        return None

    def is_cut_off(self, commit: str) -> bool:
        """Whether a shallow clone lacks this commit's parents, so that the commit seems to add every file."""
        if not self._repository.is_shallow:
            return False
        has_parents = b"\nparent " in self._repository.content(commit).partition(b"\n\n")[0]
        return has_parents and not self._repository.run("rev-parse", f"{commit}^@")

    def _versions(self, file: str) -> dict[str, dict[str, str]]:
        """For each lesson, every text that it has had and the commit that first had it, oldest first."""
        if file not in self._by_file:
            versions: dict[str, dict[str, str]] = {}
            exists = self._tip and (file == LESSONS_FILE or file in Commit(self._repository, self._tip).entries)
            for commit, name in self._history(file, self._tip) if self._tip and exists else ():
                for identifier, text in self._lessons_at(commit, name):
                    versions.setdefault(identifier, {}).setdefault(text, commit)
            self._by_file[file] = versions
        return self._by_file[file]

    def _history(self, file: str, tip: str) -> list[tuple[str, str]]:
        """Each commit that edits the file, oldest first, with the name that the file had then."""
        commits = self._repository.run("rev-list", "--topo-order", "--reverse", tip, "--", f":(literal){file}").split()
        former = self._former_name(file, commits[0]) if commits and file != LESSONS_FILE else None
        return [*(self._history(former, f"{commits[0]}^") if former else ()), *((commit, file) for commit in commits)]

    def _former_name(self, file: str, commit: str) -> str | None:
        options = "-r", "-z", "--no-commit-id", "--name-status", "--find-renames", "--diff-filter=R"
        records = self._repository.records("diff-tree", *options, commit, "--", f":(glob)**/{LESSONS_FILE}")
        return dict(zip(records[2::3], records[1::3], strict=True)).get(file)

    def _lessons_at(self, commit: str, file: str) -> Iterator[tuple[str, str]]:
        try:
            data = Commit(self._repository, commit).read(file, LARGEST_FILE) or b""
        except Unreadable:
            raise Unreadable("in history that this clone does not have") from None
        text = data.decode("utf-8-sig", "replace").replace("\r", "" if b"\n" in data else "\n").replace("\0", "")
        starts = [(found.start(), found[1]) for found in LESSON_HEADING.finditer(text)]
        for (start, number), (stop, _) in pairwise([*starts, (len(text), "")]):
            yield lesson_id(int(number)), text[start:stop]


def former_path(path: str, folder: str, then: Snapshot, now: Snapshot) -> str | None:
    """The path that a file had `then`, if the folder of the lessons file that pins it has moved since."""
    if path in then.entries:
        return None
    ending = f"/{path.removeprefix(folder)}"
    gone = [each for each in then.entries if f"/{each}".endswith(ending) and each not in now.entries]
    # If several folders moved together, each has kept the end of its path.
    shared = {each: sum(takewhile(bool, map(eq, each.split("/")[::-1], path.split("/")[::-1]))) for each in gone}
    best = [each for each in gone if shared[each] == max(shared.values())]
    return best[0] if len(best) == 1 else None


def _is_typed_as(pin: Pin, typed: Pin, folder: str) -> bool:
    """Whether a pin in the file of this folder is `pin`, with its path from the folder or from the top."""
    return typed._replace(path=pin.path) == pin and pin.path in (typed.path, posixpath.normpath(folder + typed.path))
