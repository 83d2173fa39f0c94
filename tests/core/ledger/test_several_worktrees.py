"""Working trees share one ledger, and each still has its own last run, session, numbers and spec reviews."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest

from core.ledger.clones import CHECK, OLD_LEDGER, SHARED, checks, sandboxed, titles, with_own_mounts, worktree
from lesson_files import FILE, lesson, refused
from loop import BOUNDARY, FEES, run, step, submit
from panel.ledgers import LEDGER, export
from panel.scripts import level, review, shop
from repos import PROJECT
from review_loop.install.edit_hook.reply import lessons_for_edit
from review_loop.panel.transfer.joining import join_worktree_state
from reviews import PYTEST, Review


def with_old_ledgers(*trees):
    """Each has one run with one finding, F-1, that is titled as its folder is named."""
    common = Path(trees[0].git("rev-parse", "--path-format=absolute", "--git-common-dir"), "review-loop")
    for tree in trees:
        submit(tree, BOUNDARY | {"title": tree.path.name})
        with closing(sqlite3.connect(common / "ledger.sqlite")) as ledger:
            ledger.execute("DROP TABLE worktree_notes")
        shutil.move(common, tree.path.with_suffix(".state"))
    for tree in trees:
        tree.path.with_suffix(".state").rename(tree.path / ".review-loop")
        tree.write({".review-loop/.gitignore": "*\n"})


def accept(repo, identity):
    return repo.run("findings", "accept", identity, "--by", "@dana")


def listed(repo, *options):
    return [each["title"] for each in run(repo, "findings", "findings", "list", *options)["findings"]]


def on_another_change(work):
    other = worktree(work)
    other.commit({"z.py": "z = 1\n"})
    return other


def test_the_main_worktree_keeps_its_numbers_and_another_is_told_once(work):
    with_old_ledgers(work, other := worktree(work))
    join_worktree_state(other.path)  # As a hook does, in silence.
    other.git("clean", "-xfd")
    done = accept(work, "F-1")
    assert (done.code, done.err, titles(work)) == (0, "", {"F-1": "repo", "F-2": "other"})
    before, first = export(work), accept(other, "F-1")
    assert (first.code, "run 1 is now run 2; F-1 is now F-2." in first.err, export(work)) == (2, True, before)
    again = accept(other, "F-2")
    assert (again.code, again.err) == (0, "")


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("ledger show 1", 2),
        ("review --resume 1", 2),
        ("panel next 1/security", 2),
        ("findings override F-1 --no-lesson", 2),
        ("ledger list", 0),
    ],
)
def test_only_a_command_that_names_a_number_is_refused(work, command, code):
    with_old_ledgers(work, other := worktree(work))
    done = other.run(*command.split())
    assert (done.code, "F-1 is now F-2" in done.err, "Nothing was done" in done.err) == (code, True, bool(code))


def test_new_numbers_are_told_once_in_a_sandbox_too(work):
    with_old_ledgers(work, other := worktree(work))
    with sandboxed(other) as inside:
        assert [accept(inside, each).code for each in ("F-1", "F-2")] == [2, 0]
    assert (other.run("ledger", "show", "2").err, titles(work)) == ("", {"F-1": "repo", "F-2": "other"})


def test_new_numbers_of_findings_wait_for_a_junior(work):
    with_old_ledgers(work, other := worktree(work))
    step(work, "start")
    assert "F-" not in other.run("apprentice", "status").err
    step(work, "submit", "I found nothing.")
    assert "F-1 is now F-2" in accept(other, "F-1").err


def test_each_worktree_lists_its_own_last_run(work):
    other = on_another_change(work)
    submit(work, BOUNDARY | {"title": "Main"})
    assert (listed(other), str(work.path) in other.run("findings", "list").err) == (["Main"], True)
    submit(other, BOUNDARY | {"title": "Other"})
    assert (listed(work), listed(other), sorted(listed(work, "--all"))) == (["Main"], ["Other"], ["Main", "Other"])
    assert ["Main" in each.run("ledger", "show").out for each in (work, other)] == [True, False]


def test_a_moved_ledgers_runs_stay_with_their_worktree(work):
    with_old_ledgers(work, other := on_another_change(work))
    assert (listed(work), listed(other)) == (["repo"], ["other"])


def test_a_miss_is_of_this_worktrees_run(repo):
    review(shop(repo, level("high", "panel: {high: [security]}")), "--backend", "host")
    repo.commit()
    review(worktree(repo), "--backend", "host")
    done = repo.run("ledger", "miss", "shop/orders.py:1", "--title", "Lost", "--by", "@dana")
    assert [each["run"] for each in export(repo)["misses"]] == [1], done.err


def test_each_worktree_goes_on_with_its_own_session_and_holds_findings_back_from_all(work):
    work.git("switch", "-q", "main")
    work.commit({FILE: lesson(scope=FEES)})
    work.git("switch", "-q", "-")
    other = worktree(work)
    other.git("switch", "-q", "--detach", "main")
    other.commit({"z.py": "z = 1\n"})
    submit(other, BOUNDARY | {"path": "z.py", "start": 1, "end": 1, "quote": "z = 1"})
    step(work, "start")
    step(other, "start")
    step(other, "submit", "I found nothing.")
    assert (step(work, "status")["stage"], listed(other)) == ("reading", [])
    asked = {"root": str(work.path), "texts": {FEES: ""}}
    assert not json.loads(lessons_for_edit(json.dumps(asked)))["notices"]
    step(work, "submit", "I found nothing.")
    assert (len(listed(other)), bool(json.loads(lessons_for_edit(json.dumps(asked)))["notices"])) == (1, True)


def test_a_removed_worktrees_spec_review_is_named_and_never_given_to_a_new_one(work):
    work.commit(PYTEST)
    other = worktree(work)
    Review(other, "- A late statement pays a fee.\n").write(CHECK).seal()
    assert checks(work, "spec") == []
    work.git("worktree", "remove", "--force", str(other.path))
    (kept,) = (work.path / SHARED).glob("spec/*/1/blind/checks")
    for tree in (work, worktree(work)):
        refused(tree.run("spec", "seal"), "no spec review is open", str(kept))
    assert (str(kept) in checks(work, "spec")[0]["text"], [x.read_text() for x in kept.rglob("*.py")]) == (
        True,
        [CHECK],
    )


@pytest.mark.parametrize("is_configured", [True, False])
def test_a_main_worktree_with_its_git_folder_elsewhere(work, tmp_path, is_configured):
    work.git("init", "-q", "--separate-git-dir", str(tmp_path / "elsewhere"))
    other = worktree(work)
    with_old_ledgers(work, other)
    if is_configured:
        work.git("config", "--file", str(tmp_path / "elsewhere/config"), "core.worktree", str(work.path))
        join_worktree_state(other.path)
        assert (titles(work), checks(work, "state")) == ({"F-1": "repo", "F-2": "other"}, [])
        return
    assert "main worktree" in checks(other, "state")[0]["fix"]
    assert "F-1 is now F-2" in accept(work, "F-1").err
    with sandboxed(work) as inside:
        submit(inside, BOUNDARY)
    assert (len(titles(other)), checks(other, "state"), (work.path / OLD_LEDGER).exists()) == (3, [], False)


def test_doctor_names_a_full_disk(work):
    with_old_ledgers(work)
    (work.path / SHARED).mkdir()
    with with_own_mounts(work) as small:
        small.mount("tmpfs", work.path / SHARED, "tmpfs", options="size=64k")
        done = small.run("doctor")
    assert (done.code, "disk has room" in done.out, "outside the sandbox" in done.out) == (1, True, False)


@pytest.mark.parametrize("command", ["route", "lessons check"])
def test_a_command_that_never_writes_warns_of_a_ledger_that_a_clean_would_delete(work, command):
    with_old_ledgers(work)
    (warning,) = work.run(*command.split()).err.splitlines()
    assert (str(work.path / OLD_LEDGER) in warning, (work.path / LEDGER).exists()) == (True, False)
    with sandboxed(work) as inside:
        assert inside.run(*command.split()).err == ""


def test_a_route_with_no_lessons_imports_neither_their_readers_nor_the_ledger(repo):
    repo.commit({"a.py": "a = 1\n"})
    repo.write({"a.py": "a = 2\n"})
    command = [sys.executable, "-X", "importtime", "-m", "review_loop", "route"]
    environment = os.environ | {"PYTHONPATH": str(PROJECT / "scripts")}
    imported = subprocess.run(
        command, cwd=repo.path, env=environment, capture_output=True, text=True, check=True
    ).stderr
    names = ("router.result", "core.ledger", "core.git.locks", "core.lessons.unread", "core.lessons.scopes", "lessons")
    assert all(find_spec(f"review_loop.{name}") for name in names)
    assert [name for name in names if f" review_loop.{name}\n" in imported] == ["router.result"]


def test_a_detached_head_carries_nothing_from_another_working_tree(repo, model):
    shop(repo).git("switch", "-q", "--detach")
    other = type(repo)(repo.path.with_name("other"))
    repo.git("worktree", "add", "-q", "--detach", other.path)
    review(repo)
    asked = len(model.seen)
    review(other)
    review(repo)
    assert len(model.seen) == 2 * asked > 0
