"""Misses that people report in comments."""

import pytest

from loop import run, step
from panel.scripts import INJECTION, LOOP, level, outcome, panel, review, shop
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
