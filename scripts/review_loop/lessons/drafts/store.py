"""Drafts as they are stored: one JSON file each in the shared state, which no review reads."""

import hashlib
import json
import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.state import write_atomically
from review_loop.core.lessons.lesson import Kind, Trigger
from review_loop.core.masking import mask_stored
from review_loop.core.output.document import doc

SOURCE_FIELD = "source"  # The field in which a lesson names the draft that it came from.
_FOLDER = "drafts"
_NO_DRAFT_FIX = "run `review-loop lessons suggest` or `review-loop lessons import FILE`, and use an id that it prints"


class SuggestionKind(StrEnum):
    """The source `kind` of a suggested draft, in the order of listing. An imported draft has its file's format."""

    OVERRIDE = "override"
    REVERT = "revert"
    FIXES = "fixes"
    COMMENT = "comment"


class DraftSource(Struct, frozen=True):
    kind: Annotated[str, doc("For a suggestion: revert, fixes, comment or override. Otherwise the imported format.")]
    text: Annotated[str, doc('A few words for a person, such as "the comment at shop/cart.py:12".')]
    quote: Annotated[str, doc("The source's own words. They never become the why.")] = ""  # R5
    commits: tuple[str, ...] = ()
    url: str = ""


class DraftPin(Struct, frozen=True):
    path: str
    start: int | None = None
    end: int | None = None
    commit: str | None = None  # If given, the lines are followed from there to where they are on disk.
    fingerprint: None = None  # No draft has one, but the key is part of the stored format.


class DraftTrigger(Struct, frozen=True):
    pattern: str
    removes: Annotated[bool, doc("Whether it matches code that a change takes out.")] = False
    without: Annotated[tuple[str, ...], doc("Names or patterns. Code that holds any of them is no match.")] = ()


class DraftLesson(Struct, frozen=True):
    """The field names, including those of nested records, are the stored format."""

    id: str  # From `draft_id`.
    title: str
    kind: Kind
    source: DraftSource
    scope: tuple[str, ...] = ()  # Patterns, from the top of the repository.
    evidence: tuple[DraftPin, ...] = ()
    ask: tuple[str, ...] = ()  # Who could explain, the likeliest first.
    question: str = ""
    aliases: tuple[str, ...] = ()  # Other ids for the same draft, from the candidates that were merged into it.
    when: tuple[DraftTrigger, ...] = ()
    # Only an imported lesson has the rest. `id` hashes the why, so to accept an id is to accept those words.
    why: str = ""
    taught_by: str = ""
    owner: str = ""
    expires: str = ""

    @property
    def triggers(self) -> tuple[Trigger, ...]:
        return tuple(Trigger(each.pattern, each.removes, each.without) for each in self.when)

    @property
    def ids(self) -> tuple[str, ...]:
        return self.id, *self.aliases


def draft_id(*parts: str) -> str:
    """Hash the parts into an id that is the same in every clone. Pass nothing that changes when code moves."""
    words = " ".join(" ".join(parts).split())
    return f"D-{hashlib.sha256(words.encode(errors='replace')).hexdigest()[:8]}"


def save_drafts(repository: Repository, drafts: Iterable[DraftLesson]) -> None:
    """Replace any stored draft that has the same id. Each has its own file, so two writers lose nothing."""
    if listed := list(drafts):
        state = SharedState(repository)
        with state.lock():
            folder = state.folder_to_write() / _FOLDER
            for draft in listed:
                write_atomically(folder / f"{draft.id}.json", mask_stored(json.dumps(msgspec.to_builtins(draft))))


def delete_drafts(repository: Repository, ids: Iterable[str]) -> None:
    state = SharedState(repository)
    names = {Path(f"{each}.json") for each in ids} & state.latest_under(_FOLDER).keys()
    for name in names:
        with state.lock():
            if state.is_writable and not state.waiting(_FOLDER):
                (state.folder / _FOLDER / name).unlink(missing_ok=True)
            else:  # An empty file hides the draft's other copies until the state is next merged.
                write_atomically(state.folder_to_write() / _FOLDER / name, "")


def list_drafts(repository: Repository) -> list[DraftLesson]:
    """Suggestions first, so that a large import does not bury them. Then imports, by where they came from."""
    files = [file for file in SharedState(repository).latest_under(_FOLDER).values() if file.match("D-*.json")]
    return _without_withheld(repository, sorted(filter(None, map(_read, files)), key=_listing_order))


def find_draft(repository: Repository, typed: str) -> DraftLesson:
    wanted = f"D-{typed.strip().lower().removeprefix('d-')}"
    file = SharedState(repository).latest_under(_FOLDER).get(Path(f"{wanted}.json"))
    draft = _read(file) if file else None
    draft = draft or next((each for each in list_drafts(repository) if wanted in each.aliases), None)
    if draft is None or not _without_withheld(repository, [draft]):
        raise Failure(f"there is no draft {typed!r} in this clone.", _NO_DRAFT_FIX)
    return draft


def _listing_order(draft: DraftLesson) -> tuple[int, str, list[str], str]:
    kind = draft.source.kind
    where = [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", draft.source.text)]
    return (*SuggestionKind, kind).index(kind), kind, where, draft.id


def _without_withheld(repository: Repository, drafts: list[DraftLesson]) -> list[DraftLesson]:
    """Hide drafts made from overrides while findings are withheld from an apprentice: they would reveal some (R11)."""
    others = [draft for draft in drafts if draft.source.kind != SuggestionKind.OVERRIDE]
    if len(others) == len(drafts):
        return drafts
    from review_loop.core.findings.store import released_findings
    from review_loop.core.ledger.database import open_ledger

    with open_ledger(repository) as ledger:
        return others if released_findings(ledger).is_withheld else drafts


def _read(file: Path) -> DraftLesson | None:
    try:
        return msgspec.convert(json.loads(file.read_bytes()), DraftLesson)
    except (FileNotFoundError, ValueError):  # It is deleted or damaged. `suggest` or `import` can make it again.
        return None
