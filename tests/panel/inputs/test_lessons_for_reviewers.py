"""The lessons that reviewers and validators get, and those that they may open and cite."""

import pytest

from lesson_files import FILE, lesson, refused
from loop import run
from panel.scripts import NOTHING, answer, finding, level, many_lines, member, outcome, panel, review, steps
from panel.test_sub_agents import pages, submit
from panel.wires import Use
from taught_shop import BROKEN, FEES, HIT, LOADER, PATTERN, RELATED, WALK_AROUND, propose, triggered

SLOW = finding(3, "Order.objects.create", "One insert for each row", path="jobs/load.py", severity="bug")
FAR = lesson(3, "Cron holds a lock", scope="cron/", kind="domain", why="two ran at once.")
EXCEPTION = {"kind": "exception", "expires": "2999-01-01"}
TOKEN = f"ghp_{'aB3xYz19Qw' * 4}"


def section(text, title):
    return text.partition(f"# {title}\n")[2].partition("\n# ")[0]


def test_each_reviewer_gets_a_hit_at_its_line_and_it_is_no_finding(repo, model):
    propose(repo, HIT, triggered(3, "Never sleep", "`time.sleep($$$)`", why="UNMATCHED"), level("medium"))
    assert review(repo)["verdict"] == "clean"
    assert len(model.seen) == 4
    for seen in model.seen:
        assert f"At jobs/load.py:3 the change adds `{PATTERN}`." in section(seen.text, "The team's lessons")
        assert f'marker_argument=row)\n3! L-002 "Imports use COPY": the change adds `{PATTERN}`.' in seen.text
        assert "Never sleep" in section(seen.text, "Index of the active lessons")
        assert "UNMATCHED" not in section(seen.text, "The team's lessons")


def test_a_walk_around_and_a_related_lesson_come_with_their_reasons(repo, model):
    propose(repo, WALK_AROUND)
    review(repo)
    assert "At shop/fees.py:7 the change returns before" in section(model.seen[0].text, "The team's lessons")
    repo.commit({"shop/fees.py": FEES, **RELATED})
    review(repo)
    related = section(model.seen[-1].text, "Related lessons")
    assert ("the acquirer rounds" in related, "At shop/weekly.py:" in related) == (True, True)
    assert "CARD_FEE_RATE" in related


def test_with_2000_lessons_a_late_hit_is_first_in_its_own_conversation(repo, model, monkeypatch):
    monkeypatch.setattr("review_loop.core.models.backend.Backend.conversation_bytes", 9000)
    wide = "".join(lesson(n, f"Rule {n}", scope="**", kind="convention", why="so. " * 40) for n in range(3, 2001))
    (big,) = many_lines(1, 300).values()
    propose(repo, {"jobs/load.py": big + LOADER}, wide)
    review(repo)
    first, *_, last = (seen.text for seen in model.of("general"))
    assert ("303! " in first, "303! " in last) == (False, True)
    assert section(last, "The team's lessons").startswith("\n- L-002 ")
    assert "can be found by searching" in last
    assert len(last.partition("# Patches")[0]) < 62_000


def test_the_tool_opens_any_lesson_as_the_protected_branch_has_it(repo, model):
    more = lesson(3, scope="old/", status="retired", why="GONE") + lesson(4, "Quiet", scope="web/", **EXCEPTION)
    propose(repo, HIT, more + lesson(5, "Keys rotate", scope="web/", kind="domain", why=f"{TOKEN} leaked."))
    repo.write({FILE: repo.read(FILE).replace("the acquirer", "OWN WORDS") + lesson(6, "OWN LESSON")})
    queries = ["l-1", "L-003", "L-004", "L-005", "L-006", "why are card fees rounded up?", "zebra"]
    model.brain = panel(general=steps(*(Use("lesson", {"query": query}) for query in queries), NOTHING))
    review(repo)
    opened, retired, exception, masked, own, searched, nothing = model.of("general")[-1].results
    assert "the acquirer rounds" in opened
    assert "Its evidence on main: shop/fees.py:7-8 (unchanged) ===\n7      fee = total * CARD_FEE_RATE" in opened
    assert ("is retired" in retired, "GONE" in retired) == (True, False)
    assert "it excuses nothing here" in exception
    assert ("[secret:" in masked, TOKEN in masked) == (True, False)
    assert own == "There is no lesson L-006 on main."
    assert (searched[:5], nothing) == ("L-001", "No active lesson has those words.")


def test_a_finding_may_cite_the_index_but_no_lesson_that_cannot_hold_there(repo, model):
    more = FAR + lesson(4, scope="cron/", status="stale") + lesson(5, "Slow is fine", scope="web/", **EXCEPTION)
    more += triggered(6, "Sleep is fine", "`time.sleep($$$)`", **EXCEPTION)
    more += "".join(lesson(n, "Load order rows", scope="web/", kind="domain") for n in (10, 11, 12))  # The related.
    propose(repo, HIT, more, {f"shop/{FILE}": lesson(7, "Shop only", scope="**", kind="domain")})
    model.brain = panel(general=[SLOW | {"lessons": ["L-3", "L-004", "L-005", "L-006", "L-007", "L-999"]}])
    for command in (["review"], ["ledger", "show"]):
        assert "Why: two ran at once." in repo.run(*command).out.partition("Lessons cited")[2]
    assert [(x["lessons"], x["standing"]) for x in review(repo, "--resume", 1)["findings"]] == [(["L-003"], "live")]
    (checked,) = model.of("validator")
    assert "two ran at once." in section(checked.text, "Lessons that it cites from outside their scope")
    assert [text in checked.text for text in ("3! L-002", "# Index", "# Related")] == [True, False, False]


def test_the_validator_gets_a_related_lesson_that_is_cited(repo, model):
    propose(repo, RELATED)
    found = finding(5, "return round(", "It rounds to even", path="shop/weekly.py", severity="bug")
    model.brain = panel(general=[found | {"lessons": ["L-001"]}])
    review(repo)
    assert "the acquirer rounds" in model.of("validator")[0].text


@pytest.mark.parametrize(
    ("code", "is_given"),
    [(LOADER, True), (BROKEN, False), (f"{LOADER}def broken(:\n", False)],
    ids=["parsed", "broken", "broken after a match"],
)
def test_an_exception_is_given_only_where_its_patterns_were_tried(repo, model, code, is_given):
    propose(repo, {"jobs/load.py": code}, triggered(3, "Inserts are fine", why="EXCUSE", **EXCEPTION))
    model.brain = panel(general=[SLOW | {"lessons": ["L-003"]}])
    (found,) = review(repo)["findings"]
    assert {"EXCUSE" in seen.text for seen in model.seen} == {is_given}
    assert (found["lessons"], found["standing"]) == ((["L-003"], "silenced") if is_given else ([], "live"))
    assert ("could not be tried on jobs/load.py" in model.seen[0].text) == (code == BROKEN)


def test_a_reason_says_nothing_of_a_file_whose_text_is_hidden(repo, model):
    propose(repo, HIT | RELATED | {"a.py": "a = 1\n"}, files={".gitattributes": "load.py -diff\nweekly.py -diff\n"})
    stored = str(review(repo)["route"]) + model.seen[0].text
    assert [text for text in ("CARD_FEE_RATE", "jobs/load.py:3", f"adds `{PATTERN}`") if text in stored] == []


def test_a_hit_that_only_shifts_is_not_read_again(repo, model):
    (big,) = many_lines(1, 40).values()
    propose(repo, {"jobs/load.py": big + LOADER}, files={"jobs/load.py": big})
    review(repo)
    repo.commit({"jobs/load.py": f"import os\n{big}{LOADER}"})
    assert member(review(repo), "general")["stop"] == "done"
    assert model.of("general")[-1].lines == {("jobs/load.py", "added", 1)}


def test_sub_agents_get_the_same(repo):
    propose(repo, HIT, FAR)
    review(repo, "--backend", "host")
    (page,) = pages(repo, "1/general")
    assert [text in page["text"] for text in ("3! L-002", "Cron holds a lock", "panel lesson 1/")] == [True] * 3
    assert "two ran at once." in run(repo, "panel", "panel", "lesson", "1/general", "L-003")["text"]
    assert "L-003" in run(repo, "panel", "panel", "lesson", "1/general", "cron", "lock")["text"]
    refused(repo.run("panel", "lesson", "1/general", "L-9"), "no lesson L-009")
    submit(repo, "1/general", answer(SLOW, finding(1, "def load(rows)", "Unclear name", path="jobs/load.py")), page)
    review(repo, "--resume", 1)
    (first,) = pages(repo, "1/validator")
    second = submit(repo, "1/validator", outcome(), first)
    assert [("# Index" in x["text"], "3! L-002" in x["text"]) for x in (first, second)] == [(False, True)] * 2
