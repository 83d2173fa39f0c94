"""Giving a lesson a trigger with `add`, `confirm` and `findings override`."""

import pytest

from lesson_files import FILE, PATH, STATEMENT, add, check, edited, refused, teach
from loop import BOUNDARY, WHY, override, submit

WHEN = "$X.quantize($$$)"
NEW = ["lessons", "add", "--title", "T", "--kind", "domain", "--why", "w", "--taught-by", "@dana"]
EVIDENCE = ["--evidence", f"{PATH}:12-14"]


@pytest.fixture
def project(repo):
    repo.commit({PATH: STATEMENT})
    return repo


def test_a_trigger_is_tried_written_and_shown_and_its_scope_is_the_language(project):
    result = project.run(*NEW, *EVIDENCE, "--when", WHEN, "--when", "removes $X.touch($$$)", "--format", "json")
    document = result.json("lessons-edit")
    assert ("trial" in document, "**/*.py" in document["lessons"][0]["scope"]) == (True, True)
    written = f"`{WHEN}`, removes `$X.touch($$$)`"
    assert f"- kind: domain\n- when: {written}\n" in project.read(FILE)
    project.commit()
    for command in (["list"], ["show", "1"], ["for", PATH]):
        assert f"When: {written}" in project.run("lessons", *command).out


def test_the_other_names_of_kinds_are_written_as_ours_and_quiet_is_never_widened(project):
    refused(project.run(*NEW, *EVIDENCE, "--kind", "quiet"), "expiry")
    quiet = add(project, f"{PATH}:12-14", "--when", WHEN, "--expires", "2999-01-01", kind="quiet")
    assert (quiet["kind"], quiet["scope"]) == ("exception", [PATH])
    assert [add(project, kind=kind)["kind"] for kind in ("Risk", "glossary")] == ["incident", "domain"]
    assert "- kind: incident\n" in project.read(FILE)


def test_nothing_is_written_by_a_dry_run_or_for_a_bad_trigger(project):
    assert project.run("lessons", "add", "--dry-run", "--when", WHEN, "--example", f"{PATH}:14").code == 0
    refused(project.run(*NEW, *EVIDENCE, "--when", "$X.save()"), "match")
    refused(project.run(*NEW, *EVIDENCE, "--example", f"{PATH}:14"), "needs --when")
    refused(project.run(*NEW, *EVIDENCE, "--dry-run"), "needs --when")
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    result = project.run(*NEW, "--scope", "*.py", "--when", f'login("{token}")')
    refused(result, "trigger holds a secret")
    assert (token in result.err, project.git("status", "--short")) == (False, "")


def test_confirm_gives_a_lesson_a_trigger_and_widens_it_only_when_asked(repo):
    teach(repo, scope=PATH)
    refused(repo.run("lessons", "confirm", "1", "--when", "$X.save()"), "match")
    assert repo.git("status", "--short") == ""
    assert "--scope '**/*.py'" in repo.run("lessons", "confirm", "1", "--when", WHEN).err
    repo.run("lessons", "confirm", "1", "--when", "sum($$$)", "--scope", "**/*.py")
    (each,) = check(repo, "--ref", "WORKTREE")["lessons"]
    assert (each["scope"], each["when"]) == (["**/*.py"], [{"pattern": "sum($$$)", "removes": False, "without": []}])


def test_a_wide_incident_is_offered_a_trigger_and_then_only_its_hits_count(project):
    for number in range(6):
        project.commit({f"ledger/part{number}.py": "a = 1\n"})
    wide = [*NEW, *EVIDENCE, "--kind", "incident", "--scope", "**/*.py"]
    assert "lessons confirm L-001 --when PATTERN" in project.run(*wide).err
    assert "wide" not in project.run(*wide, "--when", WHEN).err


def test_changed_shows_a_hit_and_a_walk_around_and_fails_on_neither(repo):
    teach(repo, scope="**/*.py", when=f"`{WHEN}`")
    early = edited(STATEMENT, "def total(amounts):\n", "def total(amounts):\n    return None\n")
    repo.write({PATH: early, "tax.py": "def tax(a):\n    return a.quantize(1)\n"})
    document = check(repo, "--changed")
    around, hit = (each["text"] for each in document["warnings"])
    assert document["passed"]
    assert around.endswith(f"at {PATH}:12 (it returns before its lines)")
    assert hit.endswith(f"at tax.py:2 (it adds `{WHEN}`)")


def test_an_overrides_trigger_must_match_the_overridden_code(work):
    submit(work, BOUNDARY)
    command = "findings", "override", "F-1", "--by", "@dana"
    refused(work.run(*command, "--why", WHY, "--when", "$X.clear()"), "does not match")
    refused(work.run(*command, "--when", "days > $N"), "--why")
    assert work.git("status", "--short") == ""
    made = override(work, "F-1", "--why", WHY, "--when", "days > $N")
    assert ("**/*.py" in made["lesson"]["scope"], made["trial"]["patterns"][0]["matches_example"]) == (True, True)
