"""No way of losing a bug or a blocker ends in a clean review, and `--fail-on` tells a script."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from lesson_files import FILE, lesson, refused
from loop import override, run
from panel.ledgers import LEDGER
from panel.scripts import (
    FAULTY,
    INJECTION,
    LOOP,
    NOTHING,
    answer,
    finding,
    level,
    outcome,
    panel,
    review,
    shop,
    steps,
)
from panel.test_sub_agents import pages, submit

ALONE = level("high", "panel: {high: [security]}")
SHELL = 'import os\n\n\ndef listing(folder):\n    return os.system("ls " + folder)\n'
MISQUOTED = finding(5, "os.system('ls ' + folder)", "Shell injection", path="run.py")
NOWHERE = finding(3, "launch(missiles)", "Launches without asking", path="no/such.py")


def test_four_reviewers_quote_a_blocker_with_the_wrong_quotation_marks(repo, model):
    shop(repo, level("medium"), {"run.py": SHELL})
    model.brain = panel(others=[MISQUOTED])
    done = review(repo)
    (found,) = done["findings"]
    assert (done["verdict"], len(found["found_by"]), found["start"]) == ("changes_needed", 4, 5)
    assert found["quote"] == '    return os.system("ls " + folder)'
    (check,) = model.of("validator")
    assert "its quote was not exact, and was replaced. It read: os.system('ls ' + folder)" in check.text
    model.brain, model.seen = panel(), []
    assert (review(repo)["verdict"], model.seen) == ("changes_needed", [])


@pytest.mark.parametrize(
    ("given", "place"),
    [
        (MISQUOTED | {"start": 70, "end": 70, "severity": "bug"}, ("run.py", 5)),
        (MISQUOTED | {"quote": "the call to the shell"}, ("run.py", 5)),
        (MISQUOTED | {"quote": "the blank line", "start": 3, "end": 1}, ("run.py", 3)),
        (MISQUOTED | {"quote": 'os.system("ls " + folder)', "path": "runner.py"}, ("run.py", 5)),
        (finding(2, "CHECK = 'strict'", path="old.py"), ("old.py", 2)),
        (finding(2, "the setting that is removed", path="old.py"), ("old.py", 2)),
        (finding(9, "the picture", path="logo.png"), ("logo.png", 1)),
    ],
)
def test_a_misquoted_defect_is_checked_by_its_place(repo, model, given, place):
    change = {"run.py": SHELL, "old.py": None, "logo.png": b"\x89PNG\0"}
    shop(repo, {"old.py": 'A = 1\nCHECK = "strict"\n', **ALONE}, change)
    model.brain = panel(security=[given])
    done = review(repo)
    assert (done["verdict"], [(x["path"], x["start"]) for x in done["findings"]]) == ("changes_needed", [place])


@pytest.mark.parametrize("lost", [NOWHERE, finding(400, "launch(missiles)", NOWHERE["title"], severity="bug")])
def test_a_defect_with_no_place_keeps_the_review_from_being_clean(repo, model, lost):
    shop(repo, ALONE)
    model.brain = panel(security=[lost])
    done = review(repo)
    assert (done["verdict"], done["counts"]["misquoted"], model.of("validator")) == ("comments", 1, [])
    shown = " ".join(repo.run("ledger", "show").out.split())
    assert f"Dropped without a check, since its code was not found: 1 {lost['severity']}." in shown
    (notice,) = json.loads(repo.run("review", "--format", "sarif").out)["runs"][0]["invocations"][0][
        "toolExecutionNotifications"
    ]
    assert lost["title"] in notice["message"]["text"]
    model.brain = panel()
    assert [review(repo, *more)["verdict"] for more in ((), ("--model", "small"))] == ["comments"] * 2
    repo.commit({"README.md": "Hello\n"})
    assert review(repo, "--model", "small")["verdict"] == "comments"
    assert run(repo, "dashboard", "dashboard")["all"]["total"]["misquoted"] == 1
    assert review(repo, "--fresh")["verdict"] == "clean"


def test_a_stored_run_that_dropped_a_blocker_as_clean_is_not_clean_and_is_checked_next_time(repo, model):
    shop(repo, ALONE, {"run.py": SHELL})
    model.brain = panel(security=[MISQUOTED | {"severity": "nitpick"}])
    assert review(repo)["verdict"] == "clean"
    with closing(sqlite3.connect(repo.path / LEDGER)) as ledger, ledger:
        ledger.execute("UPDATE raws SET finding = json_set(finding, '$.severity', 'blocker')")
    assert run(repo, "findings", "ledger", "list")["runs"][0]["verdict"] == "comments"
    assert repo.run("ledger", "show").out.startswith("COMMENTS")
    model.brain = panel()
    assert review(repo)["verdict"] == "changes_needed"


@pytest.mark.parametrize(
    "damaged",
    [
        answer(INJECTION | {"confidence": 95}, LOOP),
        answer(INJECTION | {"severity": "critical"}, LOOP),
        answer({name: value for name, value in INJECTION.items() if name != "quote"}, LOOP),
        answer(INJECTION, LOOP).replace('\\"', '"'),
        answer(INJECTION, LOOP).replace("}, {", ", "),
        json.dumps([INJECTION, LOOP]),
        repr({"findings": [INJECTION, LOOP]}),
    ],
)
def test_a_malformed_blocker_that_is_not_given_again_is_still_checked(repo, model, damaged):
    shop(repo, ALONE)
    model.brain = panel(security=steps(damaged, answer(LOOP)))
    done = review(repo)
    assert done["verdict"] == "changes_needed"
    assert [(x["title"], x["start"]) for x in done["findings"]] == [(INJECTION["title"], 2), (LOOP["title"], 8)]


def test_a_malformed_blocker_survives_a_resume_that_finds_nothing(repo, model):
    shop(repo, ALONE)
    model.brain = panel(security=steps(answer(INJECTION | {"confidence": "high"}), NOTHING))
    assert review(repo)["verdict"] == "incomplete"
    model.brain = panel()
    done = review(repo, "--resume", 1)
    assert (done["verdict"], done["counts"]["raw"]) == ("changes_needed", 1)


@pytest.mark.parametrize(
    ("said", "retry", "raws"),
    [
        (answer(INJECTION, LOOP)[:-60], NOTHING, 1),
        (answer(INJECTION, LOOP)[:-60], answer(INJECTION), 1),
        (f"<think>\n{answer(INJECTION)}", NOTHING, 0),
        (f"A first try:\n{answer(INJECTION)}\nBut wait, the name is", NOTHING, 0),
    ],
)
def test_a_blocker_in_an_answer_that_was_cut_off_is_kept_and_a_draft_is_not(repo, model, said, retry, raws):
    model.use("openai")
    shop(repo, ALONE)
    model.brain = panel(security=lambda _: said if len(model.seen) == 1 else retry)
    reply = model.answer

    def cut_off_once(*request):
        status, kind, text = reply(*request)
        return status, kind, text.replace('"stop"', '"length"') if len(model.seen) == 1 else text

    model.answer = cut_off_once
    done = review(repo)
    assert (done["verdict"], done["counts"]["raw"]) == ("changes_needed" if raws else "clean", raws)


@pytest.mark.parametrize("first", [answer(MISQUOTED), answer(MISQUOTED | {"confidence": 95})])
def test_a_sub_agents_blocker_reaches_the_validator(repo, first):
    shop(repo, ALONE, {"run.py": SHELL})
    review(repo, "--backend", "host")
    (page,) = pages(repo, "1/security")
    if repo.run("panel", "submit", "1/security", "-", "--after", page["receipt"], stdin=first).code:
        submit(repo, "1/security", NOTHING, page)
    assert [each["seat"] for each in review(repo, "--resume", 1)["waiting"]] == ["validator"]
    submit(repo, "1/validator", outcome(), pages(repo, "1/validator")[-1])
    assert review(repo, "--resume", 1)["verdict"] == "changes_needed"


def test_the_same_fault_on_the_next_line_gets_its_own_check(repo, model):
    shop(repo, ALONE)
    pair = [finding(7, "for order in orders:", "May be None"), finding(8, "order.id", "May be None")]
    model.brain = panel(
        security=pair, validator=lambda seen: outcome("rejected" if "> shop/orders.py:7" in seen.text else "confirmed")
    )
    assert [each["start"] for each in review(repo)["findings"]] == [8]


def test_the_validator_sees_every_report_that_was_merged(repo, model):
    shop(repo, ALONE)
    twins = [finding(body=f"Reason {number}.", confidence=0.5) for number in range(12)]
    model.brain = panel(security=[finding(body="Long. " * 3000), *twins])
    review(repo)
    (check,) = model.of("validator")
    assert all(each["body"] in check.text for each in twins)


def test_a_finding_follows_its_code_to_another_file(repo, model):
    shop(repo, ALONE, {"run.py": SHELL})
    model.brain = panel(security=[MISQUOTED])
    review(repo)
    repo.commit({"run.py": None, "tools/shell.py": SHELL})
    model.brain = panel()
    assert [each["path"] for each in review(repo)["findings"]] == ["tools/shell.py"]


def test_overriding_a_nitpick_does_not_override_the_blocker_that_it_is_merged_into(repo, model):
    shop(repo, ALONE)
    model.brain = panel(security=[INJECTION | {"severity": "nitpick"}])
    review(repo)
    override(repo, "F-1", "--no-lesson")
    model.brain = panel(security=[INJECTION])
    assert review(repo, "--model", "small")["verdict"] == "changes_needed"


@pytest.mark.parametrize("quote", ["connect(TOKEN, 'db')", 'connect("TOKEN", "db")', "SHOWN"])
def test_a_finding_on_a_masked_line_is_placed_and_stored_masked(repo, model, quote):
    token = "ghp_" + "a1B2c3" * 6
    shop(repo, ALONE, {"run.py": f'import db\nconnect("{token}", "db")\n'})

    def reviewer(seen):
        said = quote.replace("TOKEN", token).replace("SHOWN", re.search(r"2\+ (.*)", seen.text)[1])
        return answer(finding(9, said, f"{token} is in the code", path="run.py"))

    model.brain = panel(security=reviewer, validator=outcome(reason="x" * 1480 + f" {token}"))
    done = review(repo)
    assert [each["start"] for each in done["findings"]] == [2]
    assert token[:10].encode() not in (repo.path / LEDGER).read_bytes()


def exits(repo, *arguments):
    return [repo.run("review", "--fail-on", x, *arguments).code for x in ("blocker", "BUG", "improvement", "nitpick")]


@pytest.mark.parametrize(
    ("said", "checked", "codes"),
    [
        ([], "confirmed", [0, 0, 0, 0]),
        ([INJECTION], "confirmed", [1, 1, 1, 1]),
        ([INJECTION], "rejected", [0, 0, 0, 0]),
        ([finding(severity="bug")], "uncertain", [0, 1, 1, 1]),
        ([LOOP], "confirmed", [0, 0, 1, 1]),
        ([NOWHERE | {"severity": "bug"}], "confirmed", [0, 1, 1, 1]),
        ([NOWHERE | {"severity": "nitpick"}], "confirmed", [0, 0, 0, 0]),
        ([INJECTION], "no answer", [3, 3, 3, 3]),
    ],
)
def test_fail_on_in_a_first_review_and_its_repeats(repo, model, said, checked, codes):
    shop(repo, ALONE)
    model.brain = panel(security=said, validator=outcome(checked))
    assert exits(repo) == codes
    assert repo.run("review", "--resume", 1, "--fail-on", "bug", "--format", "sarif").code == codes[1]


def test_fail_on_passes_what_a_person_or_a_lesson_has_answered(repo, model):
    excuse = lesson(1, "Extra queries are fine", scope="shop/", kind="exception", expires="2999-01-01")
    shop(repo, {FILE: excuse, **ALONE}, {"shop/orders.py": FAULTY})
    model.brain = panel(security=[INJECTION, LOOP | {"severity": "bug", "lessons": ["L-001"]}])
    failed = repo.run("review", "--fail-on", "blocker", "--format", "json")
    assert (failed.code, failed.json("review")["verdict"]) == (1, "changes_needed")
    override(repo, "F-1", "--no-lesson")
    assert exits(repo, "--resume", 1) == [0, 0, 0, 0]
    refused(repo.run("review", "--fail-on", "bug", "--dry-run"), "--fail-on does not go with --dry-run")
