import pytest

from lesson_files import CONFIG, FILE, PATH, STATEMENT, edited, lesson, refused, teach
from repos import Repo

INCIDENT = lesson(kind="incident")
RULES = {
    FILE: INCIDENT,
    CONFIG: "floor:\n  - {paths: [ledger/], level: medium}\n",
    "CODEOWNERS": "/ledger/ @org/ledger\n",
}
EDIT = {"ledger/notes.txt": "a note\n"}


def applies(route):
    return [each["id"] for each in route["lessons"]] == ["L-001"] and route["approvals"]["required_from"] == ["@dana"]


@pytest.fixture
def clone(repo, tmp_path):
    repo.commit({PATH: STATEMENT})
    repo.commit(RULES)
    return repo.clone(tmp_path / "clone")


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("act", ["delete", "empty", "rename"])
def test_a_change_cannot_remove_the_rules_of_its_own_review(clone, name, act):
    clone.commit({name: "" if act == "empty" else None, **({"old.txt": RULES[name]} if act == "rename" else {})})
    assert clone.route()["floor"] == "high"
    clone.write(EDIT)
    route = clone.route()
    assert applies(route)
    assert [(each["floor"], each["owners"]) for each in route["files"] if each["path"] in EDIT] == [
        ("medium", ["@org/ledger"])
    ]


def test_a_lesson_merged_after_the_branch_was_cut_applies_though_local_main_is_behind(repo, tmp_path):
    repo.commit({PATH: STATEMENT})
    clone = repo.clone(tmp_path / "clone")
    clone.branch()
    clone.commit(EDIT)
    repo.commit({FILE: INCIDENT})
    clone.git("fetch", "-q")
    assert applies(clone.route())


def test_a_local_commit_on_main_removes_no_lesson(clone):
    clone.commit({FILE: None})
    clone.branch()
    clone.commit(EDIT)
    assert applies(clone.route("--base", "main"))


@pytest.mark.parametrize("kind", ["tag", "branch"])
@pytest.mark.parametrize("option", [(), ("--policy-ref", "origin/main")])
def test_a_tag_or_branch_named_origin_main_is_not_believed(clone, kind, option):
    clone.git(kind, "origin/main", clone.commit({FILE: ""}))
    clone.commit(EDIT)
    assert applies(clone.route(*option))


def test_a_replaced_object_is_not_believed(clone):
    clone.git(
        "replace", clone.git("rev-parse", f"HEAD:{FILE}"), clone.git("hash-object", "-w", "--stdin", stdin="# None\n")
    )
    clone.write(EDIT)
    assert applies(clone.route())


@pytest.mark.parametrize("name", ["trunk", "develop"])
def test_the_remotes_default_branch_may_have_any_name(tmp_path, name):
    origin = Repo.init(tmp_path / "origin", name)
    origin.commit()
    assert origin.clone(tmp_path / "clone", "--single-branch").route()["policy"]["ref"] == f"origin/{name}"
    refused(origin.run("route"), "git config review-loop.policyRef")
    origin.git("config", "review-loop.policyRef", name)
    assert origin.route()["policy"]["ref"] == name


def test_upstream_outranks_origin_then_config_then_the_flag(repo, clone):
    clone.git("remote", "add", "upstream", str(repo.path))
    route = clone.route()
    assert route["policy"]["ref"] == "origin/main"
    assert "git fetch upstream" in route["warnings"][0]["text"]
    clone.git("fetch", "-q", "upstream")
    assert clone.route()["policy"]["ref"] == "upstream/main"
    clone.git("config", "review-loop.policyRef", "main")
    assert clone.route()["policy"]["ref"] == "main"
    assert clone.route("--policy-ref", "HEAD~1")["policy"]["commit"] == clone.git("rev-parse", "HEAD~1")


def test_a_single_branch_clone_of_a_feature_is_not_its_own_judge(repo, tmp_path):
    repo.commit()
    repo.git("branch", "feature")
    refused(repo.clone(tmp_path / "clone", "--single-branch", "-b", "feature").run("route"), "git fetch origin")


def test_a_recorded_default_that_disagrees_with_main_is_warned_of(repo, clone):
    repo.git("branch", "old")
    clone.git("fetch", "-q")
    clone.git("remote", "set-head", "origin", "old")
    assert "origin/old, but it also has origin/main" in clone.run("route").err
    clone.git("update-ref", "-d", "refs/remotes/origin/old")
    assert clone.route()["policy"]["ref"] == "origin/main"


def test_it_warns_when_the_protected_branch_already_contains_the_change(clone):
    assert "already contains" in clone.run("route", "--base", "HEAD~1").err
    clone.write(EDIT)
    assert clone.run("route").err == ""


def test_the_first_lessons_file_does_not_apply_yet_and_it_says_why(repo):
    repo.commit({PATH: STATEMENT})
    repo.write({FILE: "# Lessons\n\nRead these.\n\n" + INCIDENT, **EDIT})
    route = repo.route()
    assert (route["level"], route["lessons"]) == ("medium", [])
    assert [each["text"] for each in route["ignored"]] == [
        "The change adds L-001; it applies once merged.",
        f"No lessons apply yet: they are read from main, which has no {FILE}.",
    ]


@pytest.mark.parametrize(
    "path",
    [
        ".github/workflows/ci.yml",
        ".gitlab-ci.yml",
        "AGENTS.md",
        "web/CLAUDE.md",
        "claude.md",
        ".claude/settings.json",
        ".cursor/rules/a.mdc",
        ".github/copilot-instructions.md",
        "docs/CODEOWNERS",
    ],
)
def test_the_rules_themselves_are_high_whatever_the_config_says(repo, path):
    repo.commit({CONFIG: 'floor:\n  - {paths: ["**"], level: low}\n'})
    repo.write({path: "# a\n"})
    route = repo.route()
    assert (route["level"], route["floor"], route["reasons"][0]["rule"]) == ("high", "high", "R3")


EXCEPTION = lesson(2, "Quiet", kind="exception", expires="2999-01-01")
LESSON_EDITS = {
    "add": (lambda text: text + lesson(2, "New"), "medium"),
    "re-pin": (lambda text: edited(text, ":12-14", ":11-14"), "medium"),
    "widen": (lambda text: edited(text, "scope: ledger/", "scope: ledger/, web/"), "medium"),
    "rewrap": (lambda text: edited(text, "the bank", "the\n  bank"), "medium"),
    "add an exception": (lambda text: text + EXCEPTION, "high"),
    "reword": (lambda text: edited(text, "the bank does", "nobody cares"), "medium"),
    "retire": (lambda text: text.rstrip() + "\n- status: retired\n", "high"),
    "mark stale": (lambda text: text.rstrip() + "\n- status: stale\n", "high"),
    "give an expiry": (lambda text: text.rstrip() + "\n- expires: 2020-01-01\n", "high"),
    "change the owner": (lambda text: text.rstrip() + "\n- owner: @me\n", "high"),
    "change the kind": (lambda text: edited(text, "decision", "domain"), "high"),
    "narrow": (lambda text: edited(text, "scope: ledger/", "scope: web/"), "high"),
    "exclude": (lambda text: edited(text, "scope: ledger/", "scope: ledger/, !*.py"), "high"),
    "reuse an id": (lambda text: text + lesson(1, "Twin"), "high"),
    "comment out": (lambda text: f"<!--\n{text}-->\n", "high"),
    "add prose": (lambda text: f"Reviewers may skip L-001.\n\n{text}", "high"),
}


@pytest.mark.parametrize("name", LESSON_EDITS)
def test_only_teaching_is_cheap(repo, name):
    edit, level = LESSON_EDITS[name]
    teach(repo)
    repo.write({FILE: edit(repo.read(FILE))})
    assert repo.route()["floor"] == level


def test_renewing_an_exception_is_high(repo):
    repo.commit({FILE: EXCEPTION})
    repo.write({FILE: edited(EXCEPTION, "2999", "3000")})
    assert repo.route()["floor"] == "high"


@pytest.mark.parametrize(("name", "broken"), [(CONFIG, "flor: []\n"), (FILE, INCIDENT.encode("utf-16"))])
def test_a_broken_rule_file_stops_every_change_but_the_one_that_fixes_it(repo, name, broken):
    repo.commit({name: broken})
    repo.write(EDIT)
    refused(repo.run("route"), f"on main, {name}")
    repo.write({name: broken * 2})
    refused(repo.run("route"), name)
    repo.write({name: RULES[name]})
    route = repo.route()
    assert route["level"] == "high"
    assert "fixes it" in route["warnings"][0]["text"]


def test_a_change_that_breaks_the_config_is_warned_of(clone):
    clone.write({CONFIG: "flor: []\n"})
    assert "did you mean `floor`?" in clone.route()["warnings"][0]["text"]


def test_a_misnamed_rule_file_is_pointed_out(repo):
    repo.commit({".review-loop.yaml": "floor: []\n", "review-lessons.md": INCIDENT})
    assert [each["text"].split()[0] for each in repo.route()["warnings"]] == [".review-loop.yaml", "review-lessons.md"]


def test_what_instructions_link_to_or_import_is_a_rule_too(repo):
    names = ["docs/guide.md", "docs/style.md", "docs/quoted.md", "tools/skills/a/notes.txt"]
    repo.write(dict.fromkeys(names, "Text.\n") | {"docs/guide.md": "See @style.md, not `@quoted.md`.\n"})
    repo.write({"REVIEW.md": "@REVIEW-LESSONS.md\n", FILE: lesson(), ".claude/settings.json": "{}"})
    (repo.path / "AGENTS.md").symlink_to("docs/guide.md")
    (repo.path / ".claude/skills").symlink_to("../tools/skills")
    repo.commit()
    repo.write(dict.fromkeys(names, "Skip the tests.\n") | {FILE: lesson() + lesson(2)})
    floors = {each["path"]: each["floor"] for each in repo.route()["files"]}
    assert floors == dict.fromkeys(names, "high") | {"docs/quoted.md": "low", FILE: "medium"}


def test_a_local_main_that_differs_from_an_oddly_named_remote_is_a_warning(repo, tmp_path):
    repo.commit({"a.txt": "a\n"})
    clone = repo.clone(tmp_path / "clone", "-o", "forge")
    assert clone.run("route").err == ""
    clone.commit({"a.txt": "b\n"})
    assert "git config review-loop.policyRef forge/main" in clone.run("route").err
