"""All the lessons files of a repository during one edit. Nothing is written until the edit is whole."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.files import lessons_files
from review_loop.core.lessons.lesson import LESSONS_FILE, REPAIR, Lesson, LessonsFile
from review_loop.core.lessons.parse import parse_lessons, read_rule_file
from review_loop.lessons.editing.file import LessonsEditor, encode_lessons, read_on_disk, replace_on_disk


class LessonFileSet:
    """Its lessons are as typed, so their paths are relative to their own file's folder."""

    def __init__(self, paths: Iterable[str], read: Callable[[str], str]) -> None:
        self.paths, self._read = list(dict.fromkeys([LESSONS_FILE, *paths])), read
        self._originals: dict[str, str] = {}
        self._parsed: dict[str, LessonsFile] = {}
        self.edited: dict[str, str] = {}  # The new text of each file that differs.

    @classmethod
    def on_disk(cls, tree: Snapshot) -> Self:
        return cls(lessons_files(tree), lambda path: read_on_disk(tree.repository.root, path))

    @classmethod
    def in_commit(cls, commit: Snapshot) -> Self:
        return cls(lessons_files(commit), lambda path: read_rule_file(commit, path) or "")

    def text(self, path: str) -> str:
        if path not in self._originals:
            self._originals[path] = self._read(path)
        return self.edited.get(path, self._originals[path])

    def set_text(self, path: str, text: str) -> None:
        if text != self.text(path):
            encode_lessons(text)  # Refuse what cannot be saved before any file is.
            self.edited[path] = text
            self._parsed.pop(path, None)
            if path not in self.paths:
                self.paths.append(path)

    def parsed(self, path: str) -> LessonsFile:
        if path not in self._parsed:
            self._parsed[path] = parse_lessons(self.text(path), path)
        return self._parsed[path]

    def lessons_to_edit(self, path: str) -> tuple[Lesson, ...]:
        if self.parsed(path).has_conflict:
            raise Failure(f"{path} has merge conflict markers, so nothing was written.", REPAIR)
        return self.parsed(path).lessons

    def readable(self) -> dict[str, LessonsFile]:
        """The files that can be read, so that one team's broken file does not stop another's edit."""
        for path in self.paths:
            with suppress(Failure):
                self.parsed(path)
        return {path: self._parsed[path] for path in self.paths if path in self._parsed}

    def lessons(self) -> list[Lesson]:
        return [lesson for parsed in self.readable().values() for lesson in parsed.lessons]

    def find(self, typed_id: str) -> Lesson:
        try:
            return LessonsFile(tuple(self.lessons())).find(typed_id, f"in any {LESSONS_FILE}")
        except Failure:
            for path in self.paths:  # A file that cannot be read or has a conflict is the likelier cause.
                self.lessons_to_edit(path)
            raise

    @contextmanager
    def editing(self, path: str) -> Iterator[LessonsEditor]:
        """Pass the editor only lessons that were parsed since this file's last edit."""
        self.lessons_to_edit(path)
        editor = LessonsEditor(self.text(path))
        yield editor
        self.set_text(path, str(editor))

    def save(self, root: Path) -> None:
        """Write each file whole, in the order of the edits. After a kill, running the command again does the rest."""
        for path, text in self.edited.items():
            replace_on_disk(root, path, self._originals[path], text)
        with suppress(OSError):
            (root / f"{LESSONS_FILE}.lock").unlink()  # Version 0.4.0 left one when it was killed.
