"""What the route and the gate make of trigger hits, edits near a decision, related lessons and rewording."""

import json

import pytest

from lesson_files import FILE, PATH, STATEMENT, edited, lesson, teach

SAVE = "`$X.save()`"
NEW = "def close(account):\n    account.closed = True\n    account.save()\n"


def route(repo, *arguments):
    return repo.run("route", "--format", "json", *arguments).json("route")


def gate(repo, author, *approvers, **more):
    head = repo.git("rev-parse", "HEAD")
    reviews = [{"by": person, "state": "approved", "commit": head} for person in approvers]
    given = json.dumps({"author": author, "reviews": reviews, **more})
    return repo.run("gate", "--approvals", "-", "--format", "json", stdin=given).json("gate")


def propose(repo, files):
    repo.branch()
    repo.commit(files)


def test_an_incident_needs_its_owner_only_where_its_trigger_matches(repo):
    teach(repo, evidence=None, kind="incident", scope="**/*.py", when=SAVE)
    propose(repo, {"crm/accounts.py": edited(NEW, "save()", 'save(update_fields=["closed"])')})
    assert (route(repo)["level"], route(repo)["lessons"]) == ("low", [])
    assert gate(repo, "@alice", "@bob")["met"]
    repo.commit({"crm/accounts.py": NEW})
    routed = route(repo)
    assert routed["level"] == "high"
    assert routed["lessons"][0]["hits"] == [
        {"path": "crm/accounts.py", "start": 3, "end": 3, "because": f"adds {SAVE}"}
    ]
    assert (routed["reasons"][0]["rule"], routed["reasons"][0]["start"]) == ("L-001", 3)
    assert [need["text"] for need in gate(repo, "@alice", "@bob", "@carol")["needed"]] == ["@dana"]
    assert gate(repo, "@alice", "@bob", "@dana")["met"]


@pytest.mark.parametrize("kind", ["convention", "decision"])
def test_a_hit_of_another_kind_is_shown_at_its_line_and_raises_nothing(repo, kind):
    teach(repo, evidence=None, kind=kind, scope="**/*.py", when=SAVE)
    propose(repo, {"crm/accounts.py": NEW})
    routed = route(repo)
    assert (routed["level"], routed["read_first"][0]["start"]) == ("low", 3)
    assert f"crm/accounts.py:3 adds {SAVE}. Why: the bank does." in " ".join(repo.run("route").out.split())


@pytest.mark.parametrize(
    ("fields", "level"),
    [({"kind": "decision"}, "medium"), ({"kind": "incident", "when": SAVE}, "medium"), ({"kind": "domain"}, "low")],
)
def test_an_edit_beside_the_evidence_names_the_teacher_but_does_not_need_them(repo, fields, level):
    repo.commit({PATH: STATEMENT})
    teach(repo, lines="14", **fields)
    propose(repo, {PATH: edited(STATEMENT, "    exact = ", "    amounts.audit()\n    exact = ")})
    routed = route(repo)
    assert (routed["level"], routed["approvals"]["required_from"]) == (level, [])
    assert ([each["start"] for each in routed["lessons"][0]["nearby"]], routed["lessons"][0]["ask"]) == ([12], "@dana")
    assert any("Ask @dana" in reason["text"] for reason in routed["reasons"]) == (level == "medium")


def test_a_weak_relation_is_in_the_json_but_not_in_the_text(repo):
    teach(repo, kind="incident")
    propose(repo, {"crm/accounts.py": NEW})
    routed = route(repo)
    assert (routed["level"], [(each["id"], each["strong"]) for each in routed["related"]]) == (
        "low",
        [("L-001", False)],
    )
    assert "L-001" not in repo.run("route").out
    assert "L-001 (incident) Totals round half to even." in repo.run("route", "--index").out


def test_a_typo_in_a_why_takes_one_approval_which_is_its_owners(repo):
    repo.commit({PATH: STATEMENT, FILE: lesson(why="the bnak does.")})
    propose(repo, {FILE: lesson(why="the bank does.")})
    routed = route(repo)
    assert (routed["level"], routed["approvals"]["count"]) == ("medium", 1)
    assert not gate(repo, "@alice", "@bob")["met"]
    assert gate(repo, "@alice", "@dana")["met"]
    assert gate(repo, "@dana", "@bob")["met"]
    assert not gate(repo, "@dana", "@bob", pushers=["@alice"])["met"]
    assert not gate(repo, "@dana")["met"]


def test_one_of_two_owners_who_rewords_their_lesson_needs_only_the_other(repo):
    repo.commit({PATH: STATEMENT, FILE: lesson(owner="@dana, @lee", why="the bnak does.")})
    propose(repo, {FILE: lesson(owner="@dana, @lee", why="the bank does.")})
    assert gate(repo, "@dana", "@lee")["met"]
    assert not gate(repo, "@dana", "@bob", "@carol")["met"]
    assert not gate(repo, "@alice", "@lee", "@bob")["met"]


def test_an_owner_who_also_edits_their_risky_code_still_needs_a_stand_in(repo):
    repo.commit({PATH: STATEMENT, FILE: lesson(kind="owner", why="the bnak does.")})
    propose(repo, {FILE: lesson(kind="owner", why="the bank does."), PATH: STATEMENT + "LATE = 30\n"})
    assert not gate(repo, "@dana", "@bob", "@carol")["met"]
    assert gate(repo, "@dana", "@bob", "@carol", "@erin")["met"]
