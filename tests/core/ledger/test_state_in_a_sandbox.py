"""With a read-only `.git`, a full disk, kills and commands at once."""

import json
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from core.ledger.clones import (
    CHECK,
    OLD_LEDGER,
    SHARED,
    as_left_by_release,
    checks,
    dismissed,
    is_killed_at,
    open_to_others,
    sandboxed,
    titles,
    with_own_mounts,
    worktree,
)
from lesson_files import refused
from lessons.suggestions.shop import waiting
from loop import BOUNDARY, PERMISSION, as_json, judge_all, override, run, step, submit
from panel.ledgers import LEDGER, export, rows
from panel.scripts import INJECTION, answer, level, outcome, review, shop
from panel.test_sub_agents import pages
from panel.test_sub_agents import submit as submit_as_seat
from repos import PROJECT
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import insert, open_ledger
from review_loop.panel.transfer.joining import join_worktree_state
from reviews import PYTEST, Review
from scorecard.sets import GOOD, golden, saved, score


def found(title):
    return BOUNDARY | {"title": title}


def test_a_sandbox_sees_the_rest_and_what_it_writes_joins_with_its_numbers(work, inside):
    submit(work, BOUNDARY)
    assert (list(titles(inside)), (work.path / ".review-loop").exists()) == (["F-1"], False)
    submit(inside, PERMISSION)
    override(inside, "F-1", "--no-lesson")
    seen = export(inside)
    assert [each["status"] for each in checks(inside)] == ["ok", "warning"]
    assert open_to_others(work.path / ".review-loop") == []
    assert worktree(work).run("lessons", "drafts").err == ""
    work.git("clean", "-xfd")
    assert export(work) == seen == export(inside)
    assert [len(each["rulings"]) for each in seen["findings"]] == [1, 0]


def test_a_run_goes_on_by_turns_inside_and_outside(repo):
    review(shop(repo, level("high", "panel: {high: [security]}")), "--backend", "host")
    with sandboxed(repo) as inside:
        (page,) = pages(inside, "1/security")
        submit_as_seat(repo, "1/security", answer(INJECTION), page)
        assert "1/validator" in inside.spawn("review", "--resume", 1).out
        (page,) = pages(repo, "1/validator")
        submit_as_seat(inside, "1/validator", outcome(), page)
    assert [each["id"] for each in review(repo, "--resume", 1)["findings"]] == ["F-1"]


def test_a_session_and_its_held_findings_join_and_stay_held(work, inside):
    step(inside, "start")
    submit(inside, BOUNDARY, options=["--apprentice"])
    assert export(work)["withheld"]
    step(work, "submit", "I found nothing.")
    note = judge_all(inside, {"Zebra": ("disagree", "it is on purpose")})["note"]
    assert step(work, "progress")["reviews"] == 1
    assert work.read(".review-loop/note-1.md") == note
    assert [each.read_text() for each in (work.path / SHARED).glob("note-1*")] == [note]


def test_drafts_dismissals_and_the_index_go_both_ways(work, inside):
    first = dismissed(work)
    (second,) = waiting(inside)
    assert inside.run("lessons", "dismiss", "--undo", first).code == 0
    work.write({"BUGBOT.md": "# Rules\n\n- Never log a card number.\n- Always round fees to cents.\n- Never sleep.\n"})
    inside.run("lessons", "import", "BUGBOT.md")
    inside.run("lessons", "dismiss", second)
    run(inside, "risk-index", "risk", "index")
    seen = waiting(inside)
    assert (len(seen), first in seen, waiting(work)) == (2, True, seen)
    work.git("clean", "-xfd")
    assert (waiting(work), inside.route()["history"]["state"]) == (seen, "little")
    work.write({"BUGBOT.md": "# Rules\n\n- Always say please.\n"})
    inside.run("lessons", "import", "BUGBOT.md")
    seen = waiting(inside)
    assert (len(seen), waiting(work)) == (1, seen)


def test_a_scorecard_goes_both_ways(work, inside):
    saved(golden(work), GOOD)
    assert inside.spawn("score", "golden.json", "--rescore").code == 0
    work.write({"saved.json": json.dumps(dict.fromkeys(GOOD, "No issues found."))})
    seen = inside.spawn("score", "golden.json", "--saved", "saved.json", "--format", "json").json("score")
    assert score(work, "--rescore")["reviews"] == seen["reviews"] != saved(work, GOOD)["reviews"]


def test_whatever_the_order_a_number_keeps_its_meaning(work, inside):
    chance, shown = random.Random(1), {}
    with sandboxed(worktree(work)) as other:
        for number in range(12):
            place = chance.choice([work, inside, inside, other, other])
            (finding,) = submit(place, found(f"Finding {number}"))["findings"]
            shown[finding["id"]] = finding["title"]
            assert titles(chance.choice([inside, other])) == shown
    assert (titles(work), len(shown)) == (shown, 12)


def test_both_sides_changed_while_they_could_not_see_each_other(work, inside, tmp_path):
    submit(work, BOUNDARY)
    step(work, "start")
    step(inside, "submit", "I found nothing.")
    override(inside, "F-1", "--no-lesson")
    submit(inside, found("Inside"))
    shutil.move(work.path / ".review-loop", tmp_path / "away")
    submit(work, found("Outside"), options=["--apprentice"])
    shutil.move(tmp_path / "away", work.path / ".review-loop")
    seen = export(inside)
    assert [(x["title"], len(x["rulings"])) for x in sorted(seen["findings"], key=lambda x: x["id"])] == [
        (BOUNDARY["title"], 1),
        ("Outside", 0),
        ("Inside", 0),
    ]
    assert (export(work), step(work, "status")["stage"], len(rows(work.path / LEDGER)["sessions"])) == (
        seen,
        "judging",
        1,
    )


def test_old_ledgers_of_all_working_trees_are_seen_from_a_sandbox(work):
    as_left_by_release(work, 1)
    as_left_by_release(worktree(work), 2)
    with sandboxed(work) as inside:
        seen = titles(inside)
    assert (len(seen), titles(work)) == (4, seen)


def test_a_write_that_was_killed_outside_is_undone_inside(work, inside):
    submit(work, BOUNDARY)
    script = (
        f"import os, sqlite3; db = sqlite3.connect('{LEDGER}'); db.execute('PRAGMA cache_size = 1');"
        "db.execute('UPDATE findings SET title = zeroblob(900000)'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=work.path)
    assert (work.path / f"{LEDGER}-journal").exists()
    assert [each["status"] for each in checks(inside)] == ["ok"]
    assert titles(inside) == {"F-1": BOUNDARY["title"]} == titles(work)


def add_report(repo, url):
    row = dict.fromkeys(("at", "person", "author", "head", "path", "start", "end", "severity", "title", "body"), 0)
    with open_ledger(repo, write=True) as ledger:
        return insert(ledger, "reports", url=url, **row), url


def test_writers_inside_and_outside_at_once_lose_nothing_and_share_no_number(work, inside):
    def write(name):
        repository = Repository(work.path)
        return [add_report(repository, f"{name} {number}") for number in range(15)]

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, "a"), pool.submit(write, "b"), pool.submit(inside.call, write, "c")]
        told = sorted(each for writer in writers for each in writer.result())
    join_worktree_state(work.path)
    assert [row[:2] for row in rows(work.path / LEDGER)["reports"]] == told


def kept(repo):
    folder = repo.path / SHARED
    drafts = {each.name: each.read_text() for each in folder.glob("drafts/*.json")}
    return rows(repo.path / LEDGER), drafts, set((folder / ".review-loop-dismissed").read_text().splitlines())


@pytest.mark.parametrize("has_shared", [False, True])
def test_a_join_that_is_killed_at_any_step_is_finished_by_the_next(work, tmp_path, has_shared):
    if has_shared:
        submit(work, BOUNDARY)
        with sandboxed(work) as inside:
            submit(inside, PERMISSION)
    as_left_by_release(other := worktree(work))
    folders = [work.path / SHARED, work.path / ".review-loop", other.path / ".review-loop"]
    saved = {each: shutil.copytree(each, tmp_path / f"saved-{at}") for at, each in enumerate(folders) if each.exists()}
    join_worktree_state(work.path)
    whole = kept(work)
    for change in count(1, 3):
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
            if folder in saved:
                shutil.copytree(saved[folder], folder)
        if not is_killed_at(change + has_shared, lambda: join_worktree_state(work.path)):
            break
        join_worktree_state(work.path)
        assert kept(work) == whole, change
        assert not any((each / "ledger.sqlite").exists() for each in folders[1:])
    assert change > 20


def test_a_first_write_that_is_killed_does_not_look_like_damage(work):
    repository = Repository(work.path)
    for change in count(1):
        shutil.rmtree(work.path / SHARED, ignore_errors=True)
        if not is_killed_at(change, lambda: add_report(repository, "first")):
            break
        assert add_report(repository, "again") == (1, "again")
    assert change > 5


def test_a_full_disk_loses_nothing_and_stops_no_reader(work):
    (folder := work.path / SHARED).mkdir()
    before = rows(as_left_by_release(work).path / OLD_LEDGER)
    with with_own_mounts(work) as small:
        for size in range(4, 10**4, 40):
            small.mount("tmpfs", folder, "tmpfs", options=f"size={size}k")
            if not (said := small.call(join_worktree_state, work.path)):
                break
            assert "has not joined the rest" in said[0]
            if not (work.path / OLD_LEDGER).exists():
                break
            assert rows(work.path / OLD_LEDGER) == before
            if size == 4:
                assert titles(small)
                done = small.run("findings", "submit", "-", stdin=as_json(BOUNDARY))
                assert (done.code, "No space left" in done.err) == (3, True)
        assert (size > 4, small.call(rows, work.path / LEDGER)) == (True, before)


def fire(repo, event, **fields):
    """Runs the plugin's hooks for an event, as a host does."""
    entries = json.loads((PROJECT / "hooks/hooks.json").read_bytes())["hooks"][event]
    call = json.dumps({"cwd": str(repo.path), "session_id": "s", "tool_name": "Bash", **fields})
    environment = os.environ | {
        "CLAUDE_PLUGIN_ROOT": str(PROJECT),
        "REVIEW_LOOP_CACHE": str(repo.path.parent / "cache"),
    }
    command = entries[0]["hooks"][0]["command"]
    done = subprocess.run(
        command, shell=True, cwd=repo.path, env=environment, input=call, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("", "")


def test_each_hook_joins_before_a_clean_can_come(work, inside):
    for number, event in enumerate(["PreToolUse", "PostToolUse", "UserPromptSubmit"], 1):
        submit(inside, found(event))
        fire(work, event, tool_input={"command": "ls"}, prompt="Thanks")
        work.git("clean", "-xfd")
        assert len(titles(inside)) == number
    other = as_left_by_release(worktree(work), 2)
    fire(work, "PreToolUse", tool_input={"command": "git worktree remove ../other"})
    assert (not (other.path / OLD_LEDGER).exists(), len(titles(inside))) == (True, 5)


def test_a_spec_review_in_a_sandbox_is_saved_by_a_hook_and_restored_there(work, inside):
    work.commit(PYTEST)
    begun = Review(inside, "- A late statement pays a fee.\n").write(CHECK)
    begun.seal()
    fire(work, "PostToolUse", tool_input={"command": "ls"})
    work.git("clean", "-xfd")
    refused(inside.run("spec", "seal"), "already sealed")
    assert Path(begun.file).read_text() == CHECK
