"""A spec review's records, as JSON files.

One spec review, kept in the state folder between commands. The latest is the open one; none is ever deleted.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from review_loop.core.change.change import Change, FileForm
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.state import HOME_VARIABLE, state_folder, write_atomically
from review_loop.core.policy.policy import Policy
from review_loop.core.records import from_json, to_json
from review_loop.core.text import list_first
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.spec.review.backup import SESSION_FILE, SPEC_FOLDER, orphaned_reviews, restore_reviews, review_folders
from review_loop.spec.review.requirements import Requirement, Unnumbered

T = TypeVar("T")
_FORMAT_VERSION = 1


def save_record(file: Path, record: object) -> None:
    write_atomically(file, json.dumps({"version": _FORMAT_VERSION, "record": to_json(record)}))


def load_record(file: Path, kind: type[T]) -> T | None:
    """None if there is no such file."""
    try:
        stored = json.loads(file.read_bytes())
        if stored["version"] == _FORMAT_VERSION:
            return from_json(kind, stored["record"])
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise Failure(f"{file} is damaged, or from another version.", "start again with `review-loop spec start`")


_HOW_TO_START = "start one with `review-loop spec start SPEC`"


class SpecQuestion(NamedTuple):
    lesson: str | None
    ask: str | None
    text: str


@dataclass(frozen=True)
class SpecSession:
    root: str
    selection: ChangeSelection
    head_name: str
    command: str | None  # The caller's own test command.
    spec_name: str
    spec_path: str | None  # If the spec is a file in the repository. It is then no part of the change.
    requirements: tuple[Requirement, ...]
    unnumbered: tuple[Unnumbered, ...]
    questions: tuple[SpecQuestion, ...]
    files: dict[str, str]  # The change at the start: each file's digest.
    blind_until: float
    was_open_before: bool  # An earlier review here has already let some of this code be read.


class ReviewFolder(NamedTuple):
    """A session's folder."""

    folder: Path

    @property
    def workspace(self) -> Path:
        return self.folder / "blind"

    @property
    def brief(self) -> Path:
        return self.workspace / "BRIEF.md"

    @property
    def checks(self) -> Path:
        return self.workspace / "checks"

    @property
    def session_file(self) -> Path:
        return self.folder / SESSION_FILE

    @property
    def seal_file(self) -> Path:
        return self.folder / "seal.json"

    @property
    def run_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def cancelled_file(self) -> Path:
        return self.folder / "cancelled"


def all_reviews(repository: Repository) -> list[ReviewFolder]:
    """Oldest first."""
    folder = state_folder(repository) / SPEC_FOLDER
    restore_reviews(SharedState(repository))
    return list(map(ReviewFolder, review_folders(folder)))


def orphans_note(state: SharedState) -> str:
    """A review cannot go on without the working tree that it is about, but its checks can be used again."""
    checks = [str(ReviewFolder(folder).checks) for folder in orphaned_reviews(state)]
    return f"The checks of spec reviews whose worktree is gone are kept in {list_first(checks, 5)}." if checks else ""


def open_session(repository: Repository) -> tuple[ReviewFolder, SpecSession]:
    desk = next((desk for desk in reversed(all_reviews(repository)) if desk.session_file.exists()), None)
    session = desk and load_record(desk.session_file, SpecSession)
    if desk is None or session is None:
        raise Failure(f"no spec review is open here. {orphans_note(SharedState(repository))}".strip(), _HOW_TO_START)
    if desk.cancelled_file.exists():
        raise Failure(f"the last spec review was cancelled. Its checks are still in {desk.checks}.", _HOW_TO_START)
    if session.root != str(repository.root):
        raise Failure(
            f"the open spec review is of {session.root}, and not of this repository.",
            f"{_HOW_TO_START}; if {HOME_VARIABLE} is set, give each repository its own",
        )
    return desk, session


def pin_selection(selection: ChangeSelection, change: Change, policy: Policy) -> ChangeSelection:
    """The same change for later commands: with no network, and with `HEAD~1` still the commit that it was."""
    if selection.pull_request is not None:
        return ChangeSelection(change.base.commit, change.head.commit, None, policy.ref.name)
    is_relative = selection.base is not None and re.search(r"HEAD|[~^@]", selection.base)
    return selection._replace(base=change.base.commit) if is_relative else selection


def load_change(repository: Repository, selection: ChangeSelection, spec_path: str | None) -> tuple[Change, Policy]:
    change, policy = load_change_and_policy(repository, selection, for_review=True)
    policy.require_whole()
    return replace(change, files=tuple(file for file in change.files if file.path != spec_path)), policy


def file_digests(change: Change) -> dict[str, str]:
    """Of content only, so that committing or amending the same work is not a new change."""
    found = {}
    for file in change.files:
        is_text = file.form in (FileForm.TEXT, FileForm.SYMLINK)
        found[file.path] = digest([file.old_text, file.new_text] if is_text else [_file_identity(change, file.path)])
    return found


def _file_identity(change: Change, path: str) -> str:
    entry = change.head.entries.get(path)
    if entry is None or entry.oid:
        return str(entry)
    status = (change.head.repository.root / path).lstat()
    return f"{status.st_size} {status.st_mtime_ns}"


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()


def changed_paths(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return sorted(path for path in then.keys() | now.keys() if then.get(path) != now.get(path))
