import pytest

from lesson_files import FILE, PATH, STATEMENT, add, check, edited, lesson, refused


def titles(repo):
    document = check(repo, "--ref", "WORKTREE")
    assert document["problems"] == []
    return {each["id"]: (each["title"], each["why"], each["state"]) for each in document["lessons"]}


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize("join", ["merge", "rebase"])
@pytest.mark.parametrize("start", ["", lesson(7, "Old")])
def test_parallel_additions_both_survive_and_the_published_one_keeps_its_id(repo, tmp_path, style, join, start):
    repo.commit({PATH: STATEMENT, **({FILE: start} if start else {})})
    clone = repo.clone(tmp_path / "clone")
    first = add(repo, title="Theirs", why="one")["id"]
    clone.write({FILE: edited(edited(repo.read(FILE), "Theirs", "Mine"), "why: one", "why: two")})
    repo.commit(), clone.commit(), clone.git("fetch", "-q")
    clone.git("-c", f"merge.conflictStyle={style}", join, "origin/main", check=False)
    assert "conflict" in check(clone, "--ref", "WORKTREE")["problems"][0]["text"]
    refused(clone.run("lessons", "retire", first), "lessons repair")
    assert clone.run("lessons", "repair", "--format", "json").json("lessons-edit")["written"]
    found = titles(clone)
    assert found.pop(first) == ("Theirs", "one", "active")
    assert found.pop("L-009" if start else "L-002") == ("Mine", "two", "active")
    assert list(found) == ["L-007"] * bool(start)
    assert clone.read(FILE).count("# Review lessons") == (not start)


def test_of_two_committed_lessons_with_one_id_the_later_taught_is_renumbered(repo):
    text = lesson(1, "Newer", taught_by="@kim, 2026-05-01") + "Prose.\n\n" + lesson(1, "Older")
    repo.commit({PATH: STATEMENT, FILE: text})
    repo.run("lessons", "repair")
    assert repo.read(FILE) == edited(text, "L-001", "L-002")
    assert repo.run("lessons", "repair").out.startswith("Nothing to repair")


def conflict(repo, start, ours, theirs):
    repo.commit({PATH: STATEMENT, FILE: start})
    repo.branch()
    repo.commit({FILE: theirs})
    repo.git("switch", "-q", "main")
    repo.commit({FILE: ours})
    repo.git("merge", "feature", check=False)
    assert "<<<<<<<" in repo.read(FILE)


def test_an_edit_beside_an_addition_keeps_both(repo):
    start = lesson(status="active").rstrip() + "\n"
    conflict(repo, start, f"{start}\n{lesson(2, 'New')}Closing words.\n", edited(start, "active", "retired"))
    repo.run("lessons", "repair")
    assert [state for *_, state in titles(repo).values()] == ["retired", "active"]
    assert repo.read(FILE).endswith("Closing words.\n")


def test_two_edits_of_one_lesson_are_left_to_a_person(repo):
    conflict(repo, lesson(), lesson(why="mine"), lesson(why="theirs"))
    before = repo.read(FILE)
    refused(repo.run("lessons", "repair"), "both sides edit L-001")
    assert repo.read(FILE) == before


@pytest.mark.parametrize("form", ["{}{}", "<<<<<<< HEAD\n{}=======\n{}>>>>>>> other\n"])
def test_before_a_repair_both_tighten_and_neither_loosens(repo, form):
    quiet = lesson(2, kind="exception", expires="2999-01-01")
    text = form.format(
        lesson(kind="incident") + quiet, lesson(kind="owner", taught_by="@kim") + lesson(2, "Other", kind="domain")
    )
    repo.commit({PATH: STATEMENT, FILE: text})
    repo.write({"ledger/notes.txt": "a\n"})
    route = repo.route()
    assert (route["level"], route["approvals"]["required_from"]) == ("high", ["@dana", "@kim"])
    assert [each["state"] for each in route["lessons"] if each["kind"] == "exception"] == ["stale"]
    assert "lessons check" in route["warnings"][-1]["text"]


def test_a_closing_section_stays_once_and_last(repo):
    start, closing = lesson(), "## How to add one\n\nAsk Dana.\n"
    conflict(
        repo, start + closing, start + lesson(2, "A", why="a") + closing, start + lesson(2, "B", why="b") + closing
    )
    assert repo.run("lessons", "repair").code == 0
    assert (len(titles(repo)), repo.read(FILE).count("Ask Dana")) == (3, 1)
    assert repo.read(FILE).endswith(f"2026-03-02\n\n{closing}")
