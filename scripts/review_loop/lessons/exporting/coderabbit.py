"""Exporting to CodeRabbit's `reviews.path_instructions`.

Our entries are spliced in as text, so that no other line is reformatted. The result is then parsed again, to prove
that it gained our entries and nothing else.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import yaml

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import WorkTree
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.policy.checked_yaml import load_yaml
from review_loop.core.policy.exported_block import COPIED, END, START, yaml_markers
from review_loop.lessons.exporting import block
from review_loop.lessons.exporting.block import NO_LESSONS, NOTICE, PREAMBLE, BlockFrame, size_in_characters
from review_loop.lessons.exporting.plan import ExportEntry, PlannedFile, TargetFile, TargetPlan, read_file

MAX_CHARACTERS = 20_000
_NAMES = (".coderabbit.yaml", ".coderabbit.yml")
_TYPESCRIPT_CONFIG = ".coderabbit.config.ts"
_KEYS = ("reviews", "path_instructions")
_NEW_FILE = "inheritance: true\n"  # Otherwise a new file would replace the settings in the web app.
_USE_AGENTS_INSTEAD = "run `review-loop lessons export agents`: CodeRabbit reads AGENTS.md as a guideline"


def plan_coderabbit(tree: WorkTree, entries: Sequence[ExportEntry]) -> TargetPlan:
    file = _read_config(tree)
    text = _NEW_FILE if file.text is None else file.text
    found = block.frame_at_markers(text, file.name, yaml_markers(text))
    groups, kept = _group_by_path(entries)
    limit = f"{MAX_CHARACTERS:,} characters for each path's instructions"
    # Our old block is replaced by as many comment lines, so that an error gives the line number on disk.
    gap = "#\n" * text.count("\n", len(found.before), len(text) - len(found.after)) if found else ""
    root, theirs = load_yaml(found.before + gap + found.after if found else text, file.name)
    if COPIED in json.dumps(theirs, default=str, skipkeys=True):  # A program that rewrites YAML drops its comments.
        raise block.unmarked_copy_error(file.name)
    if not (kept or found):
        return TargetPlan([PlannedFile(file, file.text, ())], limit)
    if isinstance(theirs, dict) and str(theirs.get("version", 2)) != "2":
        raise Failure(f"{file.name} is not of version 2, the one that has `path_instructions`.", _USE_AGENTS_INSTEAD)
    groups = groups or {LESSONS_FILE: [NO_LESSONS]}
    if found and _only_adds(text, file.name, theirs, groups):  # Up to date, even if a formatter changed the layout.
        return TargetPlan([PlannedFile(file, text, kept)], limit)
    for frame, is_flow in product([found] if found else _candidate_frames(text, root), (False, True)):
        if _only_adds(new := frame.around(_yaml_block(groups, is_flow)), file.name, theirs, groups):
            note = f"CodeRabbit puts {file.name} above the settings in its web app, so the new file inherits them."
            return TargetPlan([PlannedFile(file, new, kept)], limit, [note] if file.text is None else [])
    raise Failure(
        f"the lessons cannot go into {file.name} without changing what else it says, so nothing was written.",
        "write `reviews:` and `path_instructions:` on lines of their own, with a `- path:` line for each entry, "
        "no brackets or aliases, and any exported block among those entries",
    )


def _read_config(tree: WorkTree) -> TargetFile:
    root = tree.repository.root
    name = next((name for name in _NAMES if (root / name).exists()), None)
    if name is None and (root / _TYPESCRIPT_CONFIG).exists():
        fault = f"a new {_NAMES[0]} would take the place of {_TYPESCRIPT_CONFIG}, so nothing was written."
        raise Failure(fault, _USE_AGENTS_INSTEAD)
    return read_file(tree, name or _NAMES[0])


def _group_by_path(entries: Sequence[ExportEntry]) -> tuple[dict[str, list[str]], list[str]]:
    groups: dict[str, list[str]] = {}
    room: dict[str, int] = {}
    kept = []
    for entry in entries:
        path = f"{{{','.join(sorted(entry.globs))}}}" if len(entry.globs) > 1 else entry.globs[0]
        left = room.get(path, MAX_CHARACTERS - len(PREAMBLE) - 1) - size_in_characters(entry.line) - 1
        if left >= 0:
            groups.setdefault(path, [PREAMBLE]).append(entry.line)
            room[path] = left
            kept.append(entry.id)
    return dict(sorted(groups.items())), kept


def _yaml_block(groups: Mapping[str, Sequence[str]], is_flow: bool) -> Iterator[str]:
    yield f"# {START} {NOTICE}"
    for path, lines in groups.items():
        if is_flow:
            yield f"{json.dumps(_item(path, lines), ensure_ascii=False)},"
        else:
            yield from (f"- path: {json.dumps(path, ensure_ascii=False)}", "  instructions: |")
            yield from (f"    {line}" for line in lines)
    yield f"# {END}"


def _item(path: str, lines: Sequence[str]) -> dict[str, str]:
    return {"path": path, "instructions": "\n".join([*lines, ""])}


def _candidate_frames(text: str, root: yaml.Node | None) -> Iterator[BlockFrame]:
    """Places to try for a new block: at the head of the list, adding whichever of its keys the file lacks."""
    newline, node, keys = block.usual_newline(text), root, list(_KEYS)
    key = None
    while keys and isinstance(node, yaml.MappingNode):
        pair = next((pair for pair in node.value if pair[0].value == keys[0]), None)
        if pair is None:
            break
        (key, node), keys = pair, keys[1:]

    def frame(before: str, after: str, column: int) -> BlockFrame:
        before = block.with_final_newline(before, newline)
        opening = "".join(f"{' ' * (column + 2 * depth)}{name}:{newline}" for depth, name in enumerate(keys))
        return BlockFrame(before + opening, after, newline, " " * (column + 2 * len(keys)))

    if key is None or node is None:
        column = root.start_mark.column if isinstance(root, yaml.MappingNode) else 0
        yield frame(text, "", column)
        if root:  # The file ends in `...`, or in a value that one more line end would change.
            at = root.start_mark.index - column
            yield frame(text[:at], text[at:], column)
        return
    line_end = text.find("\n", key.end_mark.index) + 1 or len(text)
    if isinstance(node, yaml.CollectionNode) and node.value:
        indent = next((line for line in text[line_end:].split("\n") if line.strip()[:1] not in ("", "#")), "")
        yield frame(text[:line_end], text[line_end:], len(indent) - len(indent.lstrip(" ")))
    else:  # Remove an empty value, such as `[]`.
        line_end = text.find("\n", node.end_mark.index) + 1 or len(text)
        before = text[: node.start_mark.index].rstrip(" ") + text[node.end_mark.index : line_end]
        yield frame(before, text[line_end:], key.start_mark.column + 2)


def _only_adds(text: str, name: str, theirs: Any, groups: Mapping[str, Sequence[str]]) -> bool:
    """Whether `text` parses to the team's settings (`theirs`) plus our entries, and nothing else."""
    ours = [_item(path, lines) for path, lines in groups.items()]
    try:
        new = load_yaml(text, name)[1]
        reviews = theirs.get("reviews") or {}
        old, listed = reviews.get("path_instructions") or [], new["reviews"]["path_instructions"]
        at = listed.index(ours[0])
        wanted = {**theirs, "reviews": {**reviews, "path_instructions": [*old[:at], *ours, *old[at:]]}}
    except (Failure, AttributeError, KeyError, TypeError, ValueError):  # The YAML has another shape.
        return False
    return bool(new == wanted)
