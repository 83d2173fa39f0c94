"""One spec review, kept in the state folder between commands. The latest is the open one; none is ever deleted."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from review_loop.change.model import Change, Form
from review_loop.errors import Failure
from review_loop.git.repository import Repository
from review_loop.git.shared_state import SharedState
from review_loop.git.state import VARIABLE, state_folder
from review_loop.policy.load import Policy
from review_loop.routing.subject import Selection, load_subject
from review_loop.spec.backup import SESSION, SPEC, orphaned_reviews, restore_reviews, review_folders
from review_loop.spec.requirements import Requirement, Unnumbered
from review_loop.spec.stored import load
from review_loop.text import some

START = "start one with `review-loop spec start SPEC`"


class Question(NamedTuple):
    lesson: str | None
    ask: str | None
    text: str


@dataclass(frozen=True)
class Session:
    root: str
    selection: Selection
    head_name: str
    command: str | None  # The caller's own test command.
    spec_name: str
    spec_path: str | None  # If the spec is a file in the repository. It is then no part of the change.
    requirements: tuple[Requirement, ...]
    unnumbered: tuple[Unnumbered, ...]
    questions: tuple[Question, ...]
    files: dict[str, str]  # The change at the start: each file's digest.
    blind_until: float
    was_open_before: bool  # An earlier review here has already let some of this code be read.


class Desk(NamedTuple):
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
        return self.folder / SESSION

    @property
    def seal_file(self) -> Path:
        return self.folder / "seal.json"

    @property
    def run_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def cancelled_file(self) -> Path:
        return self.folder / "cancelled"


def all_desks(repository: Repository) -> list[Desk]:
    """Oldest first."""
    folder = state_folder(repository) / SPEC
    restore_reviews(SharedState(repository))
    return list(map(Desk, review_folders(folder)))


def orphans_note(state: SharedState) -> str:
    """A review cannot go on without the working tree that it is about, but its checks can be used again."""
    checks = [str(Desk(folder).checks) for folder in orphaned_reviews(state)]
    return f"The checks of spec reviews whose worktree is gone are kept in {some(checks, 5)}." if checks else ""


def open_session(repository: Repository) -> tuple[Desk, Session]:
    desk = next((desk for desk in reversed(all_desks(repository)) if desk.session_file.exists()), None)
    session = desk and load(desk.session_file, Session)
    if desk is None or session is None:
        raise Failure(f"no spec review is open here. {orphans_note(SharedState(repository))}".strip(), START)
    if desk.cancelled_file.exists():
        raise Failure(f"the last spec review was cancelled. Its checks are still in {desk.checks}.", START)
    if session.root != str(repository.root):
        raise Failure(
            f"the open spec review is of {session.root}, and not of this repository.",
            f"{START}; if {VARIABLE} is set, give each repository its own",
        )
    return desk, session


def pinned(selection: Selection, change: Change, policy: Policy) -> Selection:
    """The same change for later commands: with no network, and with `HEAD~1` still the commit that it was."""
    if selection.pull_request is not None:
        return Selection(change.base.commit, change.head.commit, None, policy.ref.name)
    is_relative = selection.base is not None and re.search(r"HEAD|[~^@]", selection.base)
    return selection._replace(base=change.base.commit) if is_relative else selection


def subject_of(repository: Repository, selection: Selection, spec_path: str | None) -> tuple[Change, Policy]:
    change, policy = load_subject(repository, selection, for_review=True)
    policy.require_whole()
    return replace(change, files=tuple(file for file in change.files if file.path != spec_path)), policy


def digests(change: Change) -> dict[str, str]:
    """Of content only, so that committing or amending the same work is not a new change."""
    found = {}
    for file in change.files:
        is_text = file.form in (Form.TEXT, Form.SYMLINK)
        found[file.path] = digest([file.old_text, file.new_text] if is_text else [_identity(change, file.path)])
    return found


def _identity(change: Change, path: str) -> str:
    entry = change.head.entries.get(path)
    if entry is None or entry.oid:
        return str(entry)
    status = (change.head.repository.root / path).lstat()
    return f"{status.st_size} {status.st_mtime_ns}"


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()


def differing(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return sorted(path for path in then.keys() | now.keys() if then.get(path) != now.get(path))
