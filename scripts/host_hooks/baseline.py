"""Finding what a shell command changed, by comparing the working tree before it and after it.

Git knows every file but those with uncommitted work. Hashes of their lines are kept in the user's cache until the
command ends. This runs around most commands, so it imports little.
"""

from __future__ import annotations

import marshal
import os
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
_MAX_HASHED_BYTES = 4_000_000
_MAX_HASHED_FILES = 1_000
_REFLOG_ENTRIES = 200
_OWN_COMMITS = ("commit:", "commit (amend):", "revert:", "am:")  # As the reflog words them.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # In each kind of record of `git status --porcelain=v2`.


def safe_git_options(root: str) -> list[str] | None:
    """The options with which git starts no program that the clone configures. None if the hook is turned off."""
    found = _output(_start_git(root, "config", "-z", "--get-regexp", rf"^(filter\.|{_SETTING}$)"))
    entries = (entry.partition("\n") for entry in found)
    config = {key: value if has_value else "true" for key, has_value, value in entries}
    if config.pop(_SETTING, "true").lower() in ("false", "no", "off", "0", ""):
        return None
    # A filter's name may hold `=`, which `-c` cannot take. An empty value turns a program, or `required`, off.
    return [f"--config-env={key}=REVIEW_LOOP_EMPTY" for key in ("core.fsmonitor", "log.showSignature", *config)]


def save_baselines(file: str, roots: Sequence[str]) -> None:
    if baselines := {root: state for root in roots if (state := _read_state(root))}:
        for root, state in baselines.items():
            state["hashes"] = _hash_files(root, [path for path, stamp in state["stamps"].items() if stamp])
        prepare_cache_folder(os.path.dirname(file), _SECONDS_KEPT)
        with open(file, "wb") as stream:
            marshal.dump(baselines, stream)


def changes_since_baseline(file: str) -> dict[str, dict[str, Any]]:
    """For each working tree, return a `review_loop.install.edit_hook.command_edits.CommandRecord`."""
    try:
        with open(file, "rb") as stream:
            baselines = marshal.load(stream)
    finally:
        os.unlink(file)
    return {root: _compare(root, old, new) for root, old in baselines.items() if (new := _read_state(root))}


def recent_changes(roots: Sequence[str], seconds: float) -> dict[str, dict[str, Any]]:
    """The same with no baseline: all the uncommitted work in a file that changed this recently counts."""
    since, records = time.time_ns() - int(seconds * 1e9), {}
    for root in roots:
        if now := _read_state(root):
            older = {path: stamp for path, stamp in now["stamps"].items() if _changed_at(root, path) < since}
            records[root] = _compare(root, now | {"stamps": older, "hashes": {}, "staged": {}, "merging": set()}, now)
    return records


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
        "stamps": {path: _file_stamp(os.path.join(root, path)) for path in records},
    }
    return state if state["head"] else None


def _hash_files(root: str, paths: Sequence[str]) -> dict[str, tuple[list[str], str]]:
    """A secrets file is left out, since a hash would confirm a guess at a password. So is a file past a limit."""
    if not paths:
        return {}
    from runpy import run_path

    from review_loop.install.edit_hook.file_hashes import hash_lines, hash_without_layout

    # Importing it would load the whole of its package, which takes longer than the rest of this hook.
    is_secrets_file = run_path(os.path.join(SCRIPTS, "review_loop/core/masking/files.py"))["is_secrets_file"]
    hashes, room = {}, _MAX_HASHED_BYTES
    for path in paths[:_MAX_HASHED_FILES]:
        with suppress(OSError):
            status = os.lstat(file := os.path.join(root, path))
            if stat.S_ISREG(status.st_mode) and status.st_size <= room // 4 and not is_secrets_file(path):
                with open(file, "rb") as stream:
                    data = stream.read()
                hashes[path] = hash_lines(data), hash_without_layout(data)
                room -= status.st_size
    return hashes


def _compare(root: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    old, new = before["stamps"], after["stamps"]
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
        "hashes": before["hashes"],
        "deleted": [path for path, stamp in old.items() if not stamp],
        "unknown": [path for path, stamp in old.items() if stamp and path not in before["hashes"]],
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


def _file_stamp(file: str) -> str | None:
    with suppress(OSError):
        status = os.lstat(file)
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return None


def _changed_at(root: str, path: str) -> int:
    """For a file that is gone, when its folder last changed."""
    file = os.path.join(root, path)
    while not os.path.lexists(file):
        file = os.path.dirname(file)
    return os.lstat(file).st_ctime_ns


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
