"""What `git clean` and `git worktree remove` leave, and what earlier releases left."""

import json
import shutil
from pathlib import Path

import pytest

from core.ledger.clones import (
    CHECK,
    OLD_LEDGER,
    SHARED,
    as_left_by_release,
    checks,
    dismissed,
    open_to_others,
    titles,
    worktree,
)
from lesson_files import refused
from lessons.suggestions.shop import waiting
from loop import BOUNDARY, PERMISSION, judge_all, override, run, step, submit
from panel.ledgers import LEDGER, added, export, released_ledger, rows
from panel.scripts import level, review, shop
from panel.test_sub_agents import pages
from repos import Repo
from reviews import PYTEST, Review, hook


def test_everything_is_shared_and_outlives_its_working_tree(work):
    other = worktree(work)
    submit(other, BOUNDARY, PERMISSION)
    step(other, "start")
    step(other, "submit", "I found nothing.")
    note = judge_all(other, {"Zebra": ("disagree", "it is on purpose")})["note"]
    override(other, "F-1", "--no-lesson")
    dismissed(other)
    run(other, "risk-index", "risk", "index")

    def seen_from(repo):
        return export(repo), step(repo, "progress"), waiting(repo), repo.route()["history"]["state"]

    before = seen_from(other)
    work.git("worktree", "remove", "--force", str(other.path))
    work.git("clean", "-xfd")
    assert seen_from(work) == before
    assert (len(before[0]["findings"]), before[1]["reviews"], len(before[2]), before[3]) == (2, 1, 1, "little")
    assert work.read(f"{SHARED}/note-1.md") == note


def test_a_spec_review_goes_on_after_a_clean_and_belongs_to_its_working_tree(work):
    work.commit(PYTEST)
    begun = Review(work, "- A late statement pays a fee.\n").write(CHECK)
    refused(worktree(work).run("spec", "seal"), "no spec review is open")
    hook(work.path, "Bash", command="git clean -xfd")
    work.git("clean", "-xfd")
    assert not begun.file.exists()
    assert begun.seal()["protection"]["hook"] == "not_seen"
    work.git("clean", "-xfd")
    refused(work.run("spec", "seal"), "already sealed")
    assert begun.file.read_text() == CHECK
    work.git("clean", "-xfd")
    again = Review(work, "- A late statement pays a fee.\n").write(CHECK)
    assert (again.brief.parts[-3], again.seal()["protection"]["was_open_before"]) == ("2", True)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_released_ledger_moves_whole(work, version):
    before = rows(as_left_by_release(work, version).path / OLD_LEDGER)
    assert work.run("lessons", "drafts").code == 0
    work.git("clean", "-xfd")
    assert all(before.values())
    assert before.items() <= rows(work.path / LEDGER).items()
    assert step(work, "status")["stage"] == json.loads(before["sessions"][-1][-1])["stage"]
    assert [each["status"] for each in checks(work)] == ["ok"]


def test_the_first_command_rescues_every_working_tree(work, tmp_path):
    trees = [work, *(worktree(work, f"tree-{number}") for number in range(3))]
    for tree, version in zip(trees, (2, 1, 3, 3), strict=True):
        as_left_by_release(tree, version)
    alone = as_left_by_release(Repo.init(tmp_path / "alone"))
    before, own = [rows(tree.path / OLD_LEDGER) for tree in trees[:3]], before_titles(work)
    said = work.run("lessons", "for", "BUGBOT.md").err
    assert [str(tree.path / OLD_LEDGER) in said for tree in trees] == [False, True, True, True]
    for tree in trees[1:]:
        work.git("worktree", "remove", "--force", str(tree.path))
    work.git("clean", "-xfd")
    after = rows(work.path / LEDGER)
    for table in after.keys() - {"texts", "run_keys"}:
        assert len(after[table]) == sum(len(each.get(table, ())) for each in before), table
    assert {text for each in before for text in each.get("texts", ())} == set(after["texts"])
    assert own.items() <= titles(work).items()
    assert {is_imported for _, _, is_imported in after["run_keys"]} == {0}
    found = {row[0]: row[7] for row in after["findings"]}
    for number, *_, record in after["sessions"]:
        session = json.loads(record)
        assert session["number"] == number
        assert all(found[x["recorded"]] == x["finding"]["title"] for x in session["items"] if x["recorded"])
    assert step(work, "progress")["own"] == step(alone, "progress")["own"]
    assert waiting(work) == waiting(alone) != set()
    assert [each.read_text() for each in (work.path / SHARED).glob("note-*")] == [alone.read(".review-loop/note-1.md")]


def before_titles(repo):
    return {f"F-{row[0]}": row[7] for row in rows(repo.path / OLD_LEDGER)["findings"]}


def test_a_run_from_another_working_trees_ledger_goes_on_under_its_new_number(repo):
    review(shop(repo, level("high", "panel: {high: [security]}")), "--backend", "host")
    (page,) = pages(repo, "1/security")
    shutil.move(repo.path / SHARED, worktree(repo).path / ".review-loop")
    as_left_by_release(repo, 2)
    done = repo.run("panel", "submit", "2/security", "-", "--after", page["receipt"], stdin='{"findings": []}')
    assert (done.code, review(repo, "--resume", 2)["verdict"]) == (0, "clean")


def test_a_run_that_went_on_in_two_working_trees_loses_no_reply(work):
    as_left_by_release(work, edit="UPDATE returns SET at = '2026-01-01T00:00:00+00:00';")
    theirs = rows(as_left_by_release(worktree(work)).path / OLD_LEDGER)
    assert len(titles(work)) == 5
    assert [rows(each) for each in (work.path / SHARED).glob("ledger.diverged-*")] == [theirs]


def test_route_and_lessons_check_write_nothing(work):
    def files():
        return {each: each.stat()[:1] + each.stat()[6:9:2] for each in work.path.rglob("*")}

    as_left_by_release(work)
    before = files()
    work.route()
    work.run("lessons", "check")
    assert files() == before


def test_a_moved_state_takes_nothing_from_the_clone(work, tmp_path, monkeypatch):
    as_left_by_release(work)
    monkeypatch.setenv("REVIEW_LOOP_HOME", str(tmp_path / "home"))
    submit(work, BOUNDARY)
    assert len(rows(tmp_path / "home/ledger.sqlite")["findings"]) == 1
    assert ((work.path / OLD_LEDGER).exists(), (work.path / SHARED).exists()) == (True, False)


@pytest.mark.parametrize("how", ["committed", "untracked again", "folder link", "file link"])
@pytest.mark.parametrize("where", ["here", "elsewhere"])
def test_planted_state_never_joins(work, tmp_path, how, where):
    submit(work, BOUNDARY)
    tree, theirs = work if where == "here" else worktree(work), as_left_by_release(Repo(tmp_path / "theirs"))
    if how == "folder link":
        (tree.path / ".review-loop").symlink_to(theirs.path / ".review-loop")
    elif how == "file link":
        (tree.path / ".review-loop").mkdir()
        for name in ("ledger.sqlite", "drafts", "note-1.md", ".review-loop-dismissed"):
            (tree.path / ".review-loop" / name).symlink_to(theirs.path / ".review-loop" / name)
    else:
        as_left_by_release(tree).git("add", "--force", ".review-loop")
        tree.commit()
    if how == "untracked again":
        tree.git("rm", "-r", "--cached", ".review-loop")
    before = {each: each.read_bytes() for each in (work.path / SHARED).iterdir()}
    done = work.run("findings", "list")
    assert done.code == (2 if where == "here" else 0)
    assert {each: each.read_bytes() for each in (work.path / SHARED).iterdir()} == before
    assert (tree.path / OLD_LEDGER).exists()


def test_a_path_that_now_holds_another_repository_is_left_alone(work):
    shutil.rmtree(path := worktree(work).path)
    stranger = as_left_by_release(Repo.init(path))
    assert (titles(work), (stranger.path / OLD_LEDGER).exists()) == ({}, True)


@pytest.mark.parametrize("form", ["repo", "other", ".", "repo/.review-loop", f"repo/{OLD_LEDGER}", f"repo/{SHARED}"])
def test_a_clone_is_imported_by_any_of_its_paths(work, tmp_path, form):
    submit(worktree(work), BOUNDARY)
    assert added(Repo.init(tmp_path / "mine"), tmp_path / form) == {"runs": 1, "findings": 1}


def test_only_the_owner_can_read_the_state(work):
    as_left_by_release(work).commit(PYTEST)
    dismissed(work)
    run(work, "risk-index", "risk", "index")
    Review(work, "- A late statement pays a fee.\n")
    hook(work.path, "Bash", command="ls")
    work.run("spec", "cancel")
    assert open_to_others(work.path / SHARED, work.path / ".review-loop") == []


def test_a_moved_state_is_made_private_but_the_users_own_files_beside_it_are_not(work, tmp_path, monkeypatch):
    home = (as_left_by_release(Repo(tmp_path / "old")).path / ".review-loop").rename(tmp_path / "home")
    Path(home, "mine.txt").touch(mode=0o644)
    monkeypatch.setenv("REVIEW_LOOP_HOME", str(home))
    assert titles(work)
    assert open_to_others(home) == [home, home / "mine.txt"]
    Path(home, "mine.txt").unlink()
    assert titles(work)
    assert open_to_others(home) == []


DAMAGE = {
    "damaged: file is not a database": lambda data: b"not a database" * 500,
    "damaged: it is empty": lambda data: b"",
    "damaged: database disk image is malformed": lambda data: data[: len(data) // 2],
    "damaged": lambda data: data[:20480] + b"\xff" * (len(data) - 20480),
    "later version": lambda data: data[:60] + (99).to_bytes(4) + data[64:],
}


@pytest.mark.parametrize("said", DAMAGE)
@pytest.mark.parametrize("name", [LEDGER, OLD_LEDGER])
def test_a_ledger_that_cannot_be_used_fails_doctor_and_is_left_alone(work, name, said):
    file = released_ledger(work.path / name, version=3)
    file.write_bytes(data := DAMAGE[said](file.read_bytes()))
    (check,) = checks(work)
    assert (check["status"], f"{file}" in check["text"], said in check["text"]) == ("failed", True, True)
    done = work.run("ledger", "export")
    assert (done.out, said in done.err, file.read_bytes()) == ("", True, data)


def test_another_working_trees_damaged_ledger_stops_nothing_else(work):
    broken, _ = worktree(work), as_left_by_release(worktree(work, "sound"), 2)
    broken.write({OLD_LEDGER: "not a database" * 500})
    submit(work, BOUNDARY)
    assert (len(titles(work)), [each["status"] for each in checks(work)]) == (3, ["ok", "failed"])
