"""Which lessons file a lesson goes in, and its paths as they are written in a folder's file."""

import re
from collections.abc import Collection, Iterable, Sequence

from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns, anchored_pattern, literal_pattern
from review_loop.core.lessons.lesson import LESSONS_FILE, Pin, folder_of


def default_scope(pinned: Iterable[str], all_paths: Collection[str]) -> list[str]:
    # A bare name would match at any depth, so anchor it if another file has that name.
    return [
        anchored_pattern(path)
        if "/" not in path and any(other.endswith(f"/{path}") for other in all_paths)
        else literal_pattern(path)
        for path in dict.fromkeys(pinned)
    ]


def paths_in(folder: str, all_paths: Iterable[str]) -> set[str]:
    return {path.removeprefix(folder) for path in all_paths if path.startswith(folder)}


def deepest_file(files: Iterable[str], scope: Sequence[str], pins: Sequence[Pin], all_paths: Collection[str]) -> str:
    """Of these lessons files, the deepest whose folder holds all of the scope and the evidence."""

    def holds_pattern(folder: str, pattern: str) -> bool:
        if not _is_at_any_depth(pattern):
            return _is_under(folder, pattern.removeprefix("!"))
        if pattern.startswith("!") or re.search(r"[*?\[{]", pattern):
            return pattern.startswith("!")
        matched = list(filter(Patterns([pattern]).matches, all_paths))
        return bool(matched) and all(path.startswith(folder) for path in matched)

    def holds_all(file: str) -> bool:
        folder = folder_of(file)
        return all(pin.path.startswith(folder) for pin in pins) and all(holds_pattern(folder, each) for each in scope)

    return max(filter(holds_all, filter(folder_of, files)), key=len, default=LESSONS_FILE)


def pins_in_file(file: str, pins: Sequence[Pin]) -> list[Pin]:
    folder = folder_of(file)
    if outside := next((pin.path for pin in pins if not pin.path.startswith(folder)), None):
        raise _outside(f"the evidence {outside}", file)
    return [pin._replace(path=pin.path.removeprefix(folder)) for pin in pins]


def scope_in_file(file: str, scope: Sequence[str], all_paths: Collection[str]) -> list[str]:
    """Rewrite patterns that start at the top of the repository so that they start in the file's folder."""
    if not (folder := folder_of(file)):
        return list(scope)
    inside = paths_in(folder, all_paths)

    def relative(pattern: str) -> str:
        if not _is_under(folder, pattern):
            if _is_at_any_depth(pattern):
                return "**" if pattern.rstrip("/") in folder.split("/") else pattern
            raise _outside(f"the scope {pattern}", file)
        rest = pattern.lstrip("/")[len(_prefix(folder)) :]
        if rest in inside:
            return default_scope([rest], inside)[0]
        if rest in ("", "**"):
            return "**"
        return rest if "/" in rest.rstrip("/") and not rest.startswith("!") else f"/{rest}"

    return [f"!{relative(each[1:])}" if each.startswith("!") else relative(each) for each in scope]


def _is_at_any_depth(pattern: str) -> bool:
    return "/" not in pattern.rstrip("/") or pattern.removeprefix("!").startswith("**/")


def _is_under(folder: str, pattern: str) -> bool:
    return f"{pattern.lstrip('/')}/".startswith(_prefix(folder))


def _prefix(folder: str) -> str:
    return literal_pattern(folder).lstrip("/")


def _outside(what: str, file: str) -> Failure:
    fault = f"{what} is outside {folder_of(file)}, and {file} reaches only that folder. Nothing was written."
    return Failure(fault, f"give paths in that folder, or keep the lesson in a {LESSONS_FILE} further up")
