"""Exporting to Copilot. Its size limit is per file, so lessons fill numbered files, each with its own `applyTo`."""

import json
import re
from collections.abc import Sequence

from review_loop.core.git.snapshot import WorkTree
from review_loop.lessons.exporting.block import BlockFrame, markdown_block, markdown_frame, size_in_characters
from review_loop.lessons.exporting.plan import ExportEntry, PlannedFile, TargetFile, TargetPlan, read_file

MAX_CHARACTERS = 4_000
MAX_FILES = 25
_FOLDER = ".github/instructions"
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?P<keys>(?:.*\n)*?)---[ \t]*\r?\n")
_APPLY_TO = re.compile(r"(?m)^applyTo[ \t]*:(?P<value>.*\n(?:(?:[ \t]|- ).*\n)*)")


class _InstructionsFile:
    def __init__(self, file: TargetFile, frame: BlockFrame) -> None:
        self.file, self.frame = file, frame
        self.entries: list[ExportEntry] = []
        self._room = MAX_CHARACTERS

    def try_add(self, entry: ExportEntry) -> bool:
        if len(entry.line) > self._room:
            return False
        room = MAX_CHARACTERS - len(self.file.bom) - size_in_characters(self._text([*self.entries, entry]))
        if room >= 0:
            self.entries.append(entry)
            self._room = room
        return room >= 0

    def planned(self) -> PlannedFile:
        text: str | None = self._text(self.entries)
        if not self.entries:
            around = self.frame.before + self.frame.after
            has_team_text = re.sub(r"\A\s*---\s+---", "", _APPLY_TO.sub("", around, count=1)).strip()
            text = self.frame.around(markdown_block(())) if has_team_text else None
        return PlannedFile(self.file, text, [entry.id for entry in self.entries])

    def _text(self, entries: Sequence[ExportEntry]) -> str:
        globs = dict.fromkeys(glob for entry in entries for glob in entry.globs)
        before = _with_apply_to("**" if "**" in globs else ",".join(globs), self.frame.before, self.frame.newline)
        return self.frame._replace(before=before).around(markdown_block(entries))


def plan_copilot(tree: WorkTree, entries: Sequence[ExportEntry]) -> TargetPlan:
    names = [f"{_FOLDER}/review-lessons{f'-{n}' if n > 1 else ''}.instructions.md" for n in range(1, MAX_FILES + 1)]
    files = [read_file(tree, name) for name in names]
    numbered = [_InstructionsFile(file, markdown_frame(file.text or "", file.name)) for file in files]
    # A file of that name with text and no block is the team's own.
    numbered = [each for each in numbered if each.frame.is_found or not (each.file.text or "").strip()]
    for entry in entries:
        any(each.try_add(entry) for each in numbered)  # It goes into the first file that has room.
    planned = [each.planned() for each in numbered if each.entries or each.file.text]
    return TargetPlan(planned, f"{MAX_CHARACTERS:,} characters for each of {MAX_FILES} files")


def _with_apply_to(globs: str, before: str, newline: str) -> str:
    line = f"applyTo: {json.dumps(globs, ensure_ascii=False)}{newline}"
    front = _FRONT_MATTER.match(before)
    if not front:
        return f"---{newline}{line}---{newline}{newline}{before}"
    old = _APPLY_TO.search(before, *front.span("keys"))
    if old and old["value"].strip() == f"'{globs}'":  # A formatter's choice of quotes.
        return before
    start, stop = old.span() if old else (front.end("keys"),) * 2
    return before[:start] + line + before[stop:]
