import pytest

from lesson_files import CONFIG, FILE, PATH, STATEMENT, lesson, refused
from repos import PROJECT, Repo

PROJECT_FILES = {
    "src/billing/tax.py": "",
    "app/[id]/auth.ts": "",
    "Dockerfile": "",
    "src/util.py": "",
    "tests/auth/a.py": "",
}


def test_init_writes_a_floor_that_fits_the_repository(repo):
    repo.commit(PROJECT_FILES)
    document = repo.run("init", "--format", "json", folder="src").json("init")
    assert document["files"][:2] == [{"path": CONFIG, "action": "created"}, {"path": FILE, "action": "created"}]
    assert '["/src/billing/"]' in repo.read(CONFIG)
    repo.commit()
    later = ["src/billing/new.py", ".env", "db/migrations/1.sql", "auth/login.py", "db.tf"]
    repo.write({name: f"# {name}\n" for name in [*PROJECT_FILES, *later]})
    assert [each["path"] for each in repo.route()["files"] if each["floor"] == "low"] == [
        "src/util.py",
        "tests/auth/a.py",
    ]
    assert sum("(payments)" in each["text"] for each in repo.route()["reasons"]) == 1
    assert {check["status"] for check in repo.run("doctor", "--format", "json").json("doctor")["checks"]} == {"ok"}


def test_init_leaves_untracked_files_out_of_the_floor(repo):
    repo.commit({"src/billing/tax.py": ""})
    repo.write({".venv/lib/pip/auth.py": ""})
    repo.run("init", "--no-github")
    assert ("/src/billing/" in repo.read(CONFIG), ".venv" in repo.read(CONFIG)) == (True, False)


def test_init_keeps_what_is_there(repo):
    repo.commit({CONFIG: "floor: []\n", FILE: lesson()})
    assert repo.run("init", "--no-github").code == 0
    refused(repo.run("init", "--solo"), "approvals: {low: 0")
    assert repo.git("status", "--short") == ""


def test_solo_keeps_levels_and_lessons_and_asks_for_nobody(repo):
    repo.write({PATH: STATEMENT, FILE: lesson(kind="incident"), "CODEOWNERS": "* @org/all\n"})
    repo.run("init", "--solo")
    repo.commit()
    repo.write({"ledger/notes.txt": "a\n"})
    route = repo.route()
    assert (route["level"], len(route["lessons"])) == ("high", 1)
    assert [route["approvals"][key] for key in ("count", "required_from", "one_of")] == [0, [], []]
    assert "No second person will look" in repo.run("route").out


@pytest.mark.parametrize(("option", "folder"), [([], ".agents/skills"), ([".claude/skills"], ".claude/skills")])
def test_init_copies_the_skills_and_doctor_notices_an_old_copy(repo, option, folder):
    repo.commit()
    repo.run("init", "--skills", *option)
    skill = "review-router/SKILL.md"
    assert repo.read(f"{folder}/{skill}") == (PROJECT / "skills" / skill).read_bytes().decode()
    repo.write({f"{folder}/{skill}": "old\n"})
    assert f"review-loop init --skills {folder}" in repo.run("doctor").out
    assert {"path": f"{folder}/{skill}", "action": "updated"} in repo.run(
        "init", "--skills", *option, "--format", "json"
    ).json("init")["files"]
    assert repo.read(f"{folder}/{skill}.old") == "old\n"


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({CONFIG: "flor: []\n"}, "failed", "did you mean `floor`?"),
        ({FILE: lesson(why=None)}, "failed", "has no why"),
        ({FILE: lesson(expires="2020-01-01")}, "warning", "L-001"),
        ({FILE: lesson(kind="owner", taught_by="Sam")}, "warning", "matches no account"),
        ({FILE: lesson(), CONFIG: "floor:\n  - {paths: [gone/**], level: high}\n"}, "warning", "gone/**"),
        ({}, "warning", "review-loop init"),
    ],
)
def test_doctor_says_what_is_wrong_and_how_to_fix_it(repo, files, status, words):
    repo.commit({PATH: STATEMENT, **files})
    result = repo.run("doctor", "--format", "json")
    (found,) = [check for check in result.json("doctor")["checks"] if check["status"] == status]
    assert (result.code, bool(found["fix"])) == (status == "failed", True)
    assert words in found["text"] + found["fix"]


def test_doctor_outside_a_repository_and_without_git(tmp_path):
    result = Repo(tmp_path).run("doctor")
    assert (result.code, "not in a git repository" in " ".join(result.out.split())) == (1, True)
    refused(Repo(tmp_path).spawn("doctor", env={"PATH": ""}), "git was not found", code=3)
