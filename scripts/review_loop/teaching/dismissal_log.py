"""This clone's own record of dismissals, so that one holds here on any branch, and before it is merged.

It has the lines of the team's file. It is only added to, so a sandbox's lines can join the rest, and a line that
starts with `undo` takes earlier ones back.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from review_loop.git.shared_state import SharedState, written_at
from review_loop.git.state import write_whole

DISMISSED_FILE = ".review-loop-dismissed"
_UNDO = "undo "


def ids_in(*lines: str) -> Iterator[str]:
    words = (line.partition("#")[0].lower() for line in lines)
    return (f"D-{digits}" for each in words for digits in re.findall(r"\bd-([0-9a-f]{8})\b", each))


def standing_lines(state: SharedState) -> list[str]:
    standing: list[str] = []
    for line in _text(state.folder / DISMISSED_FILE, *_waiting(state)).splitlines():
        if line.startswith(_UNDO):
            undone = set(ids_in(line))
            standing = [each for each in standing if undone.isdisjoint(ids_in(each))]
        else:
            standing.append(line)
    return standing


def add_lines(state: SharedState, lines: str) -> None:
    """The caller holds the lock."""
    file = state.folder_to_write() / DISMISSED_FILE
    write_whole(file, _text(file) + lines)


def undo(state: SharedState, identities: Iterable[str]) -> None:
    add_lines(state, f"{_UNDO}{' '.join(identities)}\n")


def join_logs(state: SharedState) -> None:
    for file in _waiting(state):
        add_lines(state, _text(file))
        file.unlink()


def _waiting(state: SharedState) -> list[Path]:
    return sorted((each for each in state.waiting(DISMISSED_FILE) if each.is_file()), key=written_at)


def _text(*files: Path) -> str:
    texts = (file.read_text(encoding="utf-8-sig", errors="replace") for file in files if file.is_file())
    return "".join(f"{line}\n" for text in texts for line in text.splitlines())
