"""Exports of a ledger that already holds secrets, and a junior's progress on another machine."""

import json

import pytest

from core.ledger.clones import SHARED, as_left_by_release, titles
from lesson_files import refused
from loop import BOUNDARY, PERMISSION, judge_all, override, run, step, submit
from panel.ledgers import LEDGER, added, released_ledger, rows
from repos import Repo
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import open_ledger
from review_loop.core.ledger.masked import write_masked_copy
from review_loop.core.masking.placeholders import equal_but_for_masking
from reviews import PYTEST, Review

TOKEN = "ghp_" + "aB3dE6gH9jK2" * 3
LEAKS = f"""
UPDATE findings SET title = title || ' {TOKEN}', body = body || ' {TOKEN}', code = code || ' # {TOKEN}';
UPDATE texts SET text = replace(text, 'return nme', 'return nme  # {TOKEN}');
UPDATE rulings SET why = why || ' {TOKEN}';
UPDATE misses SET title = title || ' {TOKEN}';
UPDATE reports SET title = title || ' {TOKEN}';
UPDATE raws SET finding = json_set(finding, '$.body', '{TOKEN}');
UPDATE returns SET arguments = json_object('text', '{TOKEN}');
UPDATE sessions SET record = json_set(record, '$.review', '{TOKEN}');
INSERT INTO texts VALUES ('gone', printf('%.9000c', ' ') || '{TOKEN}');
PRAGMA secure_delete = OFF;
DELETE FROM texts WHERE key = 'gone';
"""


@pytest.fixture
def leaky(work):
    return as_left_by_release(work, edit=LEAKS)


def test_no_export_holds_a_secret_and_each_imports_once(leaky, tmp_path):
    printed = [leaky.run("ledger", "export", "--format", form).out for form in ("json", "text", "markdown")]
    printed.append(leaky.run("apprentice", "export").out)
    assert [("SQL injection" in each, TOKEN in each) for each in printed] == [(True, False)] * 4
    (file := tmp_path / "export.json").write_text(printed[0])
    with open_ledger(Repository(leaky.path)) as ledger:
        write_masked_copy(ledger, copy := tmp_path / "artifact/ledger.sqlite")
    assert [TOKEN.encode() in each.read_bytes() for each in (leaky.path / LEDGER, copy)] == [True, False]
    assert [len(each) for each in rows(copy).values()] == [len(rows(leaky.path / LEDGER)[x]) for x in rows(copy)]
    assert added(mine := Repo.init(tmp_path / "mine"), leaky.path)["findings"] == 5
    assert TOKEN.encode() not in (mine.path / LEDGER).read_bytes()
    assert added(mine, file, copy, leaky.path) == added(leaky, file, copy, mine.path) == {}


def test_a_session_a_note_a_draft_and_a_failure_are_masked(work, monkeypatch):
    submit(work, BOUNDARY)
    step(work, "start")
    step(work, "submit", f"It logs {TOKEN}.")
    judge_all(work, {"Zebra": ("disagree", f"see {TOKEN}")})
    work.write({"BUGBOT.md": f"# Rules\n\n- Never use the token {TOKEN} in tests.\n"})
    (draft,) = run(work, "lessons-import", "lessons", "import", "BUGBOT.md")["drafts"]
    work.run("lessons", "dismiss", draft["id"], "--because", f"{TOKEN} was revoked")
    files = [work.path / ".review-loop-dismissed", *(x for x in (work.path / SHARED).rglob("*") if x.is_file())]
    assert [TOKEN.encode() in each.read_bytes() for each in files] == [False] * 5
    said = work.run("findings", "accept", TOKEN).err
    assert ("there is no finding" in said, TOKEN in said) == (True, False)
    monkeypatch.setenv("REVIEW_LOOP_DEBUG", "1")
    monkeypatch.setattr("review_loop.panel.ledger.command.released_findings", lambda _: int(TOKEN))
    said = work.run("ledger", "list").err
    assert ("Traceback" in said, TOKEN in said) == (True, False)


def test_a_password_that_only_the_stored_code_gives_away_is_masked_where_a_finding_repeats_it(work):
    edit = """UPDATE texts SET text = text || 'password = "Zq8x-71kLw"' WHERE key IN (SELECT text FROM changed_files);
    UPDATE findings SET title = 'Rotate Zq8x-71kLw now';"""
    assert {each[:15] for each in titles(as_left_by_release(work, edit=edit)).values()} == {"Rotate [secret:"}


def test_an_untracked_env_file_that_an_earlier_release_kept_never_leaves(work):
    edit = """INSERT INTO texts VALUES ('env', 'ADMIN_PIN=48213377' || char(10));
    INSERT INTO changed_files VALUES (1, CAST('.env' AS BLOB), 'env');
    UPDATE runs SET head_name = 'WORKTREE';
    UPDATE sessions SET change = json_set(change, '$.head_name', 'WORKTREE', '$.files.".env"', 'DOOR=sunshine');"""
    as_left_by_release(work, edit=edit)
    printed = work.run("apprentice", "export").out + work.run("ledger", "export").out
    assert [each in printed for each in (".env", "48213377", "sunshine")] == [True, False, False]


def test_a_spec_is_stored_masked(work):
    work.commit(PYTEST)
    Review(work, f"- A call with the token {TOKEN} pays a fee.\n")
    stored = [each.read_text() for each in work.path.rglob("session.json")]
    assert [("pays a fee" in each, TOKEN in each) for each in stored] == [(True, False)] * 2


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("a [secret:12ab34cd] b", "a hunter2 b", True),
        ("x y", "[key] [secret:12ab34cd]", True),
        ("a [secret:12ab34cd] b", "a hunter2 c", False),
        ("a [secret:12ab34cd]", "a [secret:99999999]", False),
        ("ab[key]ba", "aba", False),
    ],
)
def test_a_row_is_known_again_under_its_mask(first, second, is_same):
    assert equal_but_for_masking(first, second) == equal_but_for_masking(second, first) == is_same


def take(source, destination):
    done = source.run("apprentice", "export")
    done.json("apprentice-export")
    return run(destination, "apprentice-import", "apprentice", "import", "-", stdin=done.out)["added"]


def test_progress_goes_to_another_machine_and_back(work, tmp_path):
    submit(work, BOUNDARY, PERMISSION)
    step(work, "start")
    step(work, "submit", "fees.py:3 multiplies money by a float")
    judge_all(work, {"thirty": ("disagree", "it is grace"), "waive": ("agree", "yes")})
    override(work, "F-1", "--no-lesson")
    run(work, "findings-ruling", "findings", "accept", "F-3", "--by", "@dana")
    laptop = work.clone(tmp_path / "laptop")
    laptop.git("config", "user.email", "me@home.example")
    added(laptop, released_ledger(tmp_path / "old"))
    progress = step(work, "progress")
    assert (take(work, laptop), take(work, laptop), take(laptop, work)) == (1, 0, 0)
    assert step(laptop, "progress") == progress == step(work, "progress")
    assert (progress["reviews"], progress["own"]["got"], len(titles(work))) == (1, 1, 3)
    step(laptop, "debrief", "--caught", 1, "--caught", 2)
    assert (take(laptop, work), take(work, laptop)) == (1, 0)
    assert step(work, "progress") == step(laptop, "progress") != progress
    assert "sessions" not in json.loads(work.run("ledger", "export").out)["tables"]


def test_an_unfinished_review_keeps_its_findings_on_both_machines(work, tmp_path):
    old = as_left_by_release(Repo.init(tmp_path / "old"))
    assert take(old, work) == 1
    submit(work, BOUNDARY)
    step(work, "start")
    done = work.run("apprentice", "export")
    assert (done.json("apprentice-export")["sessions"], "Zebra" in done.out) == (1, False)
    assert "1 session left out" in done.err
    step(laptop := work.clone(tmp_path / "laptop"), "start", "--policy-ref", "origin/main")
    assert (take(work, laptop), step(laptop, "status")["stage"], titles(laptop)) == (1, "reading", {})


def test_a_file_that_is_not_progress_is_refused_and_changes_nothing(work, tmp_path):
    good = as_left_by_release(Repo.init(tmp_path / "old")).run("apprentice", "export").out
    for text, said in [
        (good[:500], "is not JSON"),
        (work.run("ledger", "export").out, "holds no junior's progress"),
        (good.replace('"stage": "done"', '"stage": "reading"'), "not finished"),
        (good.replace('\\"tour\\"', '\\"trip\\"'), "could not show"),
    ]:
        refused(work.run("apprentice", "import", "-", stdin=text), said)
    assert not any(rows(work.path / LEDGER).values())
    (file := tmp_path / "progress.json").write_text(good)
    refused(work.run("ledger", "import", file), "apprentice import")
