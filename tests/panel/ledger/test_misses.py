"""Misses, whether recorded with `ledger miss` or reported in a comment."""

import pytest

from lesson_files import FILE, lesson, refused
from loop import run, step
from panel.scripts import (
    INJECTION,
    LOOP,
    NAMING,
    NOTHING,
    finding,
    level,
    outcome,
    panel,
    review,
    shop,
    steps,
)
from panel.wires import Break, Use
from review_loop.core.findings.finding import Severity
from review_loop.core.git.repository import Repository
from review_loop.panel.ledger.misses import Defect, MissComment, report_miss


def report(repo, line, title, path="shop/orders.py", head=None):
    url = f"https://forge.example/pull/1#{path}-{line}"
    defect = Defect(path, line, line, Severity.BUG, title)
    reported = MissComment(url, "@dana", "other-tool", head or repo.git("rev-parse", "HEAD"), defect, f"{title}.")
    return report_miss(Repository(repo.path), reported)


@pytest.fixture
def work(repo, model):
    model.brain = panel(
        security=[INJECTION, LOOP],
        validator=lambda seen: outcome("rejected" if "SQL injection through" in seen.text else "confirmed"),
    )
    return shop(repo, level("medium"))


def test_a_report_gets_its_cause_from_the_review_of_its_commit(work):
    assert "is imported" in report(work, 2, "Open to SQL injection").note
    assert "shop/orders.py:2  Open to SQL injection" in work.run("ledger", "list").out
    review(work)
    first = report(work, 2, "Open to SQL injection")
    assert (first.miss.cause, first.miss.person, "rejected it" in first.note) == ("wrongly_rejected", "@dana", True)
    assert report(work, 2, "Edited since") == first
    for filed, said in [
        (report(work, 8, LOOP["title"]), "no miss"),
        (report(work, 0, "No changelog", path=""), "names no lines"),
        (report(work, 99, "Past the end"), "no such lines"),
        (report(work, 5, "Of another commit", head="a" * 40), "is imported"),
    ]:
        assert (filed.miss, said in filed.note) == (None, True)
    exported = run(work, "findings", "ledger", "export")
    assert [(x["miss"], x["finding"]) for x in exported["reports"]] == [(1, None), (None, "F-1"), *[(None, None)] * 3]
    listed = work.run("ledger", "list").out
    assert (len(exported["misses"]), "No changelog" in listed, "injection" in listed) == (1, True, False)


def test_a_report_tells_an_apprentice_nothing(work):
    review(work)
    step(work, "start")
    (filed,) = {report(work, 2, "Open to SQL injection"), report(work, 8, LOOP["title"]), report(work, 5, "Slow")}
    assert (filed.miss, "held back" in filed.note) == (None, True)
    assert "injection" not in work.run("ledger", "list").out + work.run("ledger", "export").out
    step(work, "submit", "I found nothing.")
    assert len(run(work, "findings", "ledger", "export")["misses"]) == 2


def miss(repo, place, title, *more):
    return run(repo, "miss", "ledger", "miss", place, "--title", title, *more)["miss"]


def test_the_cause_of_a_miss(repo, model):
    excuse = lesson(1, "Misspelt variables are fine", scope="shop/", kind="exception", expires="2999-01-01")
    shop(repo, {FILE: excuse, "opened.py": "A = 1\n", "shut.py": "B = 1\n", **level("medium")})
    misquoted = finding(9, "return nothing", "Rows are returned in place of totals", severity="improvement")
    model.brain = panel(
        security=[INJECTION, LOOP, NAMING, misquoted],
        tests=steps(Use("read_file", {"path": "opened.py"}), NOTHING),
        validator=lambda seen: outcome(
            "rejected" if "SQL injection through" in seen.text else "confirmed", "It is escaped."
        ),
    )
    review(repo)
    causes = [
        miss(repo, "shop/orders.py:2", "Open to SQL injection"),
        miss(repo, "shop/orders.py:6", "A variable is misspelt"),
        miss(repo, "shop/orders.py:9", "Gives rows, not totals"),
        miss(repo, "./shop/orders.py:7-8", "Crashes on a cancelled one"),
        miss(repo, "opened.py:1", "Should be two"),
        miss(repo, "shut.py#L1", "Should be two"),
    ]
    assert [x["cause"] for x in causes] == [
        "wrongly_rejected",
        "filtered",
        "filtered",
        *["read_not_noticed"] * 2,
        "never_read",
    ]
    assert ("It is escaped" in causes[0]["note"], "L-001 silenced" in causes[1]["note"]) == (True, True)
    assert miss(repo, "shop/orders.py:2", "Open to SQL injection", "--raw", "none")["number"] == 1
    assert len(run(repo, "findings", "ledger", "export")["misses"]) == 6
    refused(
        repo.run("ledger", "miss", "shop/orders.py:8", "--title", LOOP["title"]), "the review reported this, as F-1"
    )
    for place, said in [
        ("shop/orders.py", "needs its lines"),
        ("x.py:1", "not a text file"),
        ("shut.py:5", "only 1 line"),
        ("shut.py:3-2", "not a range"),
    ]:
        refused(repo.run("ledger", "miss", place, "--title", "T"), said)


def test_a_miss_in_lines_that_were_not_delivered(repo, model):
    refused(shop(repo).run("ledger", "miss", "a:1", "--title", "T"), "has reviewed nothing")
    model.brain = panel(others=Break("denied"))
    review(repo)
    assert miss(repo, "shop/orders.py:2", "Injection")["cause"] == "never_read"
