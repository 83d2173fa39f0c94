"""Store a spec review in the state folder between commands. The latest review is the open one; none is deleted.

The field names of the Structs that are saved here are the stored format.
"""

import dataclasses
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, convert, field, to_builtins
from msgspec.structs import asdict

from review_loop.core.change.change import Change, FileForm
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.state import HOME_VARIABLE, state_folder, write_atomically
from review_loop.core.policy.policy import Policy
from review_loop.core.text import list_first
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.spec.review.backup import SESSION_FILE, SPEC_FOLDER, orphaned_reviews, restore_reviews, review_folders
from review_loop.spec.review.requirements import Requirement, Unnumbered

T = TypeVar("T", bound=Struct)
_FORMAT_VERSION = 1
_HOW_TO_START = "start one with `review-loop spec start SPEC`"


class SpecQuestion(Struct, frozen=True, kw_only=True):
    lesson: str | None = None
    ask: str | None = None  # Who can answer it.
    text: str


class StoredSelection(Struct, frozen=True):
    base: str | None = None
    head: str | None = None
    pull_request: str | None = None
    policy_ref: str | None = None


class SpecSession(Struct, kw_only=True):
    root: str
    selection: StoredSelection
    head_name: str
    command: str | None  # From `--test`.
    spec_name: str
    spec_path: str | None  # Set if the spec is a file in the repository, which is then left out of the change.
    requirements: tuple[Requirement, ...]
    unnumbered: tuple[Unnumbered, ...]
    questions: tuple[SpecQuestion, ...]
    change_digests: dict[str, str] = field(name="files")  # At the start.
    blind_until: float
    was_open_before: bool  # An earlier review here has already let some of this code be read.

    def load_change(self, repository: Repository) -> tuple[Change, Policy]:
        return load_change(repository, ChangeSelection(**asdict(self.selection)), self.spec_path)


class ReviewFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.workspace = path / "blind"
        self.brief = self.workspace / "BRIEF.md"
        self.checks = self.workspace / "checks"
        self.session_file = path / SESSION_FILE
        self.seal_file = path / "seal.json"
        self.run_file = path / "run.json"
        self.cancelled_file = path / "cancelled"


def save_record(file: Path, record: Struct) -> None:
    write_atomically(file, json.dumps({"version": _FORMAT_VERSION, "record": to_builtins(record)}))


def load_record(file: Path, kind: type[T]) -> T | None:
    try:
        stored = json.loads(file.read_bytes())
        if stored["version"] == _FORMAT_VERSION:
            return convert(stored["record"], kind)
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError):
        pass
    raise Failure(f"{file} is damaged, or from another version.", "start again with `review-loop spec start`")


def all_reviews(repository: Repository) -> list[ReviewFolder]:
    folder = state_folder(repository) / SPEC_FOLDER
    restore_reviews(SharedState(repository))
    return list(map(ReviewFolder, review_folders(folder)))


def orphans_note(state: SharedState) -> str:
    """Say where to find the checks of reviews whose worktree is gone. Those reviews cannot be continued."""
    checks = [str(ReviewFolder(folder).checks) for folder in orphaned_reviews(state)]
    return f"The checks of spec reviews whose worktree is gone are kept in {list_first(checks, 5)}." if checks else ""


def open_session(repository: Repository) -> tuple[ReviewFolder, SpecSession]:
    folder = next((review for review in reversed(all_reviews(repository)) if review.session_file.exists()), None)
    session = load_record(folder.session_file, SpecSession) if folder else None
    if folder is None or session is None:
        raise Failure(f"no spec review is open here. {orphans_note(SharedState(repository))}".strip(), _HOW_TO_START)
    if folder.cancelled_file.exists():
        raise Failure(f"the last spec review was cancelled. Its checks are still in {folder.checks}.", _HOW_TO_START)
    if session.root != str(repository.root):
        raise Failure(
            f"the open spec review is of {session.root}, and not of this repository.",
            f"{_HOW_TO_START}; if {HOME_VARIABLE} is set, give each repository its own",
        )
    return folder, session


def load_change(repository: Repository, selection: ChangeSelection, spec_path: str | None) -> tuple[Change, Policy]:
    change, policy = load_change_and_policy(repository, selection, for_review=True)
    policy.require_whole(change.all_names)
    return dataclasses.replace(change, files=tuple(file for file in change.files if file.path != spec_path)), policy


def file_digests(change: Change) -> dict[str, str]:
    """Hash only each file's content, so that committing or amending the same work is not a new change."""
    digests = {}
    for file in change.files:
        is_text = file.form in (FileForm.TEXT, FileForm.SYMLINK)
        digests[file.path] = digest([file.old_text, file.new_text] if is_text else [_file_identity(change, file.path)])
    return digests


def _file_identity(change: Change, path: str) -> str:
    """Identify a file whose content is not read, such as a binary. Stored digests depend on this exact text."""
    entry = change.head.entries.get(path)
    if entry is None or entry.oid:
        return f"Entry(mode={entry.mode!r}, oid={entry.oid!r})" if entry else "None"
    status = (change.head.repository.root / path).lstat()
    return f"{status.st_size} {status.st_mtime_ns}"


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()


def changed_paths(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
