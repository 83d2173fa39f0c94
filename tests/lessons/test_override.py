import json
import os
import subprocess
import sys

import pytest

from lesson_files import FILE, check, lesson, refused
from loop import BOUNDARY, CODE, FEES, PERMISSION, WHY, judge_all, override, run, step, submit, with_change
from repos import PROJECT


def test_the_senior_supplies_only_the_why(work):
    submit(work, BOUNDARY)
    work.git("config", "github.user", "dana")
    work.write({FEES: f"# Fees\n{CODE}"})
    result = work.run("findings", "override", "F-1", "--why", WHY, folder="ledger")
    assert ("git switch -c lessons/L-001" in result.out, "No hook checked" in result.out) == (True, True)
    (made,) = check(work, "--ref", "WORKTREE")["lessons"]
    assert (made["kind"], made["why"], made["state"], made["scope"]) == ("decision", WHY, "active", [FEES])
    assert (made["evidence"][0]["start"], BOUNDARY["title"] in made["title"]) == (3, True)
    assert "- taught by: @dana, 2" in work.read(FILE)
    assert run(work, "findings", "findings", "list")["findings"][0]["rulings"][0]["lesson"] == "L-001"


@pytest.mark.parametrize("options", [[], ["--no-lesson", "--why", "it misread the code"], ["--why", WHY, "--dry-run"]])
def test_no_lasting_reason_makes_no_lesson(work, options):
    submit(work, BOUNDARY)
    assert override(work, "F-1", *options)["ruling"] == (None if "--dry-run" in options else "overridden")
    assert not (work.path / FILE).exists()


def test_a_why_stays_one_why(work):
    submit(work, BOUNDARY | {"title": "x\n## L-998 y\n- status: retired"})
    why = "first\n\n## L-999 Fake\n- status: retired"
    override(work, "F-1", "--why", why)
    assert [(each["id"], each["why"], each["state"]) for each in check(work, "--ref", "WORKTREE")["lessons"]] == [
        ("L-001", why, "active")
    ]


def test_what_loosens_a_check_needs_an_expiry_and_a_person(work):
    submit(work, BOUNDARY)
    command = "findings", "override", "F-1", "--why"
    refused(work.run(*command, "fine for now, we rewrite it in May"), "--expires")
    refused(work.run(*command, WHY, "--kind", "exception"), "--expires")
    refused(work.run(*command, WHY, "--expires", "2999-01-01", "--by", "the team"), "named person")
    refused(work.run(*command, " "), "needs a why")
    assert run(work, "findings", "findings", "list")["findings"][0]["rulings"] == []
    assert override(work, "F-1", "--why", "fine for now", "--expires", "2999-01-01")["lesson"]["kind"] == "exception"


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a terminal")
def test_at_a_terminal_it_asks_for_the_why_and_the_expiry(work):
    submit(work, BOUNDARY)
    ours, theirs = os.openpty()
    os.write(ours, b"fine for now\nsoon\n2999-01-01\n")
    command = [sys.executable, "-P", "-m", "review_loop", "findings", "override", "F-1"]
    environment = {**os.environ, "PYTHONPATH": str(PROJECT / "scripts")}
    done = subprocess.run(command, cwd=work.path, stdin=theirs, env=environment, capture_output=True, timeout=60)
    assert (done.returncode, "- expires: 2999-01-01" in work.read(FILE)) == (0, True), done.stderr


@pytest.mark.parametrize(
    ("old", "cites", "relation"),
    [
        (lesson(1, "Thirty days of grace", why="the contract says so."), [], "duplicate"),
        (lesson(1, "Never give thirty days of grace", why="no contract allows it."), [], "contradiction"),
        (lesson(1, "Limits are inclusive", kind="convention", why="always."), ["L-001"], "contradiction"),
    ],
)
def test_a_clash_is_shown_before_anything_is_written(repo, old, cites, relation):
    with_change(repo, {FILE: old + lesson(2)})
    submit(repo, BOUNDARY | {"lessons": cites})
    shown = override(repo, "F-1", "--why", WHY, code=1)
    assert [(each["id"], each["relation"]) for each in shown["clashes"]] == [("L-001", relation)]
    assert (shown["ruling"], repo.git("status", "--short")) == (None, "")
    override(repo, "F-1", "--why", WHY, "--replaces", "L-1")
    assert [each["state"] for each in check(repo, "--ref", "WORKTREE")["lessons"]] == ["retired", "active", "active"]
    assert override(repo, "F-1", "--why", f"{WHY}, as agreed", code=1)["clashes"][0]["id"] == "L-003"
    assert override(repo, "F-1", "--why", WHY, "--anyway")["written"]


def test_a_lesson_on_merged_code_gets_a_branch_of_its_own(work):
    work.git("branch", "-f", "main")
    work.commit({"other.txt": "a\n"})
    submit(work, BOUNDARY)
    work.write({FEES: CODE + "DRAFT = True\n"})
    refused(
        work.run("findings", "override", "F-1", "--why", WHY, "--commit", "--evidence", f"{FEES}:10"), "not committed"
    )
    work.write({FEES: CODE})
    override(work, "F-1", "--why", WHY, "--commit", "--evidence", f"{FEES}:2")
    assert work.git("diff", "--name-only", "main", "lessons/L-001") == FILE
    assert (work.git("branch", "--show-current"), work.git("status", "--short")) == ("feature", "")


def test_a_juniors_note_becomes_a_lesson_in_another_clone_and_comes_back(work, tmp_path):
    work.git("switch", "-q", "main")
    junior, senior = (work.clone(tmp_path / name) for name in ("junior", "senior"))
    step(junior, "start", "--head", "origin/feature")
    submit(junior, BOUNDARY | {"title": "Day `30` is *not* charged_"}, PERMISSION, options=["--apprentice"])
    step(junior, "submit", "fees.py:3 multiplies money by a float")
    note = judge_all(junior, {"30": ("disagree", "I think\n## Item 9. it is grace"), "waive": ("agree", "yes")})["note"]
    assert junior.read(".git/review-loop/note-1.md") == note

    refused(senior.run("findings", "override", "--from", "-", "--why", WHY, stdin=note), "1: Day `30`", "2: fees.py:3")
    taught = override(senior, "--from", "-", "--item", "1", "--why", WHY, "--commit", stdin=note.replace("\n", "\r\n"))
    assert taught["finding"]["title"] == "Day `30` is *not* charged_"
    assert [taught["lesson"]["evidence"][0][key] for key in ("path", "start", "end")] == [FEES, 2, 2]
    work.git("pull", "-q", str(senior.path), "lessons/L-001")

    assert step(junior, "progress")["judged_right"] == {"got": 0, "of": 0}
    junior.git("fetch", "-q")
    assert step(junior, "progress")["judged_right"] == {"got": 1, "of": 1}


@pytest.mark.parametrize(
    "comment",
    [
        "ledger/fees.py:2 Day thirty is not charged. Use >=.",
        "> **Day thirty is not charged.**\n> See `ledger/fees.py#L2`",
        "ledger/fees.py\nComment on lines +2 to +2\n+    if days > 30:\n"
        "kim commented 2 hours ago\nDay thirty is not charged",
        "Day thirty is not charged.\nhttps://forge.example/a/b/blob/COMMIT/ledger/fees.py#L2",
        "`ledger/fees.py`\n```diff\n-    if days:\n+    if days > 30:\n```\n"
        "Day thirty is not charged\n```suggestion\nx\n```",
        "Day thirty is not charged. See api.bank.example:443 and fees.py:2\n```python\nif days >= 30:\n```",
        "ledger/fees.py\nComment on line 2\nif days > 30:\nDay thirty is not charged",
        "\x1b[1mledger/fees.py:2\x1b[0m \x1b[32mDay thirty is not charged\x1b[0m",
        "In fees.py line 2, Day thirty is not charged",
        "In ledger/fees.py line 2:\nDay thirty is not charged",
        json.dumps({"path": FEES, "line": 2, "start_line": None, "body": "Day thirty is not charged. Why?"}),
        json.dumps({"findings": [BOUNDARY | {"title": "Day thirty is not charged"}]}),
    ],
)
def test_a_pasted_comment(work, comment):
    taught = override(work, "--from", "-", "--why", WHY, stdin=comment.replace("COMMIT", work.git("rev-parse", "HEAD")))
    assert [taught["lesson"]["evidence"][0][key] for key in ("path", "start", "end")] == [FEES, 2, 2]
    assert taught["finding"]["title"].endswith("Day thirty is not charged")


def test_no_control_character_reaches_the_lessons_file(work):
    submit(work, BOUNDARY | {"title": "\x1b[32mDay thirty is not charged\x1b[0m"})
    refused(work.run("findings", "override", "F-1", "--why", f"{WHY}\x1b[2J"), "the why holds", "U+001B")
    refused(work.run("findings", "override", "--from", "-", "--why", WHY, stdin="ledger/fees.py:2 a\0"), "NUL")
    assert not (work.path / FILE).exists()
    assert override(work, "F-1", "--why", WHY)["lesson"]["title"] == "On purpose: Day thirty is not charged"
    refused(work.run("lessons", "retire", "L-001", "--by", "@kim", "--because", "gone\x07"), "U+0007")
    assert work.read(FILE).replace("\n", "").isprintable()


def test_what_cannot_be_placed_is_refused(work):
    command = "findings", "override", "--why", WHY
    refused(work.run(*command, "--from", "-", stdin="This looks wrong."), "which code")
    refused(work.run(*command, "--from", "-", stdin="ledger/gone.py:2 is wrong"), "not in ledger/gone.py", "--evidence")
    refused(work.run(*command, "--from", "-", stdin='{"a": 1}'), "no shape")
    refused(work.run(*command), "which finding")
    assert not (work.path / FILE).exists()
