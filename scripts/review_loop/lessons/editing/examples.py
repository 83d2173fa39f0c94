"""The examples of a mistake that a new trigger must match: lines, the commit that fixed it, or a piece of code."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_loop.core.change.build import change_between
from review_loop.core.change.change import FileChange
from review_loop.core.errors import Failure
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.log import log
from review_loop.core.globs import Patterns
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.lessons.lesson import Pin, Trigger
from review_loop.core.lessons.triggers.field import describe_trigger
from review_loop.core.lessons.triggers.hits import ChangeMatcher, TriggerHit, matches_in
from review_loop.core.lessons.triggers.scope import ScopeLanguages
from review_loop.core.lines import format_location, parse_location
from review_loop.core.text import shorten
from review_loop.lessons.editing.workspace import LessonWorkspace

_REFERS_TO_CODE = re.compile(r"[0-9a-f]{7,64}|[^\s()]+\.\w+(?::|#L)\d[\d:,L-]*(?: ?@ ?\w+)?")


class ExampleMatch(NamedTuple):
    trigger: Trigger
    path: str  # Empty in a piece of code.


class LinesExample(NamedTuple):
    pin: Pin
    lines: Sequence[str]  # Of the whole file.

    @property
    def name(self) -> str:
        return format_location(self.pin.path, self.pin.start, self.pin.end)

    @property
    def paths(self) -> list[str]:
        return [self.pin.path]

    def matches(
        self, triggers: Sequence[Trigger], scope: Patterns, languages: ScopeLanguages
    ) -> Iterator[ExampleMatch]:
        start, end = self.pin.start or 1, self.pin.end or len(self.lines)
        text = "\n".join(self.lines)
        for trigger in triggers:
            if any(hit.start <= end and start <= hit.end for hit in found_in(trigger, self.pin.path, text)):
                yield ExampleMatch(trigger, self.pin.path)


class FixExample(NamedTuple):
    commit: str
    fix: Sequence[FileChange]
    undoing: Sequence[FileChange]

    @property
    def name(self) -> str:
        return f"what {self.commit[:10]} fixed"

    @property
    def paths(self) -> list[str]:
        """Its code. If it changes none, its settings, and so on."""
        first = min(role_of_path(file.path) for file in self.fix) if self.fix else Role.CODE
        return [file.path for file in self.fix if role_of_path(file.path) is first]

    def matches(
        self, triggers: Sequence[Trigger], scope: Patterns, languages: ScopeLanguages
    ) -> Iterator[ExampleMatch]:
        covers = scope.matches if any(scope.matches(file.path) for file in self.fix) else bool
        for hit in ChangeMatcher(self.fix).hits(triggers, covers).hits[:1]:
            where = format_location(hit.path, hit.start, hit.end)
            raise Failure(
                f"the trigger fires on the fix itself, which {describe_trigger(hit.trigger)} at {where}.",
                "match what only the faulty code has, or write `removes` before what only the fix has. "
                "If that file is no concern, leave it out of --scope",
            )
        for hit in ChangeMatcher(self.undoing).hits(triggers, covers).hits:
            yield ExampleMatch(hit.trigger, hit.path)

    def place_in_fixed_code(self, trigger: Trigger) -> str:
        """Where a pattern of the mistake matches code that the fix edited. Empty if nowhere."""
        for file in self.fix if not trigger.removes else ():
            for hit in found_in(trigger, file.path, file.new_text):
                if any(hunk.new.start <= hit.end and hit.start < hunk.new.stop for hunk in file.hunks):
                    return format_location(hit.path, hit.start, hit.end)
        return ""


class CodeExample(NamedTuple):
    code: str

    @property
    def name(self) -> str:
        return f"the code {shorten(self.code, 60)!r}"

    @property
    def paths(self) -> list[str]:
        return []

    def matches(
        self, triggers: Sequence[Trigger], scope: Patterns, languages: ScopeLanguages
    ) -> Iterator[ExampleMatch]:
        for grammar in dict.fromkeys(languages.of(scope)) or [None]:
            path = f"example{grammar.suffixes[0]}" if grammar else "example"
            for trigger in triggers:
                if found_in(trigger, path, f"{self.code}\n"):
                    yield ExampleMatch(trigger, "")


Example = LinesExample | FixExample | CodeExample


def found_in(trigger: Trigger, path: str, text: str) -> list[TriggerHit]:
    """Where the text has the trigger's code, whether the trigger is about adding it or removing it."""
    return matches_in([trigger._replace(removes=False)], path, text, despite_errors=True) or []


def lines_example(workspace: LessonWorkspace, pin: Pin) -> LinesExample:
    return LinesExample(pin, file_lines(workspace.tree, pin.path) or [])


def read_examples(workspace: LessonWorkspace, options: Sequence[str]) -> Iterator[Example]:
    for typed in map(str.strip, options):
        if _is_a_place(workspace, typed):
            yield from (lines_example(workspace, pin) for pin in workspace.pin_argument(typed))
        elif commit := workspace.refs.find(typed):
            yield _fix_example(workspace, commit)
        elif not typed or _REFERS_TO_CODE.fullmatch(typed):
            fix = "give PATH:A-B as it is on disk, or the commit that fixed the mistake; fetch that if it is missing"
            raise Failure(f"the example {typed!r} is not a place or a commit in this clone.", fix)
        else:
            yield CodeExample(typed)


def example_paths(workspace: LessonWorkspace, options: Sequence[str]) -> list[str]:
    return [path for example in read_examples(workspace, options) for path in example.paths]


def _is_a_place(workspace: LessonWorkspace, typed: str) -> bool:
    try:
        return workspace.path(parse_location(typed).path) in workspace.tree.entries
    except ValueError:
        return False


def _fix_example(workspace: LessonWorkspace, commit: str) -> FixExample:
    repository = workspace.repository
    parents = log(repository, "-1", commit)[0].parents
    if not parents:
        step = "run `git fetch --deepen=1`" if repository.is_shallow else "give the commit that fixed the mistake"
        raise Failure(f"the example {commit[:10]} has no commit before it in this clone.", step)
    fix, undoing = change_between(repository, parents[0], commit), change_between(repository, commit, parents[0])
    return FixExample(commit, fix.files, undoing.files)
