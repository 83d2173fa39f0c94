"""The paths in a folder's lessons file. They are typed relative to the folder, and reach nothing outside it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from review_loop.core.globs import Patterns, alternatives_of, pattern_in_folder
from review_loop.core.lessons.lesson import LESSONS_FILE, Lesson, Misreading, Problem, State
from review_loop.core.lessons.scopes import PathIndex, interpret_scope
from review_loop.core.text import shorten


class FolderIndex(PathIndex):
    """The paths in one folder, relative to it. It also knows them when they are typed from the repository's top."""

    def __init__(self, folder: str, repository: PathIndex) -> None:
        super().__init__({path.removeprefix(folder) for path in repository.under(folder)})
        self.folder, self.start = folder, f"{folder} (this file reaches nothing outside it)"
        parts = list(map(re.escape, folder.split("/")[:-1]))
        tails = "|".join("/".join(parts[at:]) for at in range(len(parts)))
        self._own_name = re.compile(rf"(?:/?{'/'.join(parts)}|\*\*/(?:{tails})|{parts[-1]}(?=/?$))(?:/|$)")

    def match(self, pattern: str) -> bool:
        return any(map(super().match, self.relative_patterns(pattern)))

    def relative_patterns(self, pattern: str) -> Iterator[str]:
        """Yield what a pattern means in the folder, which is nothing for a part that leaves it."""
        for each in alternatives_of(pattern):
            if ".." in each.split("/"):
                if (path := self._resolve(each)) is not None:
                    yield f"/{path}" if path else "**"
            elif (own := self._own_name.match(each)) and not super().match(each):
                rest = each[own.end() :]
                is_in_namesake = own[0].strip("/") in self.folders and not super().match(f"/{rest}")
                yield each if is_in_namesake else f"/{rest}" if rest else "**"
            else:
                yield each

    def relative_path(self, typed: str) -> str | None:
        """The path of a pin in the folder, or None if it is outside."""
        path = self._resolve(typed) or None
        if path is None or path in self.paths or not path.startswith(self.folder):
            return path
        rest = path.removeprefix(self.folder)
        return path if self.folder[:-1] in self.folders and rest not in self.paths else rest

    def _resolve(self, typed: str) -> str | None:
        path = f"{posixpath.normpath(self.folder + typed)}/"
        return path.removeprefix(self.folder)[:-1] if path.startswith(self.folder) else None

    def leaves(self, pattern: str) -> bool:
        return any(self._resolve(each) is None for each in alternatives_of(pattern) if ".." in each)

    def from_top(self, typed: Patterns) -> Patterns:
        return Patterns(
            "!" * pattern.startswith("!") + pattern_in_folder(each, self.folder)
            for pattern in typed.patterns
            for each in self.relative_patterns(pattern.removeprefix("!"))
        )

    def confine(self, misreading: Misreading) -> Iterator[Misreading]:
        """In a folder's file, "every change" is every change in the folder."""
        yield Misreading(misreading.problem, self.from_top(misreading.paths), misreading.level)
        if misreading.may_be_anywhere:
            yield Misreading(misreading.problem, self.from_top(Patterns(["**"])))


def interpret_in_folder(typed: Lesson, files: FolderIndex) -> tuple[Lesson, list[Misreading]]:
    """Like `interpret_scope`, and return the lesson with its paths from the top of the repository."""
    paths = {pin: files.relative_path(pin.path) for pin in typed.pins}
    pins = tuple(pin._replace(path=path) for pin in typed.pins if (path := paths[pin]))
    patterns = typed.scope.patterns
    outside = {each: "scope" for each in patterns if files.leaves(each.removeprefix("!"))}
    inside = Patterns(each for each in patterns if any(files.relative_patterns(each.removeprefix("!"))))
    outside |= {pin.path: "evidence" for pin, path in paths.items() if not path}
    lesson, misreadings = interpret_scope(replace(typed, scope=inside, pins=pins), files)
    fix = f"a folder's file reaches only that folder, so move the lesson to a {LESSONS_FILE} further up"
    problems = [
        Problem(typed.line_of(name), f"{typed.id} names {shorten(path, 80)}, which is outside {files.folder}", fix)
        for path, name in outside.items()
        if typed.status is not State.RETIRED
    ]
    lesson = replace(
        lesson,
        scope=files.from_top(lesson.scope),
        pins=tuple(pin._replace(path=files.folder + pin.path) for pin in pins),
        problems=(*lesson.problems, *(problem.in_file(typed.file) for problem in problems)),
    )
    return lesson, [each for misreading in misreadings for each in files.confine(misreading)]
