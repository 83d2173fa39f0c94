"""Triggers and related lessons in a session: the lesson comes first, and its line only in the debrief."""

import pytest

from lesson_files import FILE, lesson
from loop import step, submit
from panel.scripts import finding
from review_loop.apprentice.page.view import render_page
from review_loop.apprentice.steps import session_context
from review_loop.core.git.repository import Repository
from taught_shop import HIT, LOADER, PATTERN, RELATED, propose, triggered

WIDE = "".join(lesson(n, f"Rule {n}", scope="**", kind="convention") for n in range(10, 20))


def page(repo):
    with session_context(Repository(repo.path)) as context:
        return render_page(context)


def test_the_lesson_comes_first_and_its_line_last(repo):
    propose(repo, HIT | RELATED | {"a.py": "a = 1\n"}, WIDE + triggered(3, "Never sleep", "`time.sleep($$$)`"))
    first, *wide, related = step(repo, "start")["lessons"]
    assert (first["id"], first["beside"], first["line"], PATTERN in first["when"]) == ("L-002", "", 0, True)
    assert (len(wide), related["id"], related["related"], related["beside"]) == (3, "L-001", True, "")
    shown = page(repo) + "".join(repo.run("apprentice", "status", "--format", x).out for x in ("text", "json"))
    assert shown.count("Imports use COPY") == 3
    assert [text for text in ("Never sleep", "load.py:3", "weekly.py:", "the change adds") if text in shown] == []
    step(repo, "submit", "I found nothing")
    submit(repo)
    done = step(repo, "debrief")
    assert [(x["lesson"], x["path"]) for x in done["lesson_lines"]] == [("L-002", *HIT), ("L-001", *RELATED)]
    assert (done["only_agent"], "jobs/load.py:3" in repo.run("apprentice", "debrief").out) == ([], True)
    assert "the change adds" in page(repo).partition("marker_argument")[2].partition("</section>")[0]
    assert {x["id"] for x in step(repo, "progress")["lessons"]} == {"L-002", *(x["id"] for x in wide)}


@pytest.mark.parametrize(("line", "quote", "backing"), [(3, "Order.objects", ["L-002"]), (6, "return 1", [])])
def test_a_lesson_backs_a_rejection_only_where_its_trigger_and_folder_reach(repo, line, quote, backing):
    files = {f"shop/{FILE}": lesson(7, "Shop only", scope="**", kind="domain")}
    propose(repo, {"jobs/load.py": f"{LOADER}\ndef one():\n    return 1\n"}, files=files)
    submit(repo, finding(line, quote, "It is wrong", path="jobs/load.py", severity="bug"))
    step(repo, "start")
    step(repo, "submit", "I found nothing")
    step(repo, "next")
    assert step(repo, "judge", "disagree", "--because", "L-002, L-007")["item"]["judgement"]["lessons"] == backing


@pytest.mark.parametrize(("code", "is_about_a_lesson"), [(LOADER, True), ("def one():\n    return 1\n", False)])
def test_a_hint_points_to_the_lessons_only_if_one_bears_on_its_file(repo, code, is_about_a_lesson):
    propose(repo, {"jobs/load.py": code, "jobs/nap.py": "sleep(1)\n"}, triggered(3, "Never sleep", "`sleep($$$)`"))
    submit(repo, finding(1, "def ", "It is wrong", path="jobs/load.py", severity="bug", lessons=["L-001"]))
    step(repo, "start")
    assert ("reading list" in repo.run("apprentice", "hint").out) == is_about_a_lesson


def test_the_debrief_says_how_to_read_a_cited_lesson_that_was_not_on_the_list(repo):
    propose(repo, HIT)
    submit(repo, finding(1, "def ", "It is wrong", path="jobs/load.py", severity="bug", lessons=["L-001"]))
    step(repo, "start")
    step(repo, "submit", "I found nothing")
    step(repo, "next")
    step(repo, "judge", "agree", "--because", "it is so")
    assert "review-loop lessons show L-001" in repo.run("apprentice", "debrief").out


@pytest.mark.parametrize("more", ["", WIDE], ids=["room to spare", "a full list"])
def test_a_drills_list_is_the_same_with_a_bug_and_without(repo, more):
    fixed = LOADER.replace("Order.objects.create(", "copy(")
    repo.commit({FILE: triggered(1, "Never sleep", "`time.sleep($$$)`") + triggered(2, "Imports use COPY") + more})
    repo.commit(HIT, "Load the rows")
    repo.commit({"jobs/load.py": fixed, "tests/test_load.py": "def test_load(): ...\n"}, "Fix the slow import (#12)")
    repo.commit({"jobs/load.py": f"{fixed}\n\ndef count(rows):\n    return len(rows)\n"}, "Count the rows")
    lists, places = set(), set()
    for seed in range(4):
        lists.add(str(step(repo, "drill", "--seed", seed)["lessons"]))
        step(repo, "submit", "I found nothing")
        places.add(tuple(x["start"] for x in step(repo, "debrief")["lesson_lines"]))
    assert (len(lists), places) == (1, {(), (3,)})
    assert [x["id"] for x in step(repo, "progress")["lessons"] if x["id"] < "L-010"] == ["L-002"]
