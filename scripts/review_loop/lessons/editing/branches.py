"""The ids that every known branch and worktree has in its lessons files, so that a new lesson can avoid theirs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit
from review_loop.core.lessons.lesson import LARGEST_FILE, LESSONS_FILE, is_lessons_file, lesson_id
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.sections import LESSON_HEADING
from review_loop.lessons.editing.file import read_on_disk
from review_loop.lessons.editing.workspace import LessonWorkspace


class FileIds(NamedTuple):
    path: str
    ids: tuple[str, ...]  # In the file's order.
    is_ours: bool  # It is on the branch that the new lesson goes on, so the two cannot conflict.


class KnownBranches:
    """Every branch, local or remote, and every worktree. A new lesson goes on the ref `target`, or if None, on disk."""

    def __init__(self, workspace: LessonWorkspace, target: str | None = None) -> None:
        current = workspace.repository.attempt("symbolic-ref", "--quiet", "HEAD").text
        committed = set(_committed_versions(workspace, {target} if target else {"HEAD", current}))
        paths = {LESSONS_FILE, *(each.path for each in committed), *filter(is_lessons_file, workspace.tree.entries)}
        self.versions = committed.union(_versions_on_disk(workspace, paths, is_target=target is None))
        self.our_ids = {each for version in self.versions if version.is_ours for each in version.ids}
        self.their_ids = {each for version in self.versions if not version.is_ours for each in version.ids}
        self.may_be_more = bool(workspace.refs.remotes)  # Other clones may have branches that this one lacks.


def _committed_versions(workspace: LessonWorkspace, our_refs: set[str]) -> Iterator[FileIds]:
    """The protected branch's files are listed, and of every other commit only those that differ."""
    repository, refs = workspace.repository, workspace.refs
    if not (base := workspace.protected_tree or (Commit(repository, refs.head) if refs.head else None)):
        return
    blobs = {(path, str(entry.oid), False) for path, entry in base.entries.items() if is_lessons_file(path)}
    tips = {**refs.branches, "HEAD": refs.head}
    for is_ours in (True, False):
        commits = {commit for name, commit in tips.items() if commit and (name in our_refs) is is_ours}
        blobs |= {(path, oid, is_ours) for path, oid in _differing_files(repository, base.commit, commits)}
    contents = repository.objects((oid for _, oid, _ in blobs), LARGEST_FILE)
    for (path, _, is_ours), blob in zip(blobs, contents, strict=True):
        if blob and blob.data:
            yield FileIds(path, _ids_in(blob.data.decode("utf-8-sig", "replace")), is_ours)


def _versions_on_disk(workspace: LessonWorkspace, paths: set[str], is_target: bool) -> Iterator[FileIds]:
    listing = workspace.repository.run("worktree", "list", "--porcelain")
    for folder in map(Path, re.findall(r"(?m)^worktree (.*)", listing)):
        is_ours = is_target and folder.resolve() == workspace.root
        for path in paths:
            with suppress(Failure, OSError):
                yield FileIds(path, _ids_in(read_on_disk(folder, path)), is_ours)


def _differing_files(repository: Repository, base: str, commits: set[str]) -> Iterator[tuple[str, str]]:
    """The path and blob of each lessons file that one of the commits has, and `base` does not."""
    pairs = "".join(f"{commit} {base}\n" for commit in commits).encode()
    options = "--stdin", "-r", "-z", "--no-commit-id", "--no-renames", "--diff-filter=AM"
    records = repository.records("diff-tree", *options, "--", f":(glob)**/{LESSONS_FILE}", stdin=pairs)
    return ((path, fields.split()[3]) for fields, path in zip(records[::2], records[1::2], strict=True))


def _ids_in(text: str) -> tuple[str, ...]:
    text = text.replace("\0", "")
    if re.search(r"```|~~~|<!--|(?m:^ *(?:-+|=+)\s*$)", text):  # It may hold an example, or an underlined heading.
        return tuple(lesson.id for lesson in parse_lessons(text).lessons)
    return tuple(lesson_id(int(number)) for number in LESSON_HEADING.findall(text))
