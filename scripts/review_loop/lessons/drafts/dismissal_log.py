"""This clone's own log of dismissed drafts, so that a dismissal applies on every branch, even before it is merged.

Its lines are like those of the team's file. It is append-only, so that lines written in a sandbox can be merged in; a
line that starts with `undo` cancels earlier ones. A hook imports this module, so it needs only the standard library.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from review_loop.core.git.shared_state import SharedState, written_at
from review_loop.core.git.state import write_atomically

DISMISSED_FILE = ".review-loop-dismissed"
UNDO = "undo "


def ids_in(*lines: str) -> Iterator[str]:
    uncommented = (line.partition("#")[0].lower() for line in lines)
    return (f"D-{digits}" for line in uncommented for digits in re.findall(r"\bd-([0-9a-f]{8})\b", line))


def current_lines(state: SharedState) -> list[str]:
    current: list[str] = []
    for line in _read(state.folder / DISMISSED_FILE, *_unmerged_logs(state)).splitlines():
        if line.startswith(UNDO):
            undone = set(ids_in(line))
            current = [each for each in current if undone.isdisjoint(ids_in(each))]
        else:
            current.append(line)
    return current


def append_to_log(state: SharedState, lines: str) -> None:
    """The caller must hold the state's lock."""
    file = state.folder_to_write() / DISMISSED_FILE
    write_atomically(file, _read(file) + lines)


def merge_dismissal_logs(state: SharedState) -> None:
    for file in _unmerged_logs(state):
        append_to_log(state, _read(file))
        file.unlink()


def _unmerged_logs(state: SharedState) -> list[Path]:
    return sorted(filter(Path.is_file, state.waiting(DISMISSED_FILE)), key=written_at)


def _read(*files: Path) -> str:
    texts = (file.read_text(encoding="utf-8-sig", errors="replace") for file in files if file.is_file())
    return "".join(f"{line}\n" for text in texts for line in text.splitlines())
