"""Importing another repository's lessons, and accepting their whys."""

import pytest

from lesson_files import FILE, PATH, STATEMENT, check, lesson, refused
from lessons.importing.test_import import draft_fields, import_files, reasons
from repos import Repo

WHY = "the import took 40 minutes,  adn timed out *twice*."
THEIRS = [
    lesson(
        7, "Imports use COPY", kind="risk", scope="**/*.py, jobs/", when="`$M.create($$$)`, removes `lock()`", why=WHY
    ),
    lesson(8, "Totals round half to even", scope=None, evidence=f"{PATH}:12-14 @ 9c41e07", owner="@bank"),
    lesson(9, "Old habit", status="retired"),
    lesson(10, "Long lines are fine", kind="exception", expires="2020-01-01"),
    lesson(11, "Sleep is banned", kind="convention", scope="jobs/**/*.py", when="`sleep($$$)`"),
    lesson(12, "Only in jobs", kind="exception", scope="jobs/**/*.py", when="`sleep($$$)`", expires="2999-01-01"),
    lesson(13, "Not in fees", kind="exception", scope="ledger/, except ledger/fees.py", expires="2999-01-01"),
    lesson(14, "Unclear", kind="exception", when="any call that sleeps", expires="2999-01-01"),
]
ACCEPT = ("lessons", "add", "--accept-why", "--draft")


@pytest.fixture
def other(repo, tmp_path):
    repo.commit({PATH: STATEMENT, "ledger/fees.py": "RATE = 2\n", FILE: lesson(title="Ours", why="we say so.")})
    other = Repo.init(tmp_path / "billing")
    folders = {f"{name}/{FILE}": lesson(20, f"In {name}", scope="*.py", why=name) for name in ("ledger", "web")}
    other.write({FILE: "".join(THEIRS), **folders})
    return other


def test_a_clones_lessons_become_drafts_with_what_means_something_here(repo, other):
    done = import_files(repo, other.path)
    assert draft_fields(done, "title", "kind", "scope", "evidence") == [
        ("Imports use COPY", "incident", ["**/*.py"], []),
        ("Totals round half to even", "decision", [PATH], []),
        ("Long lines are fine", "exception", ["ledger/"], []),
        ("Sleep is banned", "convention", ["**/*.py"], []),
        ("Only in jobs", "exception", [], []),
        ("Not in fees", "exception", [], []),
        ("In ledger", "decision", ["/ledger/**/*.py"], []),
        ("In web", "decision", [], []),
    ]
    copy = done["drafts"][0]
    assert copy["when"] == [
        {"pattern": "$M.create($$$)", "removes": False, "without": []},
        {"pattern": "lock()", "removes": True, "without": []},
    ]
    assert (copy["why"], copy["taught_by"], copy["source"]["text"]) == (WHY, "@dana, 2026-03-02", f"billing/{FILE}:1")
    assert "nothing here matches jobs/" in copy["question"]
    assert [why[:22] for why in reasons(done).values()] == ["it is retired", "L-014 has a `when` tha"]
    for path in (other.path, other.path / FILE, other.path / "ledger" / FILE):
        assert import_files(repo, path)["new"] == 0
    other.write({FILE: "".join(THEIRS).replace("- kind: risk", "- kind: risk\n- status: retired")})
    assert import_files(repo, other.path)["withdrawn"] == [copy["id"]]


def test_an_accepted_why_keeps_its_words_and_its_teacher(repo, other):
    ids = [identifier for (identifier,) in draft_fields(import_files(repo, other.path / FILE), "id")]
    copy, totals, long_lines = ids[:3]
    refused(repo.run("lessons", "add", "--draft", copy), "--why")
    refused(repo.run(*ACCEPT, copy, "--why", "Mine."), "both")
    refused(repo.run(*ACCEPT, copy, "--taught-by", "@lee"), "@dana", "--owner")
    refused(repo.run(*ACCEPT, long_lines), "has already passed")
    assert f"No hook checked that a person accepted {copy}" in " ".join(repo.run(*ACCEPT, copy).out.split())
    assert repo.run(*ACCEPT, totals).code == 0
    assert repo.run(*ACCEPT, long_lines, "--expires", "2999-01-01", "--owner", "@lee").code == 0
    added = {each["title"]: each for each in check(repo, "--ref", "WORKTREE")["lessons"]}
    assert [(each["taught_by"], each["owners"], each["evidence"]) for each in list(added.values())[1:]] == [
        ("@dana, 2026-03-02", [owner], []) for owner in ("@dana", "@bank", "@lee")
    ]
    assert (added["Imports use COPY"]["why"], len(added["Imports use COPY"]["when"])) == (WHY, 2)
    assert f"- source: {copy}, billing/{FILE}:1, why accepted by " in repo.read(FILE)
    assert "L-007" not in repo.read(FILE)
    assert [identifier for (identifier,) in draft_fields(import_files(repo, other.path / FILE), "id")] == ids[3:]


def test_other_words_are_another_draft(repo, other):
    first = import_files(repo, other.path / FILE)["drafts"][0]["id"]
    for words in ("no time", "[40 minutes](and more words)"):
        other.write({FILE: "".join(THEIRS).replace("40 minutes", words)})
        assert import_files(repo, other.path / FILE)["drafts"][0]["id"] != first


def test_a_copy_in_this_repository_is_imported_but_a_merged_folders_file_is_in_force(repo, other):
    repo.commit({f"ledger/{FILE}": lesson(30, "Merged", scope="*.py")})
    repo.write({f"copy/{FILE}": THEIRS[0] + lesson(title="Ours", why="we say so.")})
    done = import_files(repo, f"copy/{FILE}")
    assert draft_fields(done, "why", "scope") == [(WHY, ["**/*.py"])]
    assert list(reasons(done).values()) == ["it is the lesson L-001 already"]
    assert "delete it" in done["warnings"]
    refused(repo.run("lessons", "import", f"ledger/{FILE}"), "holds lessons already")


def test_no_other_text_can_be_accepted_as_a_why(repo):
    secret = lesson(why="the key is ghp_" + "a1B2" * 9)
    repo.write({"AGENTS.md": "- Never sleep, because it is slow.\n", "prose.md": f"- Never round in {PATH}.\n"})
    repo.write({"secret.md": secret, PATH: STATEMENT})
    drafts = import_files(repo, "AGENTS.md")["drafts"]
    drafts += import_files(repo, "prose.md", "secret.md", "--as", "lessons")["drafts"]
    assert len(drafts) == 3
    for draft in drafts:
        refused(repo.run(*ACCEPT, draft["id"], "--taught-by", "@dana"), "no why to accept")


def test_another_teams_introduction_is_no_draft_but_a_rule_in_it_is(repo, other):
    opening = "# Ours\n\nWhat people here have told the agents. See the wiki.\n\nNever deploy on a Friday.\n\n"
    other.write({FILE: opening + lesson(3, "Theirs")})
    titles = [draft["title"] for draft in import_files(repo, other.path / FILE)["drafts"]]
    assert titles == ["Theirs", "Never deploy on a Friday"]
    refused(repo.run("lessons", "import", "https://example.com/acme/billing"), "clone that repository")
