"""Golden sets from what people ruled. The model is scripted."""

import json

from lesson_files import FILE as LESSONS
from lesson_files import lesson
from panel.conftest import model  # noqa: F401
from panel.scripts import FAULTY, INJECTION, LOOP, ORDERS, panel, review, shop
from review_loop.core.findings.finding import Severity
from review_loop.core.git.repository import Repository
from review_loop.panel.ledger.misses import Defect, MissComment, report_miss
from scorecard.golden.golden_sets import apply, brings_the_faults, cases, collect, edit

OVERRIDE = "--no-lesson", "--why", "There are three orders at most."


def rule(repo, *words):
    done = repo.run(*words, "--by", "@dana")
    assert done.code == 0, done.err


def submit(repo, *findings):
    assert repo.run("findings", "submit", "-", stdin=json.dumps({"findings": findings})).code == 0


def verdicts(repo):
    return [[(x["start"], x.get("wanted", True)) for x in case["labels"]] for case in cases(repo)]


def test_rulings_and_misses_on_uncommitted_work_count_once_and_the_last_ruling_stands(repo, model):  # noqa: F811
    model.brain = panel(general=[INJECTION, LOOP])
    repo.commit({"shop/orders.py": ORDERS})
    repo.write({"shop/orders.py": FAULTY, LESSONS: lesson(scope="billing/")})
    review(repo)
    rule(repo, "findings", "accept", "F-1")
    rule(repo, "findings", "accept", "F-2")
    rule(repo, "ledger", "miss", "shop/orders.py:9", "--title", "Callers expect numbers")
    repo.write({"shop/more.py": "x = 1\n"})
    assert [each["id"] for each in review(repo)["findings"]] == ["F-3", "F-4"]
    rule(repo, "findings", "override", "F-4", *OVERRIDE)
    repo.git("checkout", "--", "shop/orders.py")
    collect(repo, "ledger")
    (case,) = cases(repo)
    assert sorted(*verdicts(repo)) == [(2, True), (8, False), (9, True)]
    assert all(each["by"] == {"kind": "person", "name": "@dana"} for each in case["labels"])
    assert ("head" in case, LESSONS in case["diff"]) == (False, False)
    apply(repo, case["diff"])
    assert repo.read("shop/orders.py") == FAULTY


def test_a_label_follows_a_later_ruling_unless_a_person_edited_or_deleted_it(repo):
    submit(shop(repo), INJECTION, LOOP, LOOP | {"start": 9, "end": 9, "quote": "return nme", "title": "Wrong type"})
    for number in (1, 2, 3):
        rule(repo, "findings", "accept", number)
    collect(repo, "ledger")
    edit(repo, lambda document: (document["cases"][0]["labels"].pop(), document["cases"][0]["labels"][0].update(end=3)))
    for number in (1, 2, 3):
        rule(repo, "findings", "override", number, *OVERRIDE)
    said = collect(repo, "ledger")
    assert (verdicts(repo), said["added"]["revised"]) == ([[(2, True), (8, False)]], 1)
    assert ["kept as you edited it" in each["text"] for each in said["warnings"]] == [True]


def test_an_agents_findings_on_disk_wait_for_the_commit_and_are_held_for_an_apprentice(repo):
    repo.commit({"shop/orders.py": ORDERS})
    repo.branch()
    repo.write({"shop/orders.py": FAULTY})
    submit(repo, INJECTION)
    rule(repo, "findings", "accept", 1)
    assert "never committed" in collect(repo, "ledger")["skipped"][0]["why"]
    head = repo.commit(message="Look up orders")
    assert repo.run("apprentice", "start").code == 0
    held = collect(repo, "ledger")
    assert (held["added"]["cases"], held["skipped"], "held back" in held["warnings"][0]["text"]) == ([], [], True)
    assert repo.run("apprentice", "submit", "It looks fine to me.").code == 0
    collect(repo, "ledger")
    (case,) = cases(repo)
    assert (case["head"], case["title"], brings_the_faults(case)) == (head, "Look up orders", True)


def test_a_report_with_no_review_finds_its_base_after_the_merge(repo):
    base = repo.commit({"shop/orders.py": ORDERS})
    repo.branch()
    repo.commit({"shop/first.py": "x = 1\n"})
    head = repo.commit({"shop/orders.py": FAULTY})
    repo.commit({"shop/orders.py": ORDERS}, "Escape the name")
    repo.git("switch", "-q", "main")
    repo.commit({"other.py": "y = 2\n"})
    repo.git("merge", "-q", "--no-edit", "feature")
    defect = Defect("shop/orders.py", 2, 2, Severity.BLOCKER, "SQL injection")
    for url, commit in [("https://example.com/1", head), ("https://example.com/2", "f" * 40)]:
        report_miss(Repository(repo.path), MissComment(url, "@dana", "@bob", commit, defect, "SQL injection"))
    assert [each["what"] for each in collect(repo, "ledger")["skipped"]] == [["https://example.com/2"]]
    (case,) = cases(repo)
    assert (case["base"], case["head"], "diff" in case) == (base, head, False)
    assert case["labels"][0]["source"] == "https://example.com/1"


def test_a_credential_in_unmerged_work_stays_out_of_the_set(repo):
    submit(shop(repo, change={"shop/orders.py": FAULTY + "KEY = 'ghp_" + "a1B2c3D4e5F6" * 3 + "'\n"}), INJECTION)
    rule(repo, "findings", "accept", 1)
    said = collect(repo, "ledger")
    assert (said["added"]["cases"], "credential" in said["skipped"][0]["why"]) == ([], True)
