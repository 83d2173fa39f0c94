"""A change as passages: runs of changed lines that are short enough to be about one thing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from review_loop.core.change.change import FileChange, Hunk
from review_loop.core.languages.code_text import code_text
from review_loop.core.languages.fp1.tokens import skeleton_of
from review_loop.core.languages.roles import role_of_path
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.lessons.ranking.terms import count_terms, terms_in
from review_loop.core.lessons.ranking.vocabulary import Topic
from review_loop.core.regexes import lazy_regex

_LONGEST_LINE = 300
_PASSAGE_LINES = 40
_WIDEST_GAP = 30  # Of unchanged lines within a passage.
_MAX_PASSAGES = 300
_SHORTEST_MOVED_LINE = 12  # Shorter ones, such as `return x`, are alike by chance.
_LONGEST_IMPORT = 100  # In lines.
_WORD = re.compile(r"\w")
_IMPORT_OR_COMMENT = lazy_regex(r"\s*(?:#(?!\[)|//|<!--|(?:import|from|using|use|require|package|namespace) )")
_ONLY_NAMES = lazy_regex(r"\s*+(?:(?:type )?\w++(?: as \w++)?(?:, *+|\s*+$))*+$")


class PassageLine(NamedTuple):
    number: int  # In the file after the change. A removed line has that of the line in its place.
    text: str
    old_number: int = 0  # Of a removed line.

    @property
    def is_removed(self) -> bool:
        return self.old_number > 0


class ChangePassage:
    def __init__(self, file: FileChange, lines: Sequence[PassageLine]) -> None:
        self.file, self.path, self.lines = file, file.path, lines

    @cached_property
    def counts(self) -> Counter[str]:
        return count_terms("\n".join(line.text for line in self.lines))

    @cached_property
    def terms_by_line(self) -> dict[PassageLine, set[str]]:
        return {line: terms_in(line.text) for line in self.lines}

    def code_of(self, line: PassageLine) -> str:
        """The line without its comments. Empty if it is part of an import."""
        lines = code_text(self.path, self.file.old_text if line.is_removed else self.file.new_text).lines
        number = line.old_number or line.number
        above = (text[:_LONGEST_LINE] for text in reversed(lines[max(0, number - _LONGEST_IMPORT) : number]))
        opening = next((text for text in above if not _ONLY_NAMES.match(text)), "")
        code = lines[number - 1][:_LONGEST_LINE]
        is_in_a_list = opening.rstrip().endswith(("(", "{", ",", "\\"))
        return "" if _IMPORT_OR_COMMENT.match(opening if is_in_a_list else code) else code

    def declaration_of(self, topic: Topic) -> PassageLine | None:
        """The first added line that declares such a thing."""
        search = re.compile(topic.declaration).search
        found = (line for line in self.lines if not line.is_removed and search(line.text))
        return next((line for line in found if search(self.code_of(line))), None)

    @property
    def start(self) -> int:
        return self.lines[0].number if self.lines else 1


def passages_of(files: Sequence[FileChange]) -> list[ChangePassage]:
    """At least one for each file. Of a huge change, code is read first, and the start of each file before the rest."""
    files = sorted(files, key=lambda file: (role_of_path(file.path), not file.new_lines))[:_MAX_PASSAGES]
    moved = _lines_on_both_sides(files)
    in_turns = chain.from_iterable(zip_longest(*(_split(file, moved) for file in files)))
    return list(islice(filter(None, in_turns), _MAX_PASSAGES))


def _lines_on_both_sides(files: Sequence[FileChange]) -> set[str]:
    removed = {text.strip() for file in files for _, text in file.removed()}
    added = (text.strip() for file in files for _, text in file.added()) if removed else ()
    return {text for text in removed.intersection(added) if len(text) >= _SHORTEST_MOVED_LINE}


def _split(file: FileChange, moved: set[str]) -> Iterator[ChangePassage]:
    lines: list[PassageLine] = []
    for line in _changed_lines(file):
        if line.text.strip() in moved or not _WORD.search(line.text):
            continue
        if len(lines) == _PASSAGE_LINES or (lines and line.number - lines[-1].number > _WIDEST_GAP):
            yield ChangePassage(file, lines)
            lines = []
        lines.append(line)
    yield ChangePassage(file, lines)


def _changed_lines(file: FileChange) -> Iterator[PassageLine]:
    old, new = _own_lines(file.old_lines, file.old_text), _own_lines(file.new_lines, file.new_text)
    for hunk in file.hunks:
        if _only_layout_differs(file, hunk):
            continue
        for number in hunk.old:
            yield PassageLine(min(hunk.new.start, len(new)) if new else number, old[number - 1][:_LONGEST_LINE], number)
        for number in hunk.new:
            yield PassageLine(number, new[number - 1][:_LONGEST_LINE])


def _own_lines(lines: Sequence[str], text: str) -> Sequence[str]:
    """The lines, with those of exported lessons left blank."""
    if "review-loop:lessons:" not in text and LESSONS_FILE not in text:
        return lines
    from review_loop.core.policy.exported_block import without_export, yaml_markers

    for end, start in pairwise(reversed(yaml_markers(text))):
        if start.is_start:
            first, stop = start.span[0], end.span[1]
            text = text[:first] + re.sub(".", " ", text[first:stop]) + text[stop:]
    text = re.sub("(?m)^applyTo:.*", "", text)  # The scopes of an export for Copilot.
    return without_export(text, keep_lines=True).split("\n")[: len(lines)]


def _only_layout_differs(file: FileChange, hunk: Hunk) -> bool:
    if not hunk.old or not hunk.new:
        return False
    old, new = (
        file.old_lines[hunk.old.start - 1 : hunk.old.stop - 1],
        file.new_lines[hunk.new.start - 1 : hunk.new.stop - 1],
    )
    return skeleton_of("".join(old).encode(errors="replace")) == skeleton_of("".join(new).encode(errors="replace"))
