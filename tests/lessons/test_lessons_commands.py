import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from lesson_files import CONFIG, FILE, PATH, STATEMENT, add, check, edited, lesson, refused, teach
from repos import PROJECT, Repo

HALF_UP = {PATH: edited(STATEMENT, "HALF_EVEN)", "HALF_UP)")}
WHOLE = ["--title", "T", "--kind", "decision", "--why", "w", "--taught-by", "@dana", "--evidence", f"{PATH}:12-14"]


@pytest.fixture
def project(repo):
    repo.commit({PATH: STATEMENT})
    return repo


def ids(repo, *arguments, folder="."):
    result = repo.run("lessons", *arguments, "--format", "json", folder=folder)
    return [each["id"] for each in result.json("lessons")["lessons"]]


def changed_lines(before, after):
    return [line for line in after.splitlines() if line not in before.splitlines()]


def test_list_show_and_for_read_the_protected_branch(project):
    project.commit({FILE: lesson() + lesson(2, scope="web/**") + lesson(3, status="retired"), "web/a/b.ts": ""})
    project.write({FILE: lesson(9)})
    assert ids(project, "list") == ["L-001", "L-002", "L-003"]
    assert ids(project, "list", "--ref", "WORKTREE") == ["L-009"]
    assert ids(project, "show", "l-2") == ["L-002"]
    refused(project.run("lessons", "show", "L-009"), "no lesson L-009 on main", "WORKTREE")
    for typed in (PATH, "ledger", "./ledger/", "ledger\\statement.py", "ledger/not_yet.py", project.path / PATH):
        assert ids(project, "for", typed) == ["L-001"]
    assert ids(project, "for", "statement.py", "../web/a", folder="ledger") == ["L-001", "L-002"]
    assert ids(project, "for", ".") == ["L-001", "L-002"]
    assert ids(project, "for", "README.md") == []


def test_add_writes_the_documented_form_and_this_fingerprint_for_ever(project):
    add(project)
    commit = project.git("rev-parse", "HEAD")[:10]
    assert project.read(FILE).split("\n\n")[-1] == (
        "## L-001 Totals round half to even\n"
        f"- scope: {PATH}\n"
        "- kind: decision\n"
        "- why: the bank does.\n"
        f"- evidence: {PATH}:12-14 @ {commit} fp1:AFtleGe0s3zZ44dO0bcHZu8F\n"
        f"- taught by: @dana, {date.today()}\n"
        "- status: active\n"
    )


def test_add_keeps_every_byte_that_was_there_and_the_files_line_ends(project):
    before = "\ufeff# Ours\r\n\r\nProse.\r\n\r\n" + lesson(7, ticket="X-1").rstrip().replace("\n", "\r\n")
    project.write({FILE: before})
    assert add(project)["id"] == "L-008"
    after = project.read(FILE)
    assert after.startswith(before + "\r\n\r\n## L-008")
    assert after.count("\n") == after.count("\r\n")


def test_add_picks_an_id_that_is_free_on_every_branch_and_worktree(project, tmp_path):
    project.branch("theirs")
    project.commit({FILE: lesson(4) + "```\n## L-900 An example\n```\n"})
    project.git("switch", "-q", "main")
    clone = project.clone(tmp_path / "clone")
    first = add(clone)["id"]
    assert first not in ("L-001", "L-004", "L-005")
    clone.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    assert add(Repo(tmp_path / "linked"))["id"] not in ("L-001", "L-004", "L-005", first)


def test_add_keeps_a_why_as_typed(project):
    why = 'it\'s "odd", $HOME `x`\n## L-999 no\n\n- status: retired\n  C:\\'
    result = project.run("lessons", "add", *WHOLE[:4], *WHOLE[6:], "--why-file", "-", stdin=why)
    assert result.code == 0
    (each,) = check(project, "--ref", "WORKTREE")["lessons"]
    assert (each["why"], each["state"]) == (why.replace("  C:", "C:"), "active")


@pytest.mark.parametrize("name", ["app/[id]/page.tsx", "a b, c.py", "請求/é.py", "-x.py", "shop/__init__.py", "a@b.py"])
def test_add_pins_any_file_name_and_the_lesson_then_applies(project, name):
    project.commit({name: "first = 1\nsecond = 2\n"})
    add(project, f"{name}:2")
    project.commit()
    project.write({name: "first = 1\nsecond = 3\n"})
    assert project.route()["level"] == "high"
    assert check(project)["warnings"] == []


def test_add_from_a_subfolder_and_a_default_scope_that_is_only_its_file(project):
    project.commit({"statement.py": "top = 1\n", "ledger/sub/a.py": "a = 1\n"})
    project.run("lessons", "add", *WHOLE[:-1], "statement.py:12", "--scope", "sub/*.py", folder="ledger")
    add(project, "statement.py:1")
    found = [(each["scope"], each["evidence"][0]["path"]) for each in check(project, "--ref", "WORKTREE")["lessons"]]
    assert found == [(["ledger/sub/*.py"], PATH), (["/statement.py"], "statement.py")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (WHOLE[:4] + WHOLE[6:], "own words"),
        ([*WHOLE, "--why", "  "], "own words"),
        (WHOLE[:-2], "--evidence or --scope"),
        ([*WHOLE, "--taught-by", "2026-01-01"], "person"),
        ([*WHOLE, "--kind", "exception"], "expiry"),
        ([*WHOLE, "--expires", "2001-01-01"], "passed"),
        ([*WHOLE, "--expires", "03/04/2999"], "ambiguous"),
        ([*WHOLE, "--evidence", f"{PATH}:12-99"], "past the end"),
        ([*WHOLE, "--evidence", f"{PATH}:14-12"], "not a place"),
        ([*WHOLE, "--evidence", f"{PATH}:4-5"], "blanks"),
        ([*WHOLE, "--evidence", "ledger/statment.py:1"], f"did you mean {PATH}?"),
        ([*WHOLE, "--evidence", "../outside.py:1"], "not a file"),
        ([*WHOLE, "--why", "x" * 10_001], "10,000"),
    ],
)
def test_add_refuses_bad_input_and_writes_nothing(project, arguments, words):
    (project.path.parent / "outside.py").write_text("secret = 1\n")
    refused(project.run("lessons", "add", *arguments), words)
    assert project.git("status", "--short") == ""


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_no_edit_goes_through_a_symbolic_link(project, tmp_path):
    (tmp_path / "target").write_text("mine\n")
    (project.path / FILE).symlink_to(tmp_path / "target")
    refused(project.run("lessons", "add", *WHOLE), "symbolic link")
    assert (tmp_path / "target").read_text() == "mine\n"


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_add_asks_at_a_terminal_for_what_is_missing_and_again_after_a_slip(project):
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"exception\n{PATH}:99\n{PATH}:12\nwe chose it\n@dana\n1 March 2999\n".encode())
    command = [sys.executable, "-m", "review_loop", "lessons", "add", "--title", "Quiet"]
    environment = {**os.environ, "PYTHONPATH": str(PROJECT / "scripts")}
    done = subprocess.run(command, cwd=project.path, env=environment, stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard), os.close(terminal)
    assert b"past the end" in done.stderr
    (each,) = check(project, "--ref", "WORKTREE")["lessons"]
    assert (each["title"], each["kind"], each["why"], each["expires"]) == (
        "Quiet",
        "exception",
        "we chose it",
        "2999-03-01",
    )


def test_additions_at_the_same_moment_all_land(project):
    with ThreadPoolExecutor(4) as pool:
        results = list(
            pool.map(lambda number: project.spawn("lessons", "add", *WHOLE, "--title", f"T{number}"), range(4))
        )
    assert [result.code for result in results] == [0] * 4
    assert ids(project, "list", "--ref", "WORKTREE") == ["L-001", "L-002", "L-003", "L-004"]


def test_add_warns_of_a_scope_that_would_have_made_many_commits_high(project):
    for number in range(6):
        project.commit({f"ledger/part{number}.py": "a = 1\n"})
    wide = project.run("lessons", "add", *WHOLE, "--kind", "incident", "--scope", "ledger/**")
    assert "7 of the last 7 commits high" in wide.err
    assert project.run("lessons", "add", *WHOLE, "--kind", "incident").err == ""
    assert project.run("lessons", "add", *WHOLE, "--scope", "ledger/**").err == ""
    assert "matches no file" in project.run("lessons", "add", *WHOLE, "--scope", "ledgers/").err


def test_confirm_re_pins_a_stale_lesson_and_is_a_cheap_change(repo):
    teach(repo, status="stale", ticket="X-1")
    repo.commit(HALF_UP)
    before = repo.read(FILE)
    result = repo.run("lessons", "confirm", "1", "--by", "@dana")
    assert "ROUND_HALF_UP" in result.out
    assert [line.split(":")[0] for line in changed_lines(before, repo.read(FILE))] == [
        "- evidence",
        "- status",
        "- confirmed",
    ]
    assert check(repo, "--ref", "WORKTREE")["passed"]
    assert repo.route()["level"] == "medium"


def test_confirm_needs_a_place_for_deleted_lines_and_a_date_for_an_expired_lesson(repo):
    teach(repo, kind="exception", expires="2020-01-01")
    repo.commit({PATH: None, "money/round.py": "MODE = 'even'\n"})
    assert check(repo)["lessons"][0]["state"] == "expired"
    refused(repo.run("lessons", "confirm", "L-001"), "--expires")
    refused(repo.run("lessons", "confirm", "L-001", "--expires", "2999-01-01"), "--evidence")
    assert repo.git("status", "--short") == ""
    repo.run("lessons", "confirm", "L-001", "--expires", "2999-01-01", "--evidence", "money/round.py:1")
    (each,) = check(repo, "--ref", "WORKTREE")["lessons"]
    assert (each["state"], each["scope"]) == ("active", ["money/round.py"])


def test_retire_keeps_the_lesson_and_ends_its_effect(repo):
    teach(repo, kind="incident")
    result = repo.run("lessons", "retire", "L-001", "--because", "fixed\n- status: active", "--format", "json")
    assert result.json("lessons-edit")["lessons"][0]["state"] == "retired"
    repo.commit(HALF_UP)
    assert check(repo)["passed"]
    repo.write({PATH: STATEMENT})
    assert repo.route()["lessons"] == []


def test_reassign_changes_owners_and_never_teachers(project):
    text = lesson(taught_by="the ledger lead") + lesson(2, owner="@Dana, @kim") + lesson(3, owner="@kim")
    project.commit({FILE: text, CONFIG: 'people: {ledger lead: "@dana"}\n'})
    assert project.run("lessons", "reassign", "@dana", "@lee").code == 0
    assert changed_lines(text, project.read(FILE)) == ["- owner: @lee", "- owner: @lee, @kim"]
    refused(project.run("lessons", "reassign", "@nobody", "@lee"), "owns no lesson", "@kim")


def test_write_marks_stale_lessons_and_re_pins_moved_ones(repo):
    commit = repo.commit({PATH: STATEMENT})
    pins = [f"{PATH}:12-14 @ {commit}", f"{PATH}:18-21 @ {commit}", f"{PATH}:3 @ 0123abc fp9:AAAA"]
    repo.commit({FILE: "".join(lesson(number, evidence=pin, scope=PATH) for number, pin in enumerate(pins, 1))})
    repo.commit({PATH: None, "books/statement.py": "import os\n" + HALF_UP[PATH]})
    before = repo.read(FILE)
    assert check(repo, "--write")["written"] == ["marked L-001 stale", "re-pinned L-002"]
    status, scope, evidence = changed_lines(before, repo.read(FILE))
    assert (status, scope) == ("- status: stale", "- scope: books/statement.py")
    assert evidence.startswith("- evidence: books/statement.py:19-22 @ ")
    assert check(repo, "--write")["written"] == []


def test_changed_fails_only_on_what_the_change_brings(repo):
    commit = teach(repo)
    theirs = lesson(2, why=None) + lesson(3, evidence=f"{PATH}:3 @ {commit}") + lesson(4, expires="2020-01-01")
    repo.commit({FILE: repo.read(FILE) + theirs, PATH: edited(STATEMENT, "0.01", "0.05")})
    repo.branch()
    assert not check(repo)["passed"]
    repo.write({FILE: "# A title\n\n" + repo.read(FILE), PATH: edited(repo.read(PATH), "HALF_EVEN)", "HALF_UP)")})
    document = check(repo, "--changed")
    assert document["passed"]
    assert ["edits the evidence of L-001" in each["text"] for each in document["warnings"]] == [True]
    sound = repo.read(FILE)
    for mine in (lesson(5, why=None), lesson(5, "Born stale", evidence=f"{PATH}:14 @ {commit}"), lesson(1, "Twin")):
        repo.write({FILE: sound + mine})
        assert not check(repo, "--changed")["passed"]


def test_changed_works_as_a_git_hook_from_the_first_commit(repo):
    launch = f"PYTHONPATH='{PROJECT / 'scripts'}' '{sys.executable}' -m review_loop lessons check --changed"
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\n{launch}\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    first = repo.commit({PATH: STATEMENT, FILE: lesson(evidence=f"{PATH}:12-14")})
    repo.write({FILE: repo.read(FILE) + lesson(2, why=None)})
    repo.git("commit", "-am", "Broken", check=False)
    assert repo.git("rev-parse", "HEAD") == first
