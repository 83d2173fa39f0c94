"""Triggers through the command line: the trial, the route, and exceptions."""

import json
import re

import pytest

from lesson_files import FILE, lesson, refused
from repos import PROJECT
from review_loop.core.lessons.triggers.field import read_when_options
from review_loop.core.lessons.triggers.hits import matches_in

SAVE, PARTIAL = "$X.save()", "$X.save($$$)"
FAULTY = "def pay(order):\n    order.paid = True\n    order.save()\n"
FIXED = FAULTY.replace("save()", "save(update_fields=['paid'])")


def dry_run(repo, *options):
    return repo.run("lessons", "add", "--dry-run", *options)


def trial(repo, *options):
    return dry_run(repo, *options, "--format", "json").json("lessons-trial")["trial"]


@pytest.fixture
def fixed(repo):
    repo.commit({"README.md": "# Shop\n"})
    repo.commit({"shop/pay.py": FAULTY}, "Take payments")
    repo.commit({"shop/pay.py": FIXED}, "Save one field")
    return repo


def test_a_fix_is_an_example_only_of_what_it_took_away(fixed):
    tried = trial(fixed, "--when", SAVE, "--when", "$X.svae()", "--example", "HEAD")
    assert (tried["scope"], tried["commits"], tried["fired"], tried["is_noisy"]) == (["**/*.py"], 3, 1, False)
    assert [(each["subject"], each["start"], each["code"]) for each in tried["places"]] == [
        ("Take payments", 3, "order.save()")
    ]
    assert [each["matches_example"] for each in tried["patterns"]] == [True, False]
    assert [text.partition(":")[0] for text in tried["warnings"]] == ["`$X.svae()` has never matched anything"]
    assert trial(fixed, "--when", "removes update_fields=$F", "--example", "HEAD")["fired"] == 0
    refused(dry_run(fixed, "--when", "$X.save($$$)", "--example", "HEAD"), "the fixed code too", "shop/pay.py:3")
    refused(dry_run(fixed, "--when", "$X.clear()", "--example", "HEAD"), "does not match what")
    refused(dry_run(fixed, "--when", "$X.save($A)", "--example", "HEAD"), "fires on the fix itself", "shop/pay.py:3")


def test_a_pattern_that_matches_the_fixed_code_is_named(fixed):
    tried = trial(fixed, "--when", "$X.save($$$)", "--when", "removes update_fields=$F", "--example", "HEAD")
    assert [text.partition(",")[0] for text in tried["warnings"]] == ["`$X.save($$$)` matches the fixed code too"]


def test_a_missing_part_is_tried_written_and_routed(fixed):
    fixed.commit({"shop/old.py": "cart.save(force=True)\n"})
    words = "--title", "T", "--kind", "incident", "--why", "w", "--taught-by", "@dana"
    added = fixed.run("lessons", "add", *words, "--when", f"{PARTIAL} without update_fields", "--example", "HEAD~")
    assert "matches 1 place today" in " ".join(added.out.split())
    assert re.search(r"today\n +shop/old.py:1 +cart.save", added.out)
    assert f"- when: `{PARTIAL}` without `update_fields`\n" in fixed.read(FILE)
    fixed.commit()
    fixed.write({"shop/refund.py": FIXED})
    assert not fixed.route()["lessons"]
    fixed.write({"shop/pay.py": FAULTY})
    assert fixed.route()["lessons"][0]["when"] == [{"pattern": PARTIAL, "removes": False, "without": ["update_fields"]}]


def test_a_piece_of_code_is_tried_with_no_scope(fixed):
    assert trial(fixed, "--when", SAVE, "--example", "cart.save()")["fired"] == 1
    refused(dry_run(fixed, "--when", "DROP $X", "--scope", "*.sql", "--example", "DROP a"), "plain text")


def test_the_example_is_the_evidence_unless_another_is_named(fixed):
    evidence = "--when", SAVE, "--evidence", "shop/pay.py:3"
    refused(dry_run(fixed, *evidence), "shop/pay.py:3", "--example")
    assert trial(fixed, *evidence, "--example", "cart.save()")["examples"] == ["the code 'cart.save()'"]
    refused(dry_run(fixed, *evidence, "--example", "shop/pya.py:3"), "not a place or a commit")
    refused(dry_run(fixed, *evidence, "--example", "0a1b2c3d"), "not a place or a commit")
    refused(dry_run(fixed, "--when", "$X.save($$$)", "--example", "shop/pay.py:1-2"), "does not match")
    refused(dry_run(fixed, "--when", "$X.save(", "--scope", "shop/"), "cannot be parsed as python")
    outside = trial(fixed, "--when", "$X.save($$$)", "--example", "shop/pay.py:3", "--scope", "jobs/*.py")
    assert "does not cover shop/pay.py" in outside["warnings"][0]


def test_a_noisy_trigger_is_warned_of_and_secrets_stay_hidden(fixed):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    for number in range(3):
        fixed.commit({f"tests/test_{number}.py": f"user('{key}', {number}).save()\n"})
    shown = dry_run(fixed, "--when", SAVE, "--scope", "*.py")
    assert "fired on 4 of the last 6 commits (67%)" in shown.out
    assert "tests/test_2.py:1" in shown.out
    assert "In 3 of them it fired only in tests" in shown.err
    assert key not in shown.out
    assert not trial(fixed, "--when", SAVE, "--scope", "*.py", "--scope", "!tests/")["is_noisy"]


def test_a_clone_that_lacks_history_says_so(fixed, tmp_path):
    options = "--when", SAVE, "--scope", "*.py"
    shallow = fixed.clone(tmp_path / "shallow", "--depth=1")
    tried = trial(shallow, *options)
    assert (tried["commits"], "shallow" in tried["warnings"][-1]) == (0, True)
    refused(dry_run(shallow, *options, "--example", "HEAD"), "--deepen")
    fixed.git("config", "uploadpack.allowFilter", "true")
    tried = trial(fixed.clone(tmp_path / "partial", "--filter=blob:none"), *options)
    assert (tried["commits"], "2 commits could not be tried" in tried["warnings"][-1]) == (1, True)


def test_a_repository_with_no_commits(repo):
    repo.write({"pay.py": FAULTY})
    assert "no commits" in dry_run(repo, "--when", SAVE, "--evidence", "pay.py:3").out


@pytest.mark.parametrize(
    ("when", "code", "is_high"),
    [
        (f"`{SAVE}`", "# Never call order.save().\n", False),
        (f"`{SAVE}`", FAULTY, True),
        (f"`{SAVE}`", "def pay(:\n", True),
        ("`$X.save(`", "# A comment.\n", True),
        ("foo(", "# A comment.\n", True),
        (f"`{SAVE}` unless it is new", "# A comment.\n", True),
    ],
)
def test_an_incident_follows_its_trigger_or_else_its_scope(fixed, when, code, is_high):
    fixed.commit({FILE: lesson(scope="**/*.py", kind="incident", when=when)})
    fixed.write({"shop/refund.py": code})
    route = fixed.route()
    assert (route["level"] == "high", len(route["lessons"])) == (is_high, is_high)
    problems = fixed.run("lessons", "check", "--format", "json").json("lessons")["problems"]
    assert [each["line"] for each in problems] == ([] if when == f"`{SAVE}`" else [6])


@pytest.mark.parametrize(
    ("when", "tail", "silenced"),
    [
        (SAVE, "", [("shop/pay.py", 3)]),
        ("removes update_fields=$F", "", [("shop/pay.py", 3)]),
        ("$X.save(", "", []),
        (SAVE, "def broken(:\n", []),
    ],
)
def test_an_exception_silences_only_where_its_scope_and_pattern_match(fixed, when, tail, silenced):
    title = "Saving every field is fine"
    taught = lesson(1, title, scope="shop/", kind="exception", when=f"`{when}`", expires="2999-01-01")
    fixed.commit({FILE: taught})
    fixed.write({"shop/pay.py": FAULTY + tail, "admin/pay.py": FAULTY})
    places = [("shop/pay.py", 3), ("shop/pay.py", 1), ("admin/pay.py", 3)]
    usual = {"severity": "improvement", "confidence": 0.9, "title": "Saving every field", "body": "It is slow."}
    findings = [
        usual | {"path": path, "start": line, "end": line, "quote": FAULTY.splitlines()[line - 1]}
        for path, line in places
    ]
    done = fixed.run("findings", "submit", "-", "--format", "json", stdin=json.dumps({"findings": findings}))
    found = done.json("findings")["findings"]
    assert len(found) == len(places)
    assert [(each["path"], each["start"]) for each in found if each["standing"] == "silenced"] == silenced


@pytest.mark.parametrize("when", [None, f"`{SAVE}`"])
def test_a_trigger_lets_an_exception_hide_no_more_than_it_did(fixed, when):
    taught = lesson(1, "Saving every field is fine", scope="shop/", kind="exception", when=when, expires="2999-01-01")
    fixed.commit({FILE: taught})
    fixed.write({"shop/pay.py": FAULTY})
    bug = {"severity": "bug", "confidence": 0.9, "title": "Saving every field", "body": "It loses an update."}
    bug |= {"path": "shop/pay.py", "start": 3, "end": 3, "quote": FAULTY.splitlines()[2]}
    done = fixed.run("findings", "submit", "-", "--format", "json", stdin=json.dumps({"findings": [bug]}))
    assert [each["standing"] for each in done.json("findings")["findings"]] == ["explained"]


def test_the_skills_guide_to_patterns_is_true():
    guide = (PROJECT / "skills/review-lessons/references/triggers.md").read_text()
    rows = re.findall(r"(?m)^\| [^|]+ \| `(.+?)` \| `(.+?)` \| `(.+?)` \| `(.+?)` \|$", guide)
    assert len(rows) == guide.count("\n| ") - 1
    for suffix, pattern, faulty, right in rows:
        found = [
            len(matches_in(read_when_options([pattern]), f"a{suffix}", f"{code}\n", despite_errors=True))
            for code in (faulty, right)
        ]
        assert found == [1, 0], pattern
