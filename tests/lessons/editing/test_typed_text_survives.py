"""What people typed in a lesson survives our reading and our edits."""

import pytest

from lesson_files import FILE, PATH, STATEMENT, add, check, edited, lesson, refused, teach

NEW = ["lessons", "add", "--title", "T", "--kind", "domain", "--why", "w", "--taught-by", "@dana"]


def test_following_a_rename_keeps_other_patterns_and_notes(repo):
    commit = repo.commit({PATH: STATEMENT})
    evidence = f"{PATH}:12-14 @ {commit[:7]} (see FIN-12) <!-- ask Kim -->"
    repo.commit({FILE: lesson(scope=f"{PATH}, exports/**, !exports/old/", evidence=evidence)})
    repo.git("mv", PATH, "ledger/report.py")
    repo.run("lessons", "check", "--write")
    text = repo.read(FILE)
    assert "- scope: exports/**, !exports/old/, ledger/report.py\n" in text
    assert " (see FIN-12) <!-- ask Kim -->\n" in text
    assert check(repo, "--ref", "WORKTREE")["lessons"][0]["evidence"][0]["state"] == "unchanged"


def test_reassign_and_confirm_keep_notes(repo):
    teach(repo, owner="@sam, @lee (until June)", status="stale (Kim is looking)")
    repo.run("lessons", "reassign", "@sam", "@kim")
    repo.run("lessons", "confirm", "L-1")
    assert "- owner: @kim, @lee (until June)\n- status: active (Kim is looking)\n" in repo.read(FILE)


@pytest.mark.parametrize("rest", ["2024. Never again.", "- one\n- two", "1) one"])
def test_a_why_goes_on_over_lines_that_look_like_bullets(repo, rest):
    teach(repo, why=f"we lost money:\n{rest}")
    assert check(repo)["lessons"][0]["why"].split() == f"we lost money: {rest}".split()


def test_a_fields_own_list_need_not_be_indented(repo):
    teach(repo, scope="\n- web/\n- README.md")
    assert "L-001" in repo.run("lessons", "for", "README.md").out


@pytest.mark.parametrize("title", [".env is special", "Issue #", "#", "-1 means none", "C# rounds down"])
def test_a_title_reads_back_as_given(repo, title):
    repo.commit({PATH: STATEMENT})
    assert add(repo, title=title)["title"] == title


def test_add_refuses_what_would_not_mean_what_was_typed(repo):
    repo.commit({PATH: STATEMENT})
    for lines in ("4-", "total", "4_6"):
        refused(repo.run(*NEW, "--evidence", f"{PATH}:{lines}"), "is not a place")
    refused(repo.run(*NEW, "--scope", "!ledger/"), "no scope")
    for nobody in ("review of PR #88", "the team", "?x"):
        refused(repo.run(*NEW, "--scope", "ledger/", "--taught-by", nobody), "named person")
    assert repo.git("status", "--short") == ""
    repo.write({FILE: "<!-- todo\n"})
    refused(repo.run(*NEW, "--scope", "ledger/", "--why", "a --> b"), "inside a comment")


def test_the_teacher_may_come_after_the_date_or_place(repo):
    teach(repo, kind="incident", taught_by="review of PR #88, @lee")
    repo.write({"ledger/notes.txt": "a\n"})
    assert repo.route()["approvals"]["required_from"] == ["@lee"]


@pytest.mark.parametrize(("typed", "stored"), [(".", "/ledger/"), ("./", "/ledger/"), ("../web", "/web/")])
def test_a_relative_scope_starts_where_it_was_typed(repo, typed, stored):
    repo.commit({PATH: STATEMENT, "web/a.ts": ""})
    repo.run(*NEW, "--scope", typed, folder="ledger")
    assert f"- scope: {stored}\n" in repo.read(FILE)


def test_old_problems_do_not_block_an_edit_that_only_moves_or_retitles_them(repo):
    teach(repo)
    text = repo.read(FILE) + lesson(2) + lesson(2, "Twin")
    repo.commit({FILE: text, PATH: edited(STATEMENT, "HALF_EVEN)", "HALF_UP)")})
    repo.write({FILE: "Ask in the channel.\n\n" + edited(text, "Totals", "Sums")})
    assert check(repo, "--changed")["passed"]


def test_a_file_whose_name_ends_like_a_line_number_is_pinned_at_the_lines_given(repo):
    repo.commit({"report.py:2": STATEMENT})
    assert repo.run(*NEW, "--evidence", "report.py:2:13").code == 0
    (evidence,) = check(repo, "--ref", "WORKTREE")["lessons"][0]["evidence"]
    assert (evidence["path"], evidence["start"], evidence["end"]) == ("report.py:2", 13, 13)


def test_reassign_counts_only_the_owners_lesson_when_two_share_an_id(repo):
    repo.commit({PATH: STATEMENT, FILE: lesson(owner="@sam") + lesson(owner="@lee")})
    assert "takes over 1 lesson from @sam: L-001." in repo.run("lessons", "reassign", "@sam", "@kim").out
