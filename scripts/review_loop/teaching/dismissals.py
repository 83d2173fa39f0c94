"""Drafts that a person turned down.

Each is a line in a file for the team to commit. It has no bearing on a review, so it is not one of the rules (R3).
"""

from collections.abc import Sequence
from pathlib import Path

from review_loop.errors import Failure
from review_loop.git.files import write_theirs
from review_loop.git.locks import locked
from review_loop.git.shared_state import SharedState
from review_loop.git.snapshot import Commit
from review_loop.lessons.model import LARGEST_FILE
from review_loop.lessons.parse import read_rule_file
from review_loop.masking import mask
from review_loop.teaching import dismissal_log
from review_loop.teaching.add import one_line
from review_loop.teaching.desk import Desk
from review_loop.teaching.dismissal_log import DISMISSED_FILE, ids_in
from review_loop.teaching.drafts import DraftLesson
from review_loop.teaching.person import default_person
from review_loop.text import decode, refuse_nul, shorten

_HEADING = "# Draft lessons that review-loop is not to offer again. `review-loop lessons dismiss` writes each line.\n"


def dismissed_ids(desk: Desk) -> set[str]:
    lines = _read(desk.root / DISMISSED_FILE).splitlines()
    lines += dismissal_log.standing_lines(SharedState(desk.refs.repository))
    if desk.protected:
        tree = Commit(desk.refs.repository, desk.protected.ref.commit)
        lines += (read_rule_file(tree, DISMISSED_FILE, LARGEST_FILE) or "").splitlines()
    return set(ids_in(*lines))


def dismiss(desk: Desk, drafts: Sequence[DraftLesson], because: str | None, by: str | None) -> None:
    stamp = ", ".join(filter(None, (one_line(by or default_person(desk.refs.repository)), str(desk.today))))
    reason = f": {shorten(mask(because), 500)}" if because and because.strip() else ""

    def missing_from(lines: Sequence[str]) -> str:
        known = set(ids_in(*lines))
        new = [draft for draft in drafts if not known.issuperset(draft.ids)]
        return "".join(f"{' '.join(x.ids)} # {shorten(mask(x.title), 120)} ({stamp}{reason})\n" for x in new)

    state, file = SharedState(desk.refs.repository), desk.root / DISMISSED_FILE
    with locked(desk.root), state.lock():
        text, standing = _read(file), dismissal_log.standing_lines(state)
        if lines := missing_from(text.splitlines()):
            if not text.endswith("\n"):
                lines = ("\n" if text else _HEADING) + lines
            write_theirs(file, text + (lines.replace("\n", "\r\n") if "\r\n" in text else lines))
        if lines := missing_from(standing):
            dismissal_log.add_lines(state, lines)


def restore(desk: Desk, identities: Sequence[str]) -> None:
    state, file = SharedState(desk.refs.repository), desk.root / DISMISSED_FILE
    with locked(desk.root), state.lock():
        lines = _read(file).splitlines(keepends=True)
        kept = [line for line in lines if set(identities).isdisjoint(ids_in(line))]
        if kept != lines:
            write_theirs(file, "".join(kept))
        dismissal_log.undo(state, identities)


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
