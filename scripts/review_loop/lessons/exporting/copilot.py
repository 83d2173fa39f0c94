"""Copilot's limit is for each file, so the lessons get numbered files of their own, each with an `applyTo`."""

import json
import re
from collections.abc import Sequence

from review_loop.core.git.snapshot import WorkTree
from review_loop.lessons.exporting.block import BlockFrame, markdown_block, markdown_frame, size_in_characters
from review_loop.lessons.exporting.plan import ExportEntry, PlannedFile, TargetPlan, TeamFile, read_file

MOST_CHARACTERS = 4_000
MOST_FILES = 25
_FOLDER = ".github/instructions"
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?P<keys>(?:.*\n)*?)---[ \t]*\r?\n")
_APPLY_TO = re.compile(r"(?m)^applyTo[ \t]*:(?P<value>.*\n(?:(?:[ \t]|- ).*\n)*)")


class _Sheet:
    """One file as it fills."""

    def __init__(self, file: TeamFile, frame: BlockFrame) -> None:
        self.file, self._frame = file, frame
        self.entries: list[ExportEntry] = []
        self._room = MOST_CHARACTERS

    def takes(self, entry: ExportEntry) -> bool:
        if len(entry.line) > self._room:
            return False
        room = MOST_CHARACTERS - self.file.has_bom - size_in_characters(self._text([*self.entries, entry]))
        if room >= 0:
            self.entries.append(entry)
            self._room = room
        return room >= 0

    def planned(self) -> PlannedFile:
        text: str | None = self._text(self.entries)
        if not self.entries:
            around = self._frame.before + self._frame.after
            has_team_text = re.sub(r"\A\s*---\s+---", "", _APPLY_TO.sub("", around, count=1)).strip()
            text = self._frame.around(markdown_block(())) if has_team_text else None
        return PlannedFile(self.file, text, [entry.id for entry in self.entries])

    def _text(self, entries: Sequence[ExportEntry]) -> str:
        globs = dict.fromkeys(glob for entry in entries for glob in entry.globs)
        before = _applying_to("**" if "**" in globs else ",".join(globs), self._frame.before, self._frame.newline)
        return self._frame._replace(before=before).around(markdown_block(entries))


def plan_copilot(tree: WorkTree, entries: Sequence[ExportEntry]) -> TargetPlan:
    names = [f"{_FOLDER}/review-lessons{f'-{n}' * (n > 1)}.instructions.md" for n in range(1, MOST_FILES + 1)]
    files = [read_file(tree, name) for name in names]
    frames = [(file, markdown_frame(file.text or "", file.name)) for file in files]
    # A file of that name with text and no block is the team's own.
    sheets = [_Sheet(file, frame) for file, frame in frames if frame.is_found or not (file.text or "").strip()]
    for entry in entries:
        any(sheet.takes(entry) for sheet in sheets)
    planned = [sheet.planned() for sheet in sheets if sheet.entries or sheet.file.text]
    return TargetPlan(planned, f"{MOST_CHARACTERS:,} characters for each of {MOST_FILES} files")


def _applying_to(globs: str, before: str, newline: str) -> str:
    line = f"applyTo: {json.dumps(globs, ensure_ascii=False)}{newline}"
    front = _FRONT_MATTER.match(before)
    if not front:
        return f"---{newline}{line}---{newline}{newline}{before}"
    old = _APPLY_TO.search(before, *front.span("keys"))
    if old and old["value"].strip() == f"'{globs}'":  # A formatter's choice of quotes.
        return before
    start, stop = old.span() if old else (front.end("keys"),) * 2
    return before[:start] + line + before[stop:]
