"""A case's diff, which may be a bare fragment, as files before and after."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from review_loop.core.text import split_lines

UNNAMED = "fragment"
_HUNK = re.compile(r"@@ -(\d{1,6})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_HEADER = re.compile(r"(?:index |(?:new|old|deleted)(?: file)? mode |(?:dis)?similarity |Binary files |copy |rename )")
_UNSAFE = re.compile(r'(?i)(?:^|/)(?:\.{0,2}|\.git|git~1)(?:/|$)|^"|\\')


@dataclass
class Stretch:
    start: int | None = None  # Of its old lines, counted from 0.
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)


@dataclass
class CasePatch:
    old_path: str | None = UNNAMED  # None where the file does not exist.
    path: str | None = UNNAMED
    stretches: list[Stretch] = field(default_factory=list)


def parse(diff: str) -> list[CasePatch]:
    """A hunk's counts are believed only to tell its lines from a header, since typed diffs seldom keep them right."""
    patches, owed, lines = [CasePatch()], (0, 0), split_lines(diff)
    for at, line in enumerate(lines):
        patch, is_inside = patches[-1], max(owed) > 0
        is_naming = line.startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")
        if line.startswith("diff --git "):
            patches, owed = [*patches, CasePatch()], (0, 0)
        elif is_naming and not is_inside:
            patches += [CasePatch()] * bool(patch.stretches)
            patches[-1].old_path, patches[-1].path = _path(line[4:], "a/"), _path(lines[at + 1][4:], "b/")
        elif line.startswith("@@"):
            hunk = _HUNK.match(line)
            owed = (int(hunk[2] or 1), int(hunk[3] or 1)) if hunk else (0, 0)
            patch.stretches.append(Stretch(hunk and max(0, int(hunk[1]) - bool(owed[0]))))
        elif not patch.stretches and line.startswith(("rename from ", "rename to ")):
            setattr(patch, "path" if line[7] == "t" else "old_path", _path(line.split(" ", 2)[2], ""))
        elif not line.startswith("\\ ") and (patch.stretches or not (_HEADER.match(line) or line.startswith("+++ "))):
            patch.stretches = patch.stretches or [Stretch()]
            sign = line[:1] if line[:1] in "+- " else ""
            patch.stretches[-1].old += [line[len(sign) :]] * (sign != "+")
            patch.stretches[-1].new += [line[len(sign) :]] * (sign != "-")
            owed = owed[0] - (sign != "+"), owed[1] - (sign != "-")
    return [x for x in patches if x.old_path != x.path or any(each.old != each.new for each in x.stretches)]


def applied(patches: list[CasePatch], read: Callable[[str], list[str] | None]) -> dict[str, str | None] | None:
    """The new text of each file, or None if the diff does not fit those that `read` gives."""
    files: dict[str, str | None] = {x.old_path: None for x in patches if x.old_path}
    for patch in patches:
        old, new, at = read(patch.old_path) if patch.old_path else [], list[str](), 0
        if old is None:
            return None
        for start, before, after in ((x.start, x.old, x.new) for x in patch.stretches):
            if start is None or start < at or old[start : start + len(before)] != before:
                return None
            new += [*old[at:start], *after]
            at = start + len(before)
        if patch.path:
            files[patch.path] = _text([*new, *old[at:]])
    return files


def sketched(patches: list[CasePatch]) -> tuple[dict[str, str], dict[str, str]]:
    """The files before and after, with blank lines where the diff is silent, so that line numbers hold."""
    before, after = dict[str, list[str]](), dict[str, list[str]]()
    for patch in patches:
        old = before.setdefault(patch.old_path, []) if patch.old_path else []
        new = after.setdefault(patch.path, []) if patch.path else []
        for stretch in patch.stretches:
            gap = [""] * (bool(old) if stretch.start is None else stretch.start - len(old))
            old += [*gap, *stretch.old]
            new += [*gap, *stretch.new]
    return {path: _text(x) for path, x in before.items()}, {path: _text(x) for path, x in after.items()}


def _text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _path(typed: str, prefix: str) -> str | None:
    name = typed.partition("\t")[0].strip()
    if re.fullmatch(r'"(?:[ !#-\[\]-~]|\\[0-3][0-7]{2}|\\[tn"\\])*"', name):
        name = os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))
    if name == "/dev/null":
        return None
    name = name.removeprefix(prefix).removeprefix("./")
    return name if name.isprintable() and not _UNSAFE.search(name) else UNNAMED
