"""Clones with several working trees, a read-only `.git`, a full disk and kills, all real."""

import ctypes
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from lessons.suggestions.shop import waiting
from loop import run
from panel.ledgers import released_ledger
from repos import Repo

SHARED = ".git/review-loop"
OLD_LEDGER = ".review-loop/ledger.sqlite"
CHECK = "def test_r1_fee():\n    assert 1 + 1 == 2\n"
_NEW_MOUNTS, _READ_ONLY, _REMOUNT, _BIND, _ALL_PRIVATE = 0x20000, 1, 32, 0x1000, 0x44000
_CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "shutil.copyfile", "sqlite3.connect", "os.utime")


def worktree(repo, name="other"):
    repo.git("worktree", "add", "-q", "--detach", str(path := repo.path.with_name(name)))
    return Repo(path)


def as_left_by_release(repo, version=3, edit=""):
    """The state folder of an earlier release, which anyone could read. Beside format 3 are drafts and a note."""
    released_ledger(repo.path / OLD_LEDGER, edit, version)
    beside = json.loads(Path(__file__).with_name("beside-ledger-3.json").read_bytes())
    Repo(repo.path / ".review-loop").write(beside if version == 3 else {".gitignore": "*\n"})
    for path in (repo.path / ".review-loop", *(repo.path / ".review-loop").rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return repo


def titles(repo):
    return {each["id"]: each["title"] for each in run(repo, "findings", "ledger", "export")["findings"]}


def dismissed(repo):
    """Imports two rules, and turns the first down."""
    repo.run("lessons", "import", "BUGBOT.md")
    first = min(waiting(repo))
    assert repo.run("lessons", "dismiss", first).code == 0
    return first


def open_to_others(*folders):
    paths = (each for folder in folders for each in (folder, *folder.rglob("*")))
    return [each for each in paths if each.stat().st_mode & 0o077]


def checks(repo, name="ledger"):
    return [x for x in repo.run("doctor", "--format", "json").json("doctor")["checks"] if x["name"] == name]


class Mounted(Repo):
    """A working tree as seen from one thread, which has mounts of its own. So its commands need no new process."""

    def __init__(self, path, thread):
        super().__init__(path)
        self.call = lambda function, *arguments, **options: thread.submit(function, *arguments, **options).result()

    def run(self, *arguments, **options):
        return self.call(super().run, *arguments, **options)

    def spawn(self, *arguments, **options):
        return self.call(super().spawn, *arguments, **options)

    def mount(self, source, target, kind=None, flags=0, options=None):
        names = [None if each is None else os.fsencode(each) for each in (source, target, kind, options)]
        assert self.call(ctypes.CDLL(None).mount, *names[:3], ctypes.c_ulong(flags), names[3]) == 0


@contextmanager
def with_own_mounts(repo):
    with ThreadPoolExecutor(1) as thread:
        if sys.platform != "linux" or thread.submit(ctypes.CDLL(None).unshare, _NEW_MOUNTS).result():
            pytest.skip("mounting takes Linux and root")
        mounted = Mounted(repo.path, thread)
        mounted.mount(None, "/", flags=_ALL_PRIVATE)
        yield mounted


@contextmanager
def sandboxed(repo):
    """As in Codex's sandbox, git's folder and the other working trees are read-only."""
    listed = [x.removeprefix("worktree ") for x in repo.git("worktree", "list", "--porcelain").splitlines()]
    others = [x for x in listed if os.path.isabs(x) and Path(x) != repo.path]
    with with_own_mounts(repo) as mounted:
        for folder in (repo.git("rev-parse", "--path-format=absolute", "--git-common-dir"), *others):
            mounted.mount(folder, folder, flags=_BIND)
            mounted.mount(None, folder, flags=_BIND | _REMOUNT | _READ_ONLY)
        yield mounted


def is_killed_at(change, function):
    """Runs it in a child that dies, with no clean-up, just before that change to a file. False if it ended first."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9
    seen = []

    def die(event, _):
        if event in _CHANGES:
            seen.append(event)
            if len(seen) == change:
                os._exit(9)

    try:
        sys.addaudithook(die)
        function()
        os._exit(0)
    finally:
        os._exit(1)
