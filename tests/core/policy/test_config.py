import pytest

from lesson_files import CONFIG, refused

CLEAN = 'floor:\n  - paths: ["vault/**"]\n    level: high\n    why: holds keys\napprovals: {low: 0, high: 3}\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\ufeff---\n" + CLEAN,
        CLEAN.replace("level: ", "level:\xa0"),
        CLEAN.replace("level: high", "level: High"),
        CLEAN.replace('["vault/**"]', "vault/**"),
        CLEAN.replace('["vault/**"]', "\n      - ./vault/  # the keys"),
    ],
)
def test_config_as_people_save_it(repo, text):
    repo.commit({CONFIG: text})
    repo.write({"vault/.hidden/.key": "a\n"})
    route = repo.route()
    assert (route["level"], route["approvals"]["count"]) == ("high", 3)
    assert "holds keys" in route["reasons"][0]["text"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("approvals", "aprovals"), ["line 5", "`aprovals`", "did you mean `approvals`?"]),
        (CLEAN.replace("level:", "levle:"), ["line 3", "did you mean `level`?"]),
        (CLEAN.replace("level: high", "level: hihg"), ["line 3", "did you mean `high`?"]),
        (CLEAN.replace("    level: high\n", ""), ["line 2", "has no `level`"]),
        (CLEAN.replace("high: 3", "high: two"), ["line 5", "whole number"]),
        (CLEAN.replace("high: 3", "high: -1"), ["line 5", "-1"]),
        (CLEAN.replace('["vault/**"]', "vault/, keys/"), ["line 2", "write it like"]),
        (CLEAN.replace('["vault/**"]', "[**/*.sql]"), ["line 2", "quotes"]),
        (CLEAN.replace("    why", "\twhy"), ["line 4", "tabs"]),
        (CLEAN + "floor: []\n", ["line 6", "twice"]),
        (CLEAN + "people: {lead: @dana}\n", ["line 6", "quotes"]),
        (CLEAN + "people: {no: '@no'}\n", ["line 6", "quotes"]),
        (f"```yaml\n{CLEAN}```\n", ["line 1", "code fence"]),
        ("floor:\n", ["line 1", "empty"]),
        ("- a\n", ["line 1", "keys and values"]),
        ("floor: !!python/object/apply:os.getcwd []\n", ["line 1"]),
        ("# caf\xe9\n".encode("latin-1"), ["UTF-8"]),
        ("floor: " + "[" * 50_000, ["depth"]),
        ("floor: &a [*a]\n", ["aliases"]),
        ("#" * 1_000_001, ["the limit is 1 MB"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_a_broken_config_names_the_line_and_the_fix(repo, text, words):
    repo.commit({CONFIG: text})
    refused(repo.run("route"), *words)


BUILT_IN = {
    "src/auth/session.py": "high",
    "src/AuthController.java": "high",
    "app/payments/charge.ts": "high",
    "db/migrate/001_add.rb": "high",
    "web/.env.production": "high",
    "infra/main.tf": "high",
    "Dockerfile": "high",
    "app/permissions.py": "medium",
    "AUTHORS": "low",
    "blog/authors.py": "low",
    "docs/deploy/index.html": "low",
    "tests/auth/test_session.py": "low",
    ".env.example": "low",
}


@pytest.mark.parametrize("files", [{}, {CONFIG: ""}, {CONFIG: "approvals: {high: 3}\n"}])
def test_the_built_in_floor_holds_until_a_config_has_its_own(repo, files):
    repo.commit(files)
    repo.write({path: f"# {path}\n" for path in BUILT_IN})
    assert {each["path"]: each["floor"] for each in repo.route()["files"]} == BUILT_IN


def test_a_configs_floor_replaces_the_built_in_one(repo):
    repo.commit({CONFIG: CLEAN})
    repo.write({"src/auth/notes.txt": "a\n"})
    route = repo.route()
    assert (route["floor"], route["approvals"]["count"]) == ("low", 0)


def test_a_later_low_entry_lowers_nothing_and_a_higher_level_never_needs_fewer_approvals(repo):
    floor = "floor:\n  - {paths: [vault/], level: high}\n  - {paths: [vault/a.txt], level: low}\n"
    repo.commit({CONFIG: floor + "approvals: {medium: 3}\n"})
    repo.write({"vault/a.txt": "a\n"})
    route = repo.route()
    assert (route["level"], route["approvals"]["count"]) == ("high", 3)
