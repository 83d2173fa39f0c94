"""The targets that read one Markdown file."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.git.snapshot import WorkTree
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.lessons.exporting.block import markdown_block, markdown_frame, size_in_bytes, size_in_characters
from review_loop.lessons.exporting.plan import ExportEntry, PlannedFile, TargetPlan, TeamFile, read_file


class SingleFileTarget(NamedTuple):
    name: str
    most: int
    unit: str
    size: Callable[[str], int]


BUGBOT = SingleFileTarget(".cursor/BUGBOT.md", 30_000, "characters", size_in_characters)
CLAUDE = SingleFileTarget("REVIEW.md", 150_000, "bytes", size_in_bytes)
AGENTS = SingleFileTarget("AGENTS.md", 32_768, "bytes", size_in_bytes)
_OVERRIDE = "AGENTS.override.md"
_JOINT = "\n\n"  # Between the files of a folder and of its parent.


def plan_single(reader: SingleFileTarget, tree: WorkTree, entries: Sequence[ExportEntry]) -> TargetPlan:
    file = read_file(tree, reader.name)
    frame = markdown_frame(file.text or "", file.name)
    # Where links make one file serve several tools, it has to fit them all.
    readers = [each for each in (BUGBOT, CLAUDE, AGENTS) if each is reader or _is_same(tree, each.name, file.place)]
    bare = "\ufeff" * file.has_bom + frame.around(markdown_block([ExportEntry("", "", ())]))
    nested = _kept_for_nested(tree) if AGENTS in readers else 0
    room = {each: each.most - each.size(bare) + each.size("\n") - nested * (each is AGENTS) for each in readers}
    kept = []
    for entry in entries:
        left = {each: space - each.size(f"{entry.line}\n") for each, space in room.items()}
        if min(left.values()) >= 0:
            kept.append(entry)
            room = left
    text = frame.around(markdown_block(kept)) if kept or frame.is_found else file.text
    tightest = min(room, key=room.__getitem__)
    limit = f"{tightest.most:,} {tightest.unit} for all of {tightest.name}"
    limit += f", less {nested:,} for those in subfolders" if nested and tightest is AGENTS else ""
    return TargetPlan([PlannedFile(file, text, [entry.id for entry in kept])], limit, list(_warnings(tree, file)))


def _is_same(tree: WorkTree, name: str, place: Path) -> bool:
    other = tree.repository.root / name
    return other.exists() and other.resolve() == place


def _kept_for_nested(tree: WorkTree) -> int:
    """Codex's limit covers each such file on the way to a folder, and it cuts the deepest. Half is always the top's."""
    sizes = {}
    for name in (AGENTS.name, _OVERRIDE):
        paths = [path for path in tree.entries if path.endswith(f"/{name}")]
        for path, data in zip(paths, tree.read_many(paths, AGENTS.most), strict=True):
            text = _JOINT + (data or b"").decode(errors="replace")
            sizes[f"{posixpath.dirname(path)}/"] = AGENTS.most if data is None else size_in_bytes(text)
    chains = (sum(size for above, size in sizes.items() if folder.startswith(above)) for folder in sizes)
    return min(max(chains, default=0), AGENTS.most // 2)


def _warnings(tree: WorkTree, file: TeamFile) -> Iterator[str]:
    if file.name == AGENTS.name and (tree.repository.root / _OVERRIDE).is_file():
        yield f"Codex reads {_OVERRIDE} in place of {file.name}, so it will not see the lessons."
    if re.search(rf"(?<!\S)@(?:\./)?{re.escape(LESSONS_FILE)}", file.text or ""):
        yield f"{file.name} also imports {LESSONS_FILE}, stale and retired lessons included. Remove that line."
