"""Edits of a lesson's words and of its triggers: how much review they need, and whose approval."""

import pytest

from lesson_files import FILE, PATH, STATEMENT, lesson

EXCEPTION = {"kind": "exception", "expires": "2999-01-01"}
WHY, WHEN = {"why": "the bank rounds this way."}, {"when": "`round($$$)`"}


@pytest.mark.parametrize(
    ("before", "edit", "level", "needs_owner"),
    [
        ({}, WHY, "medium", True),
        ({"kind": "incident"}, {"title": "Totals round to even"}, "medium", True),
        ({"status": "stale"}, WHY | {"status": "active"}, "medium", True),
        ({}, {"why": "the bank\n  does."}, "medium", False),
        (EXCEPTION, WHY, "high", True),
        ({}, WHY | {"owner": "@me"}, "high", True),
        ({}, WHY | {"kind": "domain"}, "high", True),
        *(({}, {"why": erased}, "high", True) for erased in ("", "-", "<!-- the bank does. -->", "~~the bank does.~~")),
        ({}, {"title": ""}, "high", True),
        ({"answers": "Rounds oddly"}, {"answers": "Leaks the key"}, "high", False),
        ({}, WHEN, "high", False),
        (WHEN, {"when": "`round($X)`"}, "high", False),
        (WHEN, {"when": None}, "high", False),
        ({"wehn": WHEN["when"]}, {"wehn": None} | WHEN, "high", False),
    ],
)
def test_only_rewording_is_cheap_and_it_needs_the_owner(repo, before, edit, level, needs_owner):
    repo.commit({PATH: STATEMENT, FILE: lesson(**before)})
    repo.write({FILE: lesson(**before | edit)})
    route = repo.route()
    assert (route["level"], route["approvals"]["required_from"]) == (level, ["@dana"] * needs_owner)


def test_the_owner_is_the_one_on_the_protected_branch(repo):
    file = f"ledger/{FILE}"
    repo.commit({PATH: STATEMENT, file: lesson(scope="**")})
    repo.git("branch", "feature")
    repo.commit({file: lesson(scope="**", owner="@lee")})
    repo.git("switch", "-q", "feature")
    repo.write({file: lesson(scope="**", **WHY)})
    route = repo.route()
    assert (route["level"], route["approvals"]["required_from"]) == ("medium", ["@lee"])


def test_a_new_lesson_with_a_trigger_is_medium_wherever_it_is_put(repo):
    first, last = f"# Ours\n\n{lesson(7)}A remark on it.\n\n", lesson(3, "Statements are plain text")
    repo.commit({PATH: STATEMENT, FILE: first + last})
    repo.write({FILE: first + lesson(412, "Never round twice", **WHEN) + last})
    route = repo.route()
    assert (route["level"], route["approvals"]["required_from"], route["warnings"]) == ("medium", [], [])


def test_the_owner_is_still_needed_if_the_file_has_moved_on_the_protected_branch(repo):
    repo.commit({PATH: STATEMENT, f"ledger/{FILE}": lesson(scope="**")})
    repo.git("branch", "feature")
    repo.git("mv", "ledger", "books")
    repo.commit()
    repo.git("switch", "-q", "feature")
    repo.write({f"ledger/{FILE}": lesson(scope="**", **WHY)})
    assert repo.route()["approvals"]["required_from"] == ["@dana"]


OURS, OWNER = f"ledger/{FILE}", {"scope": "**", "kind": "owner"}
TAUGHT = {f"ledger/exports/{FILE}": lesson(3, scope="**")}


@pytest.mark.parametrize(
    ("top_scope", "edit", "level", "owners"),
    [
        ("ledger/", {OURS: lesson(2, **OWNER, **WHY)}, "medium", {"@dana"}),
        ("ledger/", {OURS: lesson(2, **OWNER, status="retired")}, "high", {"@dana", "@lee"}),
        ("ledger/", TAUGHT, "medium", set()),
        ("ledger/", TAUGHT | {PATH: "x = 1\n"}, "high", {"@dana", "@lee"}),
        ("**", TAUGHT, "high", {"@lee"}),
        (f"ledger/**/{FILE}", TAUGHT, "high", {"@lee"}),
    ],
)
def test_teaching_in_a_folder_is_no_change_to_its_code(repo, top_scope, edit, level, owners):
    top = lesson(scope=top_scope, kind="owner", owner="@lee")
    repo.commit({PATH: STATEMENT, "ledger/exports/csv.py": "x = 1\n", FILE: top, OURS: lesson(2, **OWNER)})
    repo.write(edit)
    route = repo.route()
    assert (route["level"], set(route["approvals"]["required_from"])) == (level, owners)
