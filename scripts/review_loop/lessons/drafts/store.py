"""Draft lessons, suggested or imported. They wait in the shared state, and nothing that reviews reads them."""

import hashlib
import json
import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.state import write_atomically
from review_loop.core.lessons.lesson import Kind, Lesson, Pin
from review_loop.core.masking import mask_stored
from review_loop.core.records import from_json, to_json

SOURCE_FIELD = "source"  # The field in which a lesson names the draft that it came from.
DRAFT_ID = re.compile(r"\bD-[0-9a-f]{8}\b")
_FOLDER = "drafts"
_AGAIN = "run `review-loop lessons suggest` or `review-loop lessons import FILE`, and use an id that it prints"


class SuggestionKind(StrEnum):
    """The `kind` of a suggestion's source, in the order that they are listed. The other kinds are imports."""

    OVERRIDE = "override"
    REVERT = "revert"
    FIXES = "fixes"
    COMMENT = "comment"


class DraftSource(NamedTuple):
    kind: str  # Such as `revert`, `comment` or `coderabbit`.
    text: str  # A few words for a person, such as "the comment at shop/cart.py:12".
    quote: str = ""  # Its own words. They are shown, and never become the why (R5).
    commits: tuple[str, ...] = ()
    url: str = ""


class DraftLesson(NamedTuple):
    id: str  # From `draft_id`.
    title: str
    kind: Kind
    source: DraftSource
    scope: tuple[str, ...] = ()  # Patterns, from the top of the repository.
    evidence: tuple[Pin, ...] = ()  # With a commit, its lines are followed from there to where they are on disk.
    ask: tuple[str, ...] = ()  # Who could explain, the likeliest first.
    question: str = ""
    aliases: tuple[str, ...] = ()  # Other ids by which it is known again, when what made its id has changed.

    @property
    def ids(self) -> tuple[str, ...]:
        return self.id, *self.aliases


def draft_id(*lasting: str) -> str:
    """The same in every clone, for the same words. Give only what a move or a new layout would leave alone."""
    words = " ".join(" ".join(lasting).split())
    return f"D-{hashlib.sha256(words.encode(errors='replace')).hexdigest()[:8]}"


def save_drafts(repository: Repository, drafts: Iterable[DraftLesson]) -> None:
    """Each replaces any with its id. One file each, so that two writers lose nothing."""
    if listed := list(drafts):
        state = SharedState(repository)
        with state.lock():
            folder = state.folder_to_write() / _FOLDER
            for draft in listed:
                write_atomically(folder / f"{draft.id}.json", mask_stored(json.dumps(to_json(draft))))


def delete_drafts(repository: Repository, identities: Iterable[str]) -> None:
    state = SharedState(repository)
    names = {Path(f"{identity}.json") for identity in identities} & state.latest_under(_FOLDER).keys()
    for name in names:
        with state.lock():
            if state.is_writable and not state.waiting(_FOLDER):
                (state.folder / _FOLDER / name).unlink(missing_ok=True)
            else:  # An empty file hides the others of its name, until it joins them.
                write_atomically(state.folder_to_write() / _FOLDER / name, "")


def list_drafts(repository: Repository) -> list[DraftLesson]:
    """Suggestions first, so that a large import does not bury them. Then imports, by where they came from."""
    files = [file for file in SharedState(repository).latest_under(_FOLDER).values() if file.match("D-*.json")]
    return _released(repository, sorted(filter(None, map(_read, files)), key=_order))


def find_draft(repository: Repository, typed: str) -> DraftLesson:
    identity = f"D-{typed.strip().lower().removeprefix('d-')}"
    file = SharedState(repository).latest_under(_FOLDER).get(Path(f"{identity}.json"))
    draft = _read(file) if file else None
    draft = draft or next((each for each in list_drafts(repository) if identity in each.aliases), None)
    if draft is None or not _released(repository, [draft]):
        raise Failure(f"there is no draft {typed!r} in this clone.", _AGAIN)
    return draft


def confirmed_ids(lessons: Iterable[Lesson]) -> dict[str, str]:
    """For each draft that became one of these lessons, that lesson's id."""
    return {each: lesson.id for lesson in lessons for each in DRAFT_ID.findall(" ".join(lesson.lines_of(SOURCE_FIELD)))}


def _order(draft: DraftLesson) -> tuple[int, str, list[str], str]:
    kind = draft.source.kind
    where = [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", draft.source.text)]
    return (*SuggestionKind, kind).index(kind), kind, where, draft.id


def _released(repository: Repository, drafts: list[DraftLesson]) -> list[DraftLesson]:
    """A draft that was made from findings tells of them, so it is held back whenever any are (R11)."""
    others = [draft for draft in drafts if draft.source.kind != SuggestionKind.OVERRIDE]
    if len(others) == len(drafts):
        return drafts
    from review_loop.core.findings.store import released_findings
    from review_loop.core.ledger.database import open_ledger

    with open_ledger(repository) as ledger:
        return others if released_findings(ledger).is_withheld else drafts


def _read(file: Path) -> DraftLesson | None:
    try:
        return from_json(DraftLesson, json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError, KeyError, AttributeError):  # Its command can make it again.
        return None
