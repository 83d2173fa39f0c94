"""Drills made from a repository's history and lessons."""

import pytest

from lesson_files import FILE, lesson, refused
from loop import CODE, FEES, step

FIXED = CODE.replace("    if days > 30", "    # The thirtieth day counts.\n    if days >= 30")
LATER = FIXED + "\n\ndef notice(statement):\n    return f'Pay {statement.total}'\n"


@pytest.fixture
def history(repo):
    repo.commit({"README.md": "# Ledger\n"})
    repo.commit({FEES: CODE}, "Charge late fees")
    repo.commit({FEES: FIXED, "tests/test_fees.py": "def test_day_30(): ...\n"}, "Fix the free thirtieth day (#12)")
    repo.commit({FEES: LATER, "CHANGES.md": "- The thirtieth day pays.\n"}, "Word the notice, closes #77")
    return repo


def drill_with_a_bug(repo):
    for seed in range(10):
        started = step(repo, "drill", "--seed", seed)
        if "notice" in started["about"] and any(x["sign"] == "-" for x in step(repo, "diff")["files"][0]["lines"]):
            return started
    raise AssertionError("no drill had a bug")


def test_a_past_fix_is_turned_back_inside_a_later_change_and_does_not_leak(history):
    objects = history.git("count-objects"), history.git("for-each-ref")
    started = drill_with_a_bug(history)
    assert (started["about"], started["head"]) == ("Word the notice.", None)
    shown = "".join(
        history.run(*words, "--format", form).out
        for words in (["apprentice", "status"], ["apprentice", "diff"], ["apprentice", "hint"], ["ledger", "export"])
        for form in ("text", "json")
    )
    assert ("if days > 30" in shown, "def notice" in shown, "thirtieth" in shown) == (True, True, False)
    assert not any(commit[:7] in shown for commit in history.git("rev-list", "HEAD").split())
    assert (history.git("count-objects"), history.git("for-each-ref"), history.git("status", "-s")) == (*objects, "")
    step(history, "submit", "Line 2 lost its equals sign")
    done = step(history, "debrief")
    assert ([each["start"] for each in done["both"]], "thirtieth" in done["made_from"]) == ([2], True)


def test_some_drills_are_clean_and_look_the_same(history):
    kinds = set()
    for seed in range(6):
        said = history.run("apprentice", "drill", "--seed", seed).out
        assert "It may have had a bug put into it, or none." in said
        step(history, "submit", "I found nothing")
        kinds.add(len(step(history, "debrief")["only_agent"]))
    assert (kinds, step(history, "progress")["drills"]) == ({0, 1}, 6)


def test_a_bug_is_planted_on_a_lessons_lines_and_a_missed_lesson_comes_due(repo):
    repo.commit({"README.md": "# Ledger\n"})
    commit = repo.commit({FEES: FIXED})
    repo.commit({FILE: lesson(1, "Day thirty pays", evidence=f"{FEES}:3 @ {commit[:7]}")})
    repo.commit({FEES: LATER}, "Word the notice")
    assert [each["id"] for each in drill_with_a_bug(repo)["lessons"]] == ["L-001"]
    step(repo, "submit", "I found nothing")
    assert [(each["start"], each["lessons"]) for each in step(repo, "debrief")["only_agent"]] == [(3, ["L-001"])]
    (met,) = step(repo, "progress")["lessons"]
    assert (met["met"], met["missed"], met["is_due"]) == (1, 1, False)


def test_a_repository_with_nothing_to_make_one_from(repo):
    repo.commit({"README.md": "# Ledger\n"})
    refused(repo.run("apprentice", "drill"), "no drill can be made")
