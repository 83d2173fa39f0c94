"""Every evidence state, for a typed pin and for a fingerprint that has lost its commit."""

import pytest

from lesson_files import FILE, PATH, STATEMENT, add, check, edited, lesson, teach

TOTAL = STATEMENT[STATEMENT.index("def total") : STATEMENT.index("def overdue")]
WITHOUT = STATEMENT.replace(TOTAL, "")
TWIN = "\n\ndef reopen(statement, today):\n    statement.open()\n    statement.touch(today)\n    return statement\n"
WRAPPED = """return (
        label,
        exact.quantize(
            CENT,
            rounding=ROUND_HALF_EVEN,
        ),
    )"""
OTHER = "ledger/other.py"


def edit(old, new, text=STATEMENT):
    return {PATH: edited(text, old, new)}


# Each case: the lines pinned, files that are there from the start, the edit, and what must come of it.
CASES = {
    "edit elsewhere": ("12-14", {}, edit("statement.paid", "statement.settled"), ("unchanged", PATH, 12, 14)),
    "lines above": ("12-14", {}, edit("CENT =", "import os\n\nCENT ="), ("moved", PATH, 14, 16)),
    "both neighbours edited": (
        "13", {}, {PATH: STATEMENT.replace("exact", "precise_amount")}, ("unchanged", PATH, 13, 13)
    ),
    "file renamed": ("12-14", {}, {PATH: None, OTHER: STATEMENT}, ("moved", OTHER, 12, 14)),
    "moved down": ("12-14", {}, {PATH: f"{WITHOUT}\n\n{TOTAL}"}, ("moved", PATH, 19, 21)),
    "moved to another file": ("12-14", {}, {PATH: WITHOUT, OTHER: TOTAL}, ("moved", OTHER, 2, 4)),
    "moved, leaving an import": (
        "11-14", {}, {**edit(TOTAL, "from .other import total\n\n\n"), OTHER: TOTAL}, ("moved", OTHER, 1, 4)
    ),
    "moved to another language": ("12-14", {}, {PATH: WITHOUT, "notes.md": TOTAL}, ("deleted",)),
    "wrapped": (
        "12-14", {}, edit("return label, exact.quantize(CENT, rounding=ROUND_HALF_EVEN)", WRAPPED),
        ("reformatted", PATH, 12, 19)
    ),
    "quotes and spacing": (
        "12-14", {}, edit('label = "total due"', "label='total due'"), ("reformatted", PATH, 12, 14)
    ),
    "tabs": ("12-14", {}, {PATH: STATEMENT.replace("    ", "\t")}, ("reformatted", PATH, 12, 14)),
    "one character": ("12-14", {}, edit("Decimal(0)", "Decimal(1)"), ("changed", PATH, 12, 14)),
    "letter case": ("12-14", {}, edit("total due", "Total due"), ("changed", PATH, 12, 14)),
    "line inserted": ("12-14", {}, edit("    label =", "    exact += 1\n    label ="), ("changed", PATH, 12, 15)),
    "appended to": ("12-14", {}, edit("ROUND_HALF_EVEN)", "ROUND_HALF_EVEN) + 1"), ("changed", PATH, 12, 14)),
    "called": ("21", {}, edit("< today", "< today()"), ("changed", PATH, 21, 21)),
    "made a tuple": ("13", {}, edit('"total due"', '"total due",'), ("changed", PATH, 13, 13)),
    "commented out": ("13", {}, edit("label =", "# label ="), ("changed", PATH, 13, 13)),
    "indented": ("20", {}, edit("    statement.touch", "        statement.touch"), ("changed", PATH, 20, 20)),
    "space in a string": ("12-14", {}, edit("total due", "total  due"), ("changed", PATH, 12, 14)),
    "twin below": (
        "20", {PATH: STATEMENT + TWIN}, edit("touch(today)", "touch(None)", STATEMENT + TWIN), ("changed", PATH, 20, 20)
    ),
    "twin edited": (
        "20", {PATH: STATEMENT + TWIN}, {PATH: STATEMENT + TWIN.replace("touch", "poke")}, ("unchanged", PATH, 20, 20)
    ),
    "twin in another file": ("11-14", {OTHER: TOTAL}, {PATH: WITHOUT}, ("deleted",)),
    "twin renamed": ("11-14", {OTHER: TOTAL}, {PATH: WITHOUT, OTHER: None, "ledger/third.py": TOTAL}, ("deleted",)),
    "edited, and a copy kept": (
        "12-14", {}, {PATH: edited(STATEMENT, "Decimal(0)", "Decimal(1)") + "\n\n" + TOTAL}, ("changed", PATH, 12, 14)
    ),
    "edited, and a copy put elsewhere": (
        "12-14", {}, {**edit("Decimal(0)", "Decimal(1)"), OTHER: TOTAL}, ("changed", PATH, 12, 14)
    ),
    "function deleted": ("11-14", {}, {PATH: WITHOUT}, ("deleted",)),
    "file deleted": ("12-14", {}, {PATH: None}, ("deleted",)),
}  # fmt: skip


def found(repo, *arguments):
    (each,) = check(repo, *arguments)["lessons"]
    (evidence,) = each["evidence"]
    assert each["state"] == ("active" if evidence["state"] in ("unchanged", "moved", "reformatted") else "stale")
    return evidence["state"], evidence["path"], evidence["start"], evidence["end"]


@pytest.mark.parametrize("name", CASES)
def test_a_typed_pin(repo, name):
    lines, files, change, expected = CASES[name]
    teach(repo, lines, files)
    repo.write(change)
    assert found(repo, "--ref", "WORKTREE")[: len(expected)] == expected
    assert found(repo)[0] == "unchanged"
    repo.commit()
    assert found(repo)[: len(expected)] == expected


@pytest.mark.parametrize("name", CASES)
def test_a_fingerprint_in_a_shallow_clone(repo, tmp_path, name):
    lines, files, change, expected = CASES[name]
    repo.commit({PATH: STATEMENT, **files})
    add(repo, f"{PATH}:{lines}")
    repo.commit()
    repo.commit(change)
    result = found(repo.clone(tmp_path / "shallow", "--depth=1"))
    if expected == ("deleted",):  # Without the old lines, an edit that took their neighbours too looks the same.
        assert result[0] in ("deleted", "changed")
    else:
        assert result == expected


@pytest.mark.parametrize("name", [OTHER, "src/ledger/statement.py"])
def test_an_edit_in_a_renamed_file_is_shown_there(repo, name):
    teach(repo)
    repo.commit({PATH: None, name: edited(STATEMENT, "Decimal(0)", "Decimal(1)")})
    assert found(repo) == ("changed", name, 12, 14)


def test_short_lines_move_to_another_file_only_if_nothing_else_looks_like_them(repo):
    ending = "def run(job):\n    job.{}()\n    return None\n"
    teach(repo, "1", {PATH: "RATE = 0.21\n" + ending.format("settle_every_open_statement")})
    repo.commit({FILE: repo.read(FILE) + lesson(2, evidence=f"{PATH}:4")})
    others = {f"ledger/{name}.py": f"def {name}():\n    return None\n" for name in ("one", "two")}
    repo.commit({PATH: "import sys\n", OTHER: "RATE = 0.21\n", **others})
    assert [each["state"] for each in check(repo)["lessons"]] == ["active", "stale"]


def test_a_comma_on_the_line_above_is_not_part_of_the_evidence(repo):
    teach(repo, "3", {PATH: "setup(\n    name='a',\n    safe=False\n)\n"})
    repo.commit({PATH: "setup(\n    name='a',\n    safe=False,\n)\n"})
    assert found(repo) == ("reformatted", PATH, 3, 3)


def test_new_line_ends_are_layout(repo):
    teach(repo)
    repo.commit({PATH: STATEMENT.replace("\n", "\r\n")})
    assert found(repo) == ("reformatted", PATH, 12, 14)


def test_edited_and_put_back_is_active(repo):
    teach(repo)
    repo.commit(edit("HALF_EVEN)", "HALF_UP)"))
    repo.commit({PATH: STATEMENT})
    assert found(repo)[0] == "unchanged"


def test_check_shows_the_lines_then_and_now_and_who_to_ask(repo):
    teach(repo)
    repo.commit(edit("HALF_EVEN)", "HALF_UP)"))
    result = repo.run("lessons", "check")
    then, now = result.out.split("| -")[1].split("| +")
    assert (result.code, "HALF_EVEN" in then, "HALF_UP" in now, "Ask @dana" in result.out) == (1, True, True, True)


@pytest.mark.parametrize("how", ["squash", "rebase"])
@pytest.mark.parametrize("depth", [(), ("--depth=1",)])
def test_a_lesson_on_uncommitted_lines_is_active_at_once_and_after_its_commits_are_rewritten(
    repo, tmp_path, how, depth
):
    repo.commit({PATH: WITHOUT})
    repo.branch()
    repo.commit({"other.txt": "a\n"})
    repo.write({PATH: STATEMENT})
    assert add(repo)["state"] == "active"
    assert found(repo, "--ref", "WORKTREE")[0] == "unchanged"
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.commit({PATH: "import os\n" + WITHOUT})
    if how == "rebase":
        repo.git("rebase", "-q", "main", "feature")
        repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash" if how == "squash" else "--ff-only", "feature")
    repo.commit()
    repo.git("branch", "-qD", "feature")
    assert found(repo.clone(tmp_path / "fresh", *depth)) == ("moved", PATH, 13, 15)


@pytest.mark.parametrize("commit", [" @ 0123abc", ""])
def test_a_typed_pin_without_its_commit_uses_the_commit_that_brought_it_in(repo, tmp_path, commit):
    repo.commit({"README.md": "# Ledger\n"})
    text = lesson(evidence=f"{PATH}:12-14{commit}")
    repo.commit({PATH: STATEMENT, FILE: text})
    assert found(repo)[0] == "unchanged"
    repo.commit(edit("HALF_EVEN)", "HALF_UP)"))
    repo.commit({FILE: "# Tidied\n\n" + text.replace("- ", "* ").replace(f"{PATH}:12-14", f"`{PATH}#L12-L14`")})
    assert found(repo)[0] == "changed"
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    assert found(shallow)[0] == "unknown"
    assert "git fetch --unshallow" in shallow.run("lessons", "check").out


def test_a_damaged_fingerprint_is_unknown(repo):
    teach(repo, evidence=f"{PATH}:12-14 @ 0123abc fp9:AAAA")
    assert found(repo)[0] == "unknown"


@pytest.mark.parametrize(("place", "words"), [(f"{PATH}:12-99", "past the end"), ("never.py:1", "does not exist")])
def test_lines_that_were_never_there_are_a_problem(repo, place, words):
    commit = repo.commit({PATH: STATEMENT})
    repo.commit({FILE: lesson(evidence=f"{place} @ {commit}")})
    document = check(repo)
    assert (document["problems"][0]["line"], document["lessons"][0]["state"]) == (6, "stale")
    assert words in document["problems"][0]["text"]


def test_one_changed_place_of_several_makes_the_lesson_stale(repo):
    commit = repo.commit({PATH: STATEMENT})
    repo.commit({FILE: lesson(evidence=f"{PATH}:3, {PATH}:12-14 @ {commit}"), **edit("0.01", "0.05")})
    (each,) = check(repo)["lessons"]
    assert (each["state"], [place["state"] for place in each["evidence"]]) == ("stale", ["changed", "unchanged"])
