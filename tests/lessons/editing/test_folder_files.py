"""Editing the lessons that folders keep in files of their own."""

import pytest

from lesson_files import FILE, PATH, STATEMENT, add, check, edited, lesson, refused
from loop import BOUNDARY, CODE, FEES, WHY, override, submit
from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns, pattern_in_folder
from review_loop.core.lessons.lesson import Pin
from review_loop.lessons.editing.folders import deepest_file, scope_in_file

LEDGER, EXPORTS = f"ledger/{FILE}", f"ledger/exports/{FILE}"
PATHS = [PATH, "ledger/a.py", "ledger/exports/a.py", "ledger/exports/csv.py", "ledgers/b.py", "web/a.ts", "a.py"]
NEW = ["lessons", "add", "--title", "T", "--kind", "domain", "--why", "w", "--taught-by", "@dana"]


@pytest.fixture
def project(repo):
    commit = repo.commit({PATH: STATEMENT, "web/a.ts": "let a = 1\n"})
    pinned = lesson(2, "Ours", scope="statement.py", evidence=f"statement.py:12-14 @ {commit[:10]}")
    repo.commit({FILE: lesson(1, "Top", scope="web/"), LEDGER: pinned})
    return repo


@pytest.mark.parametrize(
    ("scope", "file", "written"),
    [
        ([PATH], LEDGER, ["statement.py"]),
        (["ledger/a.py"], LEDGER, ["/a.py"]),
        (["ledger/"], LEDGER, ["**"]),
        (["/ledger/**", "!ledger/exports/", "!*.md"], LEDGER, ["**", "!/exports/", "!*.md"]),
        (["ledger/*.py"], LEDGER, ["/*.py"]),
        (["ledger/exports/{a,csv}.py"], EXPORTS, ["/{a,csv}.py"]),
        (["ledger/exports/**", PATH], LEDGER, ["exports/**", "statement.py"]),
        (["csv.py"], EXPORTS, ["csv.py"]),
        (["a.py"], FILE, ["a.py"]),
        (["**/*.py"], FILE, ["**/*.py"]),
        (["ledgers/b.py"], FILE, ["ledgers/b.py"]),
        ([PATH, "web/"], FILE, [PATH, "web/"]),
    ],
)
def test_the_deepest_file_that_holds_a_scope_gets_it_and_it_covers_the_same(scope, file, written):
    assert deepest_file([FILE, LEDGER, EXPORTS], scope, [], PATHS) == file
    assert scope_in_file(file, scope, PATHS) == written
    folder = file.removesuffix(FILE)
    read = Patterns("!" * each.startswith("!") + pattern_in_folder(each.lstrip("!"), folder) for each in written)
    assert list(filter(read.matches, PATHS)) == list(filter(Patterns(scope).matches, PATHS))


def test_evidence_counts_too_and_nothing_outside_is_written():
    assert deepest_file([FILE, LEDGER], [PATH], [Pin("web/a.ts")], PATHS) == FILE
    with pytest.raises(Failure, match="outside ledger/"):
        scope_in_file(LEDGER, ["web/a.ts"], PATHS)


def test_add_writes_paths_relative_to_the_folders_file(project):
    new = add(project, f"{PATH}:18-21")
    assert (new["id"], new["file"], new["scope"], new["state"]) == (
        "L-003",
        LEDGER,
        ["ledger/**/statement.py"],
        "active",
    )
    assert "- scope: statement.py\n" in project.read(LEDGER).split("## L-003")[1]
    assert "- evidence: statement.py:18-21 @ " in project.read(LEDGER)
    assert project.git("status", "--short") == f"M {LEDGER}"
    assert add(project, f"{PATH}:18-21")["id"] == "L-003"


def test_a_folders_file_is_started_or_chosen_by_name(project):
    assert add(project, "web/a.ts:1", "--folder", "web")["file"] == f"web/{FILE}"
    assert add(project, f"{PATH}:3", "--folder", "/")["file"] == FILE
    assert check(project, "--ref", "WORKTREE")["passed"]
    project.commit({"vendor/lib/a.py": "a = 1\n"})
    refused(project.run(*NEW, "--evidence", f"{PATH}:3", "--folder", "web"), "outside web/")
    refused(project.run(*NEW, "--scope", "web/", "--folder", "wbe"), "not a folder")
    refused(project.run(*NEW, "--scope", "*.py", "--folder", "vendor/lib"), "would not be read")
    assert project.git("status", "--short") == ""


def test_each_edit_goes_to_the_file_that_holds_the_lesson(project):
    project.git("mv", PATH, "ledger/report.py")
    assert check(project, "--write")["written"] == ["re-pinned L-002"]
    assert "- scope: report.py\n" in project.read(LEDGER)
    project.commit()
    project.commit({"ledger/report.py": edited(STATEMENT, "HALF_EVEN)", "HALF_UP)")})
    assert f"commit {LEDGER} " in project.run("lessons", "confirm", "2").out
    assert "- evidence: report.py:12-14 @ " in project.read(LEDGER)
    assert check(project, "--ref", "WORKTREE")["passed"]
    refused(project.run("lessons", "confirm", "2", "--evidence", "web/a.ts:1"), "outside ledger/")
    assert "takes over 2 lessons" in project.run("lessons", "reassign", "@dana", "@kim").out
    project.run("lessons", "retire", "2")
    found = [(each["owners"], each["state"]) for each in check(project, "--ref", "WORKTREE")["lessons"]]
    assert found == [(["@kim"], "active"), (["@kim"], "retired")]


def test_changed_warns_and_fails_in_a_folders_file(project):
    project.write({PATH: edited(STATEMENT, "HALF_EVEN)", "HALF_UP)")})
    assert [each["path"] for each in check(project, "--changed")["warnings"]] == [LEDGER]
    project.write({LEDGER: project.read(LEDGER) + lesson(3, why=None, scope="**")})
    assert [each["path"] for each in check(project, "--changed")["problems"]] == [LEDGER]


def test_repair_renumbers_the_newer_of_two_files_that_share_an_id(project):
    project.commit({FILE: project.read(FILE) + lesson(2, "Newer", scope="web/")})
    refused(project.run("lessons", "retire", "2"), "lessons repair")
    assert f"git add {FILE}" in project.run("lessons", "repair").out
    titles = {each["id"]: each["title"] for each in check(project, "--ref", "WORKTREE")["lessons"]}
    assert titles == {"L-001": "Top", "L-002": "Ours", "L-003": "Newer"}


def test_a_conflict_in_one_file_is_repaired_and_stops_no_edit_of_another(project):
    sides = (lesson(3, title, scope="**", why=title) for title in ("Mine", "Theirs"))
    project.write({LEDGER: project.read(LEDGER) + "<<<<<<< HEAD\n{}=======\n{}>>>>>>> other\n".format(*sides)})
    assert project.run("lessons", "retire", "1").code == 0
    refused(project.run("lessons", "retire", "2"), f"{LEDGER} has merge conflict")
    project.run("lessons", "repair")
    document = check(project, "--ref", "WORKTREE")
    assert (document["passed"], len(document["lessons"])) == (True, 4)


def test_an_override_commits_to_a_folders_file_and_retires_in_another(project):
    project.branch()
    project.commit({FEES: CODE})
    submit(project, BOUNDARY)
    made = override(project, "F-1", "--why", WHY, "--commit", "--replaces", "1")
    assert project.git("diff", "--name-only", "HEAD", made["branch"]).split() == [FILE, LEDGER]
    found = [(each["file"], each["state"]) for each in check(project, "--ref", made["branch"])["lessons"]]
    assert found == [(FILE, "retired"), (LEDGER, "active"), (LEDGER, "active")]
    assert override(project, "F-1", "--why", WHY, "--commit", "--replaces", "1")["branch"] == made["branch"]


def test_a_file_that_cannot_be_read_stops_no_repair_of_another(project):
    project.write({f"web/{FILE}": b"\xff"})
    refused(project.run("lessons", "repair"), f"web/{FILE} is not UTF-8")
    project.write({FILE: project.read(FILE) + lesson(2, "Same id")})
    assert "renumbered L-002" in project.run("lessons", "repair").out


def test_confirm_does_not_drop_a_pin_that_is_outside_the_folder(project):
    project.commit({LEDGER: (text := lesson(2, scope="**", evidence="../web/a.ts:1, statement.py:3"))})
    refused(project.run("lessons", "confirm", "2"), "outside ledger/")
    assert project.read(LEDGER) == text


def test_write_marks_a_lesson_stale_when_its_lines_leave_the_folder(project):
    project.git("mv", PATH, "web/statement.py")
    assert check(project, "--write")["written"] == ["marked L-002 stale"]
