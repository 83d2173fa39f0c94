"""Turning a case's diff, which may be a bare fragment, into files before and after."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from review_loop.core.change.loose_patch import LoosePatch, read_loose_patch
from review_loop.core.git.scratch import run_isolated_git

_COMMITTER = "review-loop <review-loop@example.invalid> 946684800 +0000"
_UNSAFE_PATH = re.compile(r'(?i)(?:^|/)(?:\.{0,2}|\.git|git~1)(?:/|$)|^"|\\')


def apply_diff(diff: str, read_lines: Callable[[str], list[str] | None]) -> dict[str, str | None] | None:
    """Return the new text of each file, with None for a deleted one. Return None if the diff does not apply exactly."""
    patches = _read_patches(diff)
    files: dict[str, str | None] = {patch.old_path: None for patch in patches if patch.old_path}
    for patch in patches:
        old, new, position = read_lines(patch.old_path) if patch.old_path else [], list[str](), 0
        if old is None:
            return None
        for hunk in patch.hunks:
            start, removed = hunk.start, hunk.old_lines
            if start is None or start < position or old[start : start + len(removed)] != removed:
                return None
            new += [*old[position:start], *hunk.new_lines]
            position = start + len(removed)
        if patch.new_path:
            files[patch.new_path] = _join([*new, *old[position:]])
    return files


def sketch_files(diff: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return the files before and after. Blank lines fill what the diff does not show, so that line numbers hold."""
    before, after = dict[str, list[str]](), dict[str, list[str]]()
    for patch in _read_patches(diff):
        old = before.setdefault(patch.old_path, []) if patch.old_path else []
        new = after.setdefault(patch.new_path, []) if patch.new_path else []
        for hunk in patch.hunks:
            gap = [""] * (min(len(old), 1) if hunk.start is None else hunk.start - len(old))
            old += [*gap, *hunk.old_lines]
            new += [*gap, *hunk.new_lines]
    return {path: _join(lines) for path, lines in before.items()}, {path: _join(lines) for path, lines in after.items()}


def commit_versions(folder: Path, *versions: Mapping[str, str]) -> list[str]:
    """Make a repository with one commit for each version of the files, and return the ids. Nothing is checked out."""
    stream = ""
    for mark, files in enumerate(versions, 1):
        stream += f"commit refs/heads/main\nmark :{mark}\ncommitter {_COMMITTER}\ndata 0\ndeleteall\n"
        stream += "".join(
            f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n" for path, text in files.items()
        )
        stream += f"\nget-mark :{mark}\n"
    run_isolated_git(folder, "init", "--template=", "--object-format=sha1", "--initial-branch=unborn")
    return run_isolated_git(folder, "fast-import", "--quiet", stdin=stream.encode()).split()


def _read_patches(diff: str) -> list[LoosePatch]:
    """Keep the patches that change something. A file with no name, or an unsafe one, is called `fragment`."""
    patches = read_loose_patch(diff)
    for patch in patches:
        patch.old_name = "fragment" if _is_unsafe(patch.old_path) else patch.old_name
        patch.new_name = "fragment" if _is_unsafe(patch.new_path) else patch.new_name
    return [p for p in patches if p.old_path != p.new_path or any(h.old_lines != h.new_lines for h in p.hunks)]


def _is_unsafe(path: str | None) -> bool:
    return path is not None and (not path.isprintable() or bool(_UNSAFE_PATH.search(path)))


def _join(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
