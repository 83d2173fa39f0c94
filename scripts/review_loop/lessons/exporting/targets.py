"""The table of tools to export to, and the export to those that read one Markdown file: Bugbot, Claude Code, Codex."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from review_loop.core.git.snapshot import WorkTree
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.lessons.exporting.block import markdown_block, markdown_frame, size_in_bytes, size_in_characters
from review_loop.lessons.exporting.coderabbit import plan_coderabbit
from review_loop.lessons.exporting.copilot import plan_copilot
from review_loop.lessons.exporting.plan import ExportEntry, PlannedFile, TargetFile, TargetPlan, read_file


class SingleFileTarget(NamedTuple):
    name: str
    limit: int
    unit: str
    size: Callable[[str], int]


BUGBOT = SingleFileTarget(".cursor/BUGBOT.md", 30_000, "characters", size_in_characters)
CLAUDE = SingleFileTarget("REVIEW.md", 150_000, "bytes", size_in_bytes)
AGENTS = SingleFileTarget("AGENTS.md", 32_768, "bytes", size_in_bytes)
_AGENTS_OVERRIDE = "AGENTS.override.md"
_SEPARATOR = "\n\n"  # Codex puts this between a folder's file and its parent's.


def plan_single(target: SingleFileTarget, tree: WorkTree, entries: Sequence[ExportEntry]) -> TargetPlan:
    file = read_file(tree, target.name)
    frame = markdown_frame(file.text or "", file.name)
    # Where links make one file serve several tools, it has to fit them all.
    existing = {each: path for each in (BUGBOT, CLAUDE, AGENTS) if (path := tree.repository.root / each.name).exists()}
    sharing = [each for each, path in existing.items() if path.resolve() == file.real_path] or [target]
    without_lessons = file.bom + frame.around(markdown_block([ExportEntry("", "", ())]))
    nested = _reserved_for_subfolders(tree) if AGENTS in sharing else 0
    room = {each: each.limit - each.size(without_lessons) + each.size("\n") for each in sharing}
    if nested:
        room[AGENTS] -= nested
    kept = []
    for entry in entries:
        left = {each: space - each.size(f"{entry.line}\n") for each, space in room.items()}
        if min(left.values()) >= 0:
            kept.append(entry)
            room = left
    text = frame.around(markdown_block(kept)) if kept or frame.is_found else file.text
    tightest = min(room, key=room.__getitem__)
    limit = f"{tightest.limit:,} {tightest.unit} for all of {tightest.name}"
    limit += f", less {nested:,} for those in subfolders" if nested and tightest is AGENTS else ""
    return TargetPlan([PlannedFile(file, text, [entry.id for entry in kept])], limit, list(_warnings(tree, file)))


def _reserved_for_subfolders(tree: WorkTree) -> int:
    """Bytes to leave for nested AGENTS.md files, which share Codex's limit and are cut first. At most half."""
    sizes = {}
    for name in (AGENTS.name, _AGENTS_OVERRIDE):
        paths = [path for path in tree.entries if path.endswith(f"/{name}")]
        for path, data in zip(paths, tree.read_many(paths, AGENTS.limit), strict=True):
            text = _SEPARATOR + (data or b"").decode(errors="replace")
            sizes[f"{posixpath.dirname(path)}/"] = AGENTS.limit if data is None else size_in_bytes(text)
    chains = (sum(size for above, size in sizes.items() if folder.startswith(above)) for folder in sizes)
    return min(max(chains, default=0), AGENTS.limit // 2)


def _warnings(tree: WorkTree, file: TargetFile) -> Iterator[str]:
    if file.name == AGENTS.name and (tree.repository.root / _AGENTS_OVERRIDE).is_file():
        yield f"Codex reads {_AGENTS_OVERRIDE} in place of {file.name}, so it will not see the lessons."
    for imported in re.findall(rf"(?<!\S)@(?:\./)?((?:\S*/)?{re.escape(LESSONS_FILE)})", file.text or ""):
        yield f"{file.name} also imports {imported}, stale and retired lessons included. Remove that line."


TARGETS: Mapping[str, Callable[[WorkTree, Sequence[ExportEntry]], TargetPlan]] = {
    "copilot": plan_copilot,
    "bugbot": partial(plan_single, BUGBOT),
    "coderabbit": plan_coderabbit,
    "claude": partial(plan_single, CLAUDE),
    "agents": partial(plan_single, AGENTS),
}
