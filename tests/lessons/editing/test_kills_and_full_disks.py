"""A kill or a full disk leaves each command that writes the team's files done, or safe to repeat."""

import json
import os
import signal
import subprocess
import sys

import pytest

from lesson_files import CONFIG, FILE, check, lesson
from loop import BOUNDARY, FEES, WHY, as_json, override, run, submit, with_change
from repos import PROJECT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's signals and limits")

ADD = ["lessons", "add", "--title", "T", "--kind", "domain", "--why", "w", "--taught-by", "@dana", "--scope", FEES]
OVERRIDE = ["findings", "override", "--why", WHY, "--by", "@dana"]
WRITERS = [
    ADD,
    ["lessons", "retire", "L-1"],
    ["lessons", "confirm", "L-1"],
    ["lessons", "reassign", "@dana", "@lee"],
    ["lessons", "export", "agents"],
    ["init"],
    ["init", "--skills"],
]


def start(repo, arguments, setup=""):
    """The real command line, in a process that first runs `setup`."""
    program = f"import os, resource, signal\ndie = lambda *_: os.kill(os.getpid(), signal.SIGKILL)\n{setup}\n"
    return subprocess.Popen(
        [sys.executable, "-BP", "-c", f"{program}from review_loop.cli import main\nmain()", *arguments],
        cwd=repo.path,
        env={**os.environ, "PYTHONPATH": str(PROJECT / "scripts")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def ended(process):
    error = process.communicate(timeout=120)[1]
    return process.returncode, error


def status(repo):
    return repo.git("status", "--short", "--untracked-files=all").splitlines()


def rulings(repo):
    findings = run(repo, "findings", "findings", "list", "--all")["findings"]
    return [ruling["lesson"] for each in findings for ruling in each["rulings"]]


@pytest.mark.parametrize("command", WRITERS, ids=lambda command: " ".join(command[:2]))
def test_neither_a_full_disk_nor_a_kill_changes_a_file_or_leaves_one(repo, command):
    with_change(repo, {FILE: lesson(), "AGENTS.md": "Ours.\n"})
    code, error = ended(start(repo, command, "resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))"))
    assert (code, "File too large" in error, status(repo)) == (3, True, [])
    assert (ended(start(repo, command, "os.fsync = die"))[0], status(repo)) == (-signal.SIGKILL, [])
    assert (repo.run(*command).code, bool(status(repo))) == (0, True)


def test_the_retry_removes_what_a_kill_before_the_rename_left_and_an_old_lock(repo):
    with_change(repo, {FILE: lesson()})
    (repo.path / FILE).chmod(0o640)
    assert ended(start(repo, ADD, "os.replace = die"))[0] == -signal.SIGKILL
    repo.write({f"{FILE}.lock": "half a file"})
    assert (repo.run(*ADD).code, status(repo), (repo.path / FILE).stat().st_mode & 0o777) == (0, [f"M {FILE}"], 0o640)
    assert "L-002 in REVIEW-LESSONS.md already says this" in repo.run(*ADD).out
    assert len(check(repo, "--ref", "WORKTREE")["lessons"]) == 2


def test_where_files_cannot_be_nameless_a_write_is_still_whole(repo, monkeypatch):
    with_change(repo, {FILE: lesson()})
    monkeypatch.delattr(os, "O_TMPFILE")
    assert (repo.run(*ADD).code, status(repo), "## L-002 T\n" in repo.read(FILE)) == (0, [f"M {FILE}"], True)


@pytest.mark.parametrize("size", [0, 100, 512])
def test_init_finishes_the_files_that_a_full_disk_cut_short(repo, size):
    with_change(repo)
    command = "init", "--solo", "--skills", "--format", "json"
    whole = {each["path"]: repo.read(each["path"]) for each in repo.run(*command).json("init")["files"]}
    repo.write({path: text.encode()[:size] for path, text in whole.items()})
    assert repo.run(*command).code == 0
    assert ({path: repo.read(path) for path in whole}, len(status(repo))) == (whole, len(whole))


def test_init_keeps_a_config_whose_last_lines_a_person_deleted(repo):
    with_change(repo)
    repo.run("init")
    theirs = repo.read(CONFIG).partition("built_in_floor")[0]
    repo.write({CONFIG: theirs})
    assert (repo.run("init").code, repo.read(CONFIG)) == (0, theirs)


@pytest.mark.parametrize("more", [["F-1"], ["F-1", "--commit"], ["F-1", "--replaces", "L-1"], ["--from", "../a.json"]])
def test_an_override_that_was_killed_between_its_writes_is_finished_by_the_retry(repo, more):
    with_change(repo, {FILE: lesson(scope="README.md"), "README.md": ""})
    (repo.path.parent / "a.json").write_text(as_json(BOUNDARY))
    if "F-1" in more:
        submit(repo, BOUNDARY)
    setup = "from review_loop.core.findings import store\nstore.record_ruling = die"
    assert (ended(start(repo, [*OVERRIDE, *more], setup))[0], rulings(repo)) == (-signal.SIGKILL, [])
    for _ in range(2):
        assert override(repo, "--why", WHY, *more)["lesson"]["id"] == "L-002"
    branches = repo.git("branch", "--list", "lessons/*").split()
    assert (rulings(repo), branches) == (["L-002"], ["lessons/L-002"] if "--commit" in more else [])
    assert len(check(repo, "--ref", branches[0] if branches else "WORKTREE")["lessons"]) == 2


def test_the_lock_that_a_killed_git_left_on_the_new_branch_stops_nothing(repo):
    submit(with_change(repo), BOUNDARY)
    repo.write({".git/refs/heads/lessons/L-001.lock": ""})
    assert override(repo, "F-1", "--why", WHY, "--commit")["branch"] == "lessons/L-001"


@pytest.mark.parametrize("more", [[], ["--commit"]])
def test_three_overrides_at_once_write_one_lesson(repo, more):
    submit(with_change(repo), BOUNDARY)
    processes = [start(repo, [*OVERRIDE, "F-1", *more, "--format", "json"]) for _ in range(3)]
    assert [json.loads(each.communicate(timeout=120)[0])["lesson"]["id"] for each in processes] == ["L-001"] * 3
    assert rulings(repo) == ["L-001"]
    assert len(check(repo, "--ref", "lessons/L-001" if more else "WORKTREE")["lessons"]) == 1
