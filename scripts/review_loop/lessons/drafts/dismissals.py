"""This clone's own record of dismissals, so that one holds here on any branch, and before it is merged.

It has the lines of the team's file. It is only added to, so a sandbox's lines can join the rest, and a line that
starts with `undo` takes earlier ones back.

Drafts that a person turned down.

Each is a line in a file for the team to commit. It has no bearing on a review, so it is not one of the rules (R3).
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.git.locks import locked
from review_loop.core.git.shared_state import SharedState, written_at
from review_loop.core.git.snapshot import Commit
from review_loop.core.git.state import write_atomically
from review_loop.core.git.user_files import write_user_file
from review_loop.core.lessons.lesson import LARGEST_FILE
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.masking import mask
from review_loop.core.text import decode, refuse_nul, shorten
from review_loop.lessons.drafts.store import DraftLesson
from review_loop.lessons.editing.add import one_line
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.own_words import default_person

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
    write_atomically(file, _text(file) + lines)


def undo(state: SharedState, identities: Iterable[str]) -> None:
    add_lines(state, f"{_UNDO}{' '.join(identities)}\n")


def merge_dismissal_logs(state: SharedState) -> None:
    for file in _waiting(state):
        add_lines(state, _text(file))
        file.unlink()


def _waiting(state: SharedState) -> list[Path]:
    return sorted((each for each in state.waiting(DISMISSED_FILE) if each.is_file()), key=written_at)


def _text(*files: Path) -> str:
    texts = (file.read_text(encoding="utf-8-sig", errors="replace") for file in files if file.is_file())
    return "".join(f"{line}\n" for text in texts for line in text.splitlines())


_HEADING = "# Draft lessons that review-loop is not to offer again. `review-loop lessons dismiss` writes each line.\n"


def dismissed_ids(desk: LessonWorkspace) -> set[str]:
    lines = _read(desk.root / DISMISSED_FILE).splitlines()
    lines += standing_lines(SharedState(desk.refs.repository))
    if desk.protected:
        tree = Commit(desk.refs.repository, desk.protected.ref.commit)
        lines += (read_rule_file(tree, DISMISSED_FILE, LARGEST_FILE) or "").splitlines()
    return set(ids_in(*lines))


def dismiss(desk: LessonWorkspace, drafts: Sequence[DraftLesson], because: str | None, by: str | None) -> None:
    stamp = ", ".join(filter(None, (one_line(by or default_person(desk.refs.repository)), str(desk.today))))
    reason = f": {shorten(mask(because), 500)}" if because and because.strip() else ""

    def missing_from(lines: Sequence[str]) -> str:
        known = set(ids_in(*lines))
        new = [draft for draft in drafts if not known.issuperset(draft.ids)]
        return "".join(f"{' '.join(x.ids)} # {shorten(mask(x.title), 120)} ({stamp}{reason})\n" for x in new)

    state, file = SharedState(desk.refs.repository), desk.root / DISMISSED_FILE
    with locked(desk.root), state.lock():
        text, standing = _read(file), standing_lines(state)
        if lines := missing_from(text.splitlines()):
            if not text.endswith("\n"):
                lines = ("\n" if text else _HEADING) + lines
            write_user_file(file, text + (lines.replace("\n", "\r\n") if "\r\n" in text else lines))
        if lines := missing_from(standing):
            add_lines(state, lines)


def restore(desk: LessonWorkspace, identities: Sequence[str]) -> None:
    state, file = SharedState(desk.refs.repository), desk.root / DISMISSED_FILE
    with locked(desk.root), state.lock():
        lines = _read(file).splitlines(keepends=True)
        kept = [line for line in lines if set(identities).isdisjoint(ids_in(line))]
        if kept != lines:
            write_user_file(file, "".join(kept))
        undo(state, identities)


def _read(file: Path) -> str:
    if file.is_symlink() or file.is_dir():
        raise Failure(f"{file.name} is a symbolic link or a folder.", "put the file itself there")
    if not file.exists():
        return ""
    if file.stat().st_size > LARGEST_FILE:
        raise Failure(f"{file.name} is too large: the limit is {LARGEST_FILE / 1e6:g} MB.", "delete its oldest lines")
    text = decode(file.read_bytes(), file.name)
    refuse_nul(text, file.name)
    return text
