"""Where a new lesson goes and which id it gets, so that parallel additions merge with plain git."""

import random
import re
import subprocess
from types import SimpleNamespace

import pytest

from lesson_files import FILE, PATH, STATEMENT, add, check, edited, lesson
from review_loop.core.lessons.parse import parse_lessons
from review_loop.lessons.editing.file import LessonsEditor
from review_loop.lessons.editing.file_set import LessonFileSet
from review_loop.lessons.editing.placement import choose_id_and_place

TWENTY = "# Lessons\n\n" + "".join(lesson(number, f"Old {number}", status="active") for number in range(1, 21))


def added(text, title, scope="ledger/", kind="decision"):
    """The text with a lesson added in a clone that knows no branch but the protected one."""
    files = LessonFileSet([], lambda _: text)
    lines = lesson(0, title, scope=scope, kind=kind, status="active").strip().split("\n")
    ids = {each.id for each in files.lessons()}
    branches = SimpleNamespace(versions=(), our_ids=ids, their_ids=ids, may_be_more=True)
    identifier, place = choose_id_and_place(parse_lessons("\n".join(lines)).lessons[0], files, branches)
    with files.editing(FILE) as editor:
        editor.insert(place.line, place.around([f"{'#' * place.level} {identifier} {title}", *lines[1:]]))
    return files.text(FILE)


def outlines(text, **new):
    """Each way in which 40 different lessons are added to the text, with fields left out and the new one as NEW."""
    results = (added(text, f"New {number}", **new) for number in range(40))
    return {re.sub(r"L-\d+ New \d+", "NEW", re.sub(r"(?m)^- .*\n", "", each)).strip() for each in results}


def words(text):
    return {each.id: each.words for each in parse_lessons(text).lessons}


def merge(folder, ours, base, theirs):
    """None if the two conflict."""
    for name, text in {"ours": ours, "base": base, "theirs": theirs}.items():
        (folder / name).write_text(text)
    done = subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=folder, capture_output=True)
    return None if done.returncode else done.stdout.decode()


def test_two_branches_that_each_add_a_lesson_merge_in_clones_that_never_met(repo, tmp_path):
    repo.commit({PATH: STATEMENT, FILE: TWENTY})
    clones = [repo.clone(tmp_path / name) for name in ("one", "two")]
    ids = [add(clone, title=f"Rule of clone {number}")["id"] for number, clone in enumerate(clones)]
    for clone in clones:
        clone.commit()
        repo.git("pull", "-q", "--no-rebase", "--no-edit", str(clone.path), "main")
    document = check(repo)
    assert document["passed"]
    assert {each["id"] for each in document["lessons"]} == {*ids, *words(TWENTY)}
    assert len(document["lessons"]) == 22


def test_nine_in_ten_merge_and_a_clean_merge_is_the_right_one(tmp_path):
    """One side also retires a lesson, whose last line git could take for the same line of a new one."""
    generator, clean = random.Random(1), 0
    for number in range(100):
        ours, theirs = added(TWENTY, f"Ours {number}"), added(TWENTY, f"Theirs {number}")
        retired = generator.randrange(1, 21)
        theirs = edited(theirs, *(lesson(retired, f"Old {retired}", status=each) for each in ("active", "retired")))
        if (merged := merge(tmp_path, ours, TWENTY, theirs)) and len(words(ours) | words(theirs)) == 22:
            assert words(merged) == words(ours) | words(theirs)
            clean += 1
    assert clean >= 90


def test_a_field_that_one_side_adds_never_lands_in_the_other_sides_new_lesson(tmp_path):
    """Git reads "retire this, and add one below" as an insertion above the old lesson's last line."""
    base = lesson(1, "Old", status="active")
    editor = LessonsEditor(base)
    editor.set_field(parse_lessons(base).lessons[0], "owner", "@kim")
    ours = lesson(1, "Old", status="retired") + lesson(2, "New", status="active")
    merged = merge(tmp_path, ours, base, str(editor))
    assert merged is None or "owner" not in words(merged)["L-002"]


def test_known_branches_never_conflict_while_a_place_is_free(repo):
    repo.commit({PATH: STATEMENT, FILE: lesson(1, "Old") + lesson(2, "Older")})
    for name in "abc":
        repo.git("switch", "-q", "-c", name, "main")
        for number in range(2):  # A branch's second lesson takes no second place.
            add(repo, title=f"Rule {number} of {name}")
        repo.commit()
    repo.git("switch", "-q", "main")
    for name in "abc":
        repo.git("merge", "-q", "--no-edit", name)
    document = check(repo)
    assert (document["passed"], len({each["id"] for each in document["lessons"]})) == (True, 8)


def test_the_same_lesson_on_two_branches_is_written_the_same():
    assert added(TWENTY, "Twice") == added(TWENTY, "Twice") != added(TWENTY, "Once")


def test_an_id_that_a_known_branch_has_in_any_file_is_not_drawn(repo, tmp_path):
    repo.commit({PATH: STATEMENT, FILE: lesson(1, "Old")})
    drawn = add(repo.clone(tmp_path / "first"))["id"]
    repo.branch("theirs")
    repo.commit({f"web/app/{FILE}": lesson(int(drawn[2:]), scope="**")})
    repo.git("switch", "-q", "main")
    assert add(repo.clone(tmp_path / "second"))["id"] not in (drawn, "L-001")


def test_ids_count_up_in_a_new_file_and_for_someone_who_works_alone(repo):
    repo.commit({PATH: STATEMENT})
    repo.branch()
    assert [add(repo, title=title)["id"] for title in "AB"] == ["L-001", "L-002"]
    repo.git("switch", "-q", "main")
    repo.commit()
    assert add(repo, title="C")["id"] == "L-003"
    assert list(words(repo.read(FILE))) == ["L-001", "L-002", "L-003"]


A, B = lesson(1, "A"), lesson(2, "B")
WEB, INCIDENT = lesson(4, "D", scope="web/"), lesson(4, "D", kind="incident")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (A, ["NEW|A", "A|NEW"]),
        (
            f"Intro.\n\n{A}A remark.\n\n{B}Closing.\n",
            ["Intro.|NEW|A|A remark.|B|Closing.", "Intro.|A|A remark.|NEW|B|Closing."],
        ),
        (f"{A}## How to add one\n\nAsk.\n", ["NEW|A|## How to add one|Ask.", "A|NEW|## How to add one|Ask."]),
        (f"{A}---\n\nAsk.\n", ["NEW|A|---|Ask.", "A|NEW|---|Ask."]),
        (
            f"{A}### Background\n\nLong.\n\n{B}",
            ["NEW|A|### Background|Long.|B", "A|### Background|Long.|NEW|B", "A|### Background|Long.|B|NEW"],
        ),
        (f"{A}---\n\n{B}", ["NEW|---|A|---|B", "A|---|NEW|---|B", "A|---|B|---|NEW"]),
        (f'<a id="a"></a>\n\n{A}', ['NEW|<a id="a"></a>|A', '<a id="a"></a>|A|NEW']),
        (f"## Ledger\n\n#{A}## Web\n\n#{WEB}", ["## Ledger|#NEW|#A|## Web|#D", "## Ledger|#A|#NEW|## Web|#D"]),
        (f"# Odd\n\n{A}# Incidents\n\n{INCIDENT}", ["# Odd|NEW|A|# Incidents|D", "# Odd|A|NEW|# Incidents|D"]),
        (f"{WEB}# Archive\n\n{lesson(2, 'B', status='retired')}", ["NEW|D|# Archive|B", "D|NEW|# Archive|B"]),
    ],
)
def test_a_teams_own_headings_and_prose_stay_with_their_lessons(text, expected):
    found = {re.sub(r"## (?:L-\d+ |(?=NEW))", "", each).replace("\n\n", "|") for each in outlines(text)}
    assert found == set(expected)


def test_an_addition_only_inserts_whatever_the_line_ends():
    for text in (TWENTY.replace("\n", "\r\n"), TWENTY.replace("\n\n", "\n"), A.rstrip()):
        for number in range(10):
            after = added(text, f"New {number}")
            assert words(text).items() <= words(after).items()
            assert (len(words(after)), parse_lessons(after).problems) == (len(words(text)) + 1, ())
            assert after.count("\r\n") in (0, after.count("\n"))


def test_repair_renumbers_the_one_that_reached_the_protected_branch_last(repo):
    first = lesson(500, "First to merge", taught_by="@kim, 2026-05-01")
    repo.commit({PATH: STATEMENT, FILE: A + first})
    repo.commit({FILE: lesson(500, "Taught earlier") + A + first})
    repo.run("lessons", "repair")
    assert repo.read(FILE) == lesson(501, "Taught earlier") + A + first
