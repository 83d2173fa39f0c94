"""Finding what a shell command changed, by comparing the working tree before it and after it.

Git knows every file but those with uncommitted work, so only they are copied. The copy is in the user's cache, and is
deleted when the command ends. This runs around most commands, so it imports little.
"""

from __future__ import annotations

import marshal
import os
import runpy
import stat
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from bootstrap import SCRIPTS
from host_hooks.cache import prepare_cache_folder
from host_hooks.folders import git_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SETTING = "review-loop.lessonsbeforeedit"
_GIT_SECONDS = 2
_SECONDS_KEPT = 3600  # A host says nothing after a command that was refused.
_MAX_COPIED_BYTES = 10_000_000
_MAX_COPIED_FILES = 1_000
_REFLOG_ENTRIES = 200
_OWN_COMMITS = ("commit:", "commit (amend):", "revert:", "am:")  # As the reflog words them.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # In each kind of record of `git status --porcelain=v2`.


def safe_git_options(root: str) -> list[str] | None:
    """The options with which git starts no program that the clone configures. None if the hook is turned off."""
    found = _output(_start_git(root, "config", "-z", "--get-regexp", rf"^(filter\.|{_SETTING}$)"))
    config = dict(entry.split("\n", 1) if "\n" in entry else (entry, "true") for entry in found)
    if config.pop(_SETTING, "true").lower() in ("false", "no", "off", "0", ""):
        return None
    # A filter's name may hold `=`, which `-c` cannot take. An empty value turns a program, or `required`, off.
    return [f"--config-env={key}=REVIEW_LOOP_EMPTY" for key in ("core.fsmonitor", "log.showSignature", *config)]


def save_baselines(file: str, roots: Sequence[str]) -> None:
    if baselines := {root: state for root in roots if (state := _read_state(root))}:
        prepare_cache_folder(os.path.dirname(file), _SECONDS_KEPT)
        with open(file, "wb") as stream:
            marshal.dump(baselines, stream)


def changes_since(file: str) -> dict[str, dict[str, Any]]:
    """For each working tree that changed, return a `review_loop.install.edit_hook.command_edits.CommandRecord`."""
    try:
        with open(file, "rb") as stream:
            baselines = marshal.load(stream)
    finally:
        os.unlink(file)
    records = {root: _compare(root, old, new) for root, old in baselines.items() if (new := _read_state(root))}
    return {root: record for root, record in records.items() if record["changed"] or record["commits"]}


def _read_state(root: str) -> dict[str, Any] | None:
    started = time.time_ns()
    if (options := safe_git_options(root)) is None:
        return None
    reflog = _start_git(root, *options, "log", "-g", "-z", f"-{_REFLOG_ENTRIES}", "--date=unix", "--format=%H %gd %gs")
    stashes = _start_git(root, *options, "log", "-g", "-z", "-5", "--format=%H", "refs/stash", "--")
    how = "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "-uall", "--no-renames", "--ignore-submodules=all"
    headers, records = {}, {}
    for record in _output(_start_git(root, *options, "status", *how)):
        if record.startswith("# "):
            headers[record.split()[1]] = record.split()[-1]
        else:
            *fields, path = record.split(" ", _FIELDS_BEFORE_PATH[record[0]])
            records[path] = fields
    merges = [_file_stamp(os.path.join(git_folder(root), name)) for name in ("MERGE_HEAD", "SQUASH_MSG")]
    state = {
        "started": started,
        "head": headers.get("branch.oid"),
        "reflog": _output(reflog),
        "stashes": _output(stashes),
        "merging": {*filter(None, merges), *(" ".join(fields) for fields in records.values() if fields[0] == "u")},
        "staged": {path: fields[7] for path, fields in records.items() if fields[0] == "1" and fields[1][0] in "MA"},
        "untracked": {path for path, fields in records.items() if fields[0] == "?"},
        "files": _copy_files(root, list(records)),
    }
    return state if state["head"] else None


def _copy_files(root: str, paths: Sequence[str]) -> dict[str, bytes | str | None]:
    """Return each file's content, or only its stamp if it holds secrets or is past a limit, or None if it is gone."""
    files: dict[str, bytes | str | None] = {path: _file_stamp(os.path.join(root, path)) for path in paths}
    if not files:
        return files
    # Importing it would load the whole of its package, which takes longer than the rest of this hook.
    is_secrets_file = runpy.run_path(os.path.join(SCRIPTS, "review_loop/core/masking/files.py"))["is_secrets_file"]
    room = _MAX_COPIED_BYTES
    for path in paths[:_MAX_COPIED_FILES]:
        with suppress(OSError):
            status = os.lstat(file := os.path.join(root, path))
            if stat.S_ISREG(status.st_mode) and status.st_size <= room // 4 and not is_secrets_file(path):
                with open(file, "rb") as stream:
                    files[path] = stream.read()
                room -= status.st_size
    return files


def _compare(root: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    old, new = before["files"], after["files"]
    changed = [path for path in new if path not in old or old[path] != new[path]]
    edits_ignores = any(path.endswith(".gitignore") for path in (*changed, *(old.keys() - new.keys())))
    if edits_ignores or before["head"] != after["head"]:  # An old file that is no longer ignored is not new.
        revealed = after["untracked"] - old.keys()
        changed = [path for path in changed if path not in revealed or _changed_at(root, path) >= before["started"]]
    if after["merging"] - before["merging"]:  # A merge that stopped halfway leaves other people's work on disk.
        changed = []
    return {
        "head_before": before["head"],
        "head_after": after["head"],
        "commits": list(_own_commits(before["head"], before["reflog"], after["reflog"])),
        "stashes": before["stashes"],
        "staged": before["staged"],
        "changed": changed,
        "copies": {path: _as_text(data) for path, data in old.items() if not isinstance(data, str)},
        "not_copied": [path for path, data in old.items() if isinstance(data, str)],
    }


def _own_commits(head: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
    """Given HEAD's reflog before and after, yield each commit that the command made, after the one it was made on."""
    known = before[:5]
    added = next((at for at in range(len(after)) if after[at : at + len(known)] == known), 0) if known else len(after)
    for entry in reversed(after[:added]):
        commit, _, message = entry.split(" ", 2)
        if message.startswith(_OWN_COMMITS):
            yield head, commit
        head = commit


def _as_text(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="surrogateescape")


def _file_stamp(file: str) -> str | None:
    with suppress(OSError):
        status = os.lstat(file)
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    return None


def _changed_at(root: str, path: str) -> int:
    return os.lstat(os.path.join(root, path)).st_ctime_ns


def _start_git(root: str, *arguments: str) -> subprocess.Popen[bytes]:
    environment = {**os.environ, **_ENVIRONMENT, "REVIEW_LOOP_EMPTY": ""}
    command, null = ["git", "-C", root, *arguments], subprocess.DEVNULL
    return subprocess.Popen(command, env=environment, stdin=null, stdout=subprocess.PIPE, stderr=null)


def _output(git: subprocess.Popen[bytes]) -> list[str]:
    """The records that git printed. There are none if it failed, or took too long."""
    with git:
        with suppress(subprocess.TimeoutExpired):
            return os.fsdecode(git.communicate(timeout=_GIT_SECONDS)[0]).split("\0")[:-1]
        git.kill()
    return []
