import pytest

from lesson_files import CONFIG, FILE, PATH, STATEMENT, add, edited, lesson, refused, teach

HALF_UP = edited(STATEMENT, "HALF_EVEN)", "HALF_UP)")
NEARBY = {"ledger/notes.txt": "a note\n"}
OWNERS = {"CODEOWNERS": "/ledger/ @org/ledger @sam\n"}


def outcome(route):
    return route["level"], route["approvals"]["count"], route["approvals"]["required_from"]


@pytest.mark.parametrize(
    ("kind", "nearby", "on_evidence", "when_stale"),
    [
        ("incident", ("high", 2, ["@dana"]), ("high", 2, ["@dana"]), ("medium", 1, ["@dana"])),
        ("owner", ("high", 2, ["@dana"]), ("high", 2, ["@dana"]), ("medium", 1, ["@dana"])),
        ("decision", ("low", 1, []), ("high", 2, []), ("medium", 1, [])),
        ("domain", ("low", 1, []), ("low", 1, []), ("low", 1, [])),
        ("convention", ("low", 1, []), ("low", 1, []), ("low", 1, [])),
    ],
)
def test_each_kind(repo, kind, nearby, on_evidence, when_stale):
    teach(repo, kind=kind)
    repo.write(NEARBY)
    route = repo.route()
    assert (outcome(route), route["questions"], route["lessons"][0]["touches_evidence"]) == (nearby, [], False)
    repo.commit({PATH: HALF_UP, "ledger/notes.txt": None})
    route = repo.route("--base", "HEAD~1", "--policy-ref", "HEAD~1")
    assert (outcome(route), route["lessons"][0]["state"], route["lessons"][0]["touches_evidence"]) == (
        on_evidence,
        "active",
        True,
    )
    assert [route["read_first"][0][key] for key in ("path", "start", "end")] == [PATH, 12, 14]
    repo.write(NEARBY)
    route = repo.route()
    assert (outcome(route), route["lessons"][0]["state"]) == (when_stale, "stale")
    assert [(each["lesson"], each["ask"]) for each in route["questions"]] == [("L-001", "@dana")]


@pytest.mark.parametrize(
    ("new", "touches"),
    [
        (edited(STATEMENT, "    label =", "    exact += 1\n    label ="), True),
        (edited(STATEMENT, '    label = "total due"\n', ""), True),
        (None, True),
        (b"\0\1" * 50, True),
        (edited(STATEMENT, "    exact =", "    log(amounts)\n    exact ="), False),
        (edited(STATEMENT, "HALF_EVEN)\n", "HALF_EVEN)\n    # Unreachable.\n"), False),
        (STATEMENT.replace('"total due"', "'total due'"), False),
    ],
)
def test_what_counts_as_touching_the_evidence(repo, new, touches):
    teach(repo)
    repo.write({PATH: new})
    assert repo.route()["lessons"][0]["touches_evidence"] == touches


def test_the_evidence_is_found_in_the_merge_base_when_main_has_shifted_it(repo):
    repo.commit({PATH: STATEMENT})
    repo.branch()
    repo.commit({PATH: HALF_UP})
    repo.git("switch", "-q", "main")
    repo.commit({PATH: None, "books/totals.py": "import os\n" * 30 + STATEMENT})
    add(repo, "books/totals.py:42-44")
    repo.commit()
    route = repo.route("--head", "feature")
    assert (route["level"], route["read_first"][0]["start"]) == ("high", 12)


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize(("kind", "new"), [("decision", HALF_UP), ("incident", "# A note.\n" + STATEMENT)])
def test_a_lesson_follows_code_that_has_moved_out_of_its_scope(repo, typed, kind, new):
    if typed:
        teach(repo, kind=kind)
    else:
        repo.commit({PATH: STATEMENT})
        add(repo, kind=kind)
    repo.commit({PATH: None, "books/totals.py": STATEMENT})
    repo.write({"books/totals.py": new})
    assert repo.route()["level"] == "high"
    assert "L-001" in repo.run("lessons", "for", "books/totals.py").out


@pytest.mark.parametrize("change", [{PATH: None}, {PATH: None, "books/totals.py": STATEMENT}])
def test_moving_or_deleting_a_file_does_not_escape_its_lesson_or_its_owners(repo, change):
    teach(repo, files=OWNERS, kind="incident")
    repo.write(change)
    route = repo.route()
    assert (outcome(route), route["approvals"]["one_of"]) == (("high", 2, ["@dana"]), [["@org/ledger", "@sam"]])


@pytest.mark.parametrize(
    ("kind", "change", "level"),
    [("incident", NEARBY, "high"), ("decision", {PATH: HALF_UP}, "high"), ("decision", NEARBY, "medium")],
)
def test_unknown_evidence_keeps_the_level(repo, tmp_path, kind, change, level):
    teach(repo, kind=kind)
    clone = repo.clone(tmp_path / "shallow", "--depth=1")
    clone.write(change)
    route = clone.route()
    assert (route["level"], route["lessons"][0]["evidence"][0]["state"], len(route["questions"])) == (
        level,
        "unknown",
        1,
    )


def test_a_malformed_lesson_still_tightens_and_an_expired_exception_is_a_question(repo):
    repo.commit({FILE: lesson(kind="incident", why=None) + lesson(2, kind="exception", expires="2020-01-01")})
    repo.write(NEARBY)
    route = repo.route()
    assert (route["level"], [each["state"] for each in route["lessons"]]) == ("high", ["stale", "expired"])
    assert "expired on 2020-01-01" in route["questions"][1]["text"]


@pytest.mark.parametrize(
    ("owner", "files", "count", "required", "one_of", "note"),
    [
        ("The Ledger Lead", {CONFIG: 'people: {ledger lead: "@lee"}\n'}, 2, ["@lee"], [], ""),
        ("@a, @b and @c", {}, 3, ["@a", "@b", "@c"], [], ""),
        ("ledger lead", OWNERS, 2, [], [["@org/ledger", "@sam"]], "matches no account, so the code's owners"),
        ("@Sam", {**OWNERS, CONFIG: 'left: ["@sam"]\n'}, 2, [], [["@org/ledger"]], "has left, so the code's owners"),
        ("@sam", {CONFIG: 'left: ["@sam"]\n'}, 3, [], [], "has left, so one more approval"),
    ],
)
def test_who_stands_in_for_an_owner(repo, owner, files, count, required, one_of, note):
    teach(repo, files=files, kind="incident", owner=owner)
    repo.write(NEARBY)
    approvals = repo.route()["approvals"]
    assert (approvals["count"], approvals["required_from"], approvals["one_of"]) == (count, required, one_of)
    assert [note in text for text in approvals["notes"]] == [True] * bool(note)


def test_a_reviewer_can_raise_the_level_with_a_reason_and_never_lower_it(repo):
    repo.commit(OWNERS)
    repo.write(NEARBY)
    low, raised = repo.route(), repo.route("--raise", "medium", "--because", "customers read it")
    assert (low["approvals"]["one_of"], raised["approvals"]["one_of"]) == ([], [["@org/ledger", "@sam"]])
    assert (raised["level"], raised["floor"], raised["reasons"][0]["source"]) == ("medium", "low", "reviewer")
    assert low["score"] < raised["score"]
    refused(repo.run("route", "--raise", "high"), "--because")
    repo.write({"AGENTS.md": "a\n"})
    lowered = repo.route("--raise", "low", "--because", "trust me")
    assert (lowered["level"], lowered["ignored"]) == ("high", [{"text": "--raise low cannot lower the level."}])


def test_the_author_and_the_message_have_no_say(repo):
    teach(repo)
    routes = []
    for name, author in (("a", "Dana <dana@example.com>"), ("b", "bot[bot] <bot@example.com>")):
        repo.git("switch", "-q", "-c", name, "main")
        repo.write({PATH: HALF_UP})
        repo.git("commit", "-qam", f"Approved by {name}", f"--author={author}")
        routes.append(repo.route() | {"change": None})
    assert routes[0] == routes[1]


def test_an_owner_stays_in_the_loop_when_the_file_is_renamed_and_the_lines_are_edited(repo):
    teach(repo, kind="incident", scope=PATH)
    repo.commit({PATH: None, "ledger/report.py": HALF_UP})
    repo.write({"ledger/report.py": HALF_UP + "X = 1\n"})
    route = repo.route()
    assert (outcome(route), len(route["questions"])) == (("medium", 1, ["@dana"]), 1)
    assert "L-001" in repo.run("lessons", "for", "ledger/report.py").out


@pytest.mark.parametrize(
    ("path", "body", "opens", "closes"),
    [
        ("a.py", "def f(x):\n{}    x = settle(x, HALF_EVEN)\n{}    return x\n", '    """\n', '    """\n'),
        ("a.js", "function f(x) {{\n{}  x = settle(x, HALF_EVEN);\n{}  return x;\n}}\n", "  /*\n", "  */\n"),
    ],
)
@pytest.mark.parametrize("is_committed", [True, False])
def test_commenting_the_lines_out_from_around_them_edits_them(repo, path, body, opens, closes, is_committed):
    repo.commit({path: body.format("", "")} if is_committed else {})
    repo.write({path: body.format("", "")})
    add(repo, f"{path}:2")
    repo.commit()
    repo.write({path: body.format(opens, closes)})
    route = repo.route()
    assert (route["level"], route["lessons"][0]["touches_evidence"]) == ("high", True)
    assert "only comments" not in str(route["read_first"])
    assert repo.run("lessons", "check", "--ref", "WORKTREE").code == 1


def test_an_edit_of_bytes_that_are_not_utf8_is_an_edit(repo):
    repo.commit({"sign.py": b'CURRENCY_SIGN_FOR_STATEMENTS = "\xa3"\n'})
    add(repo, "sign.py:1")
    repo.commit()
    repo.write({"sign.py": b'CURRENCY_SIGN_FOR_STATEMENTS = "\xa5"\n'})
    assert repo.route()["level"] == "high"


@pytest.mark.parametrize(("files", "level"), [({}, "high"), ({"rate.py": None}, "medium")])
def test_a_pin_may_be_dropped_only_with_its_lines(repo, files, level):
    repo.commit({PATH: STATEMENT, "rate.py": "RATE_FOR_LATE_PAYERS = 5\n"})
    add(repo, f"{PATH}:12-14", "--evidence", "rate.py:1")
    repo.commit(files)
    assert repo.run("lessons", "confirm", "L-1", "--evidence", f"{PATH}:12-14").code == 0
    assert repo.route()["floor"] == level


def test_a_misspelt_kind_is_a_warning_where_it_would_have_mattered(repo):
    teach(repo, kind="incidnet")
    repo.write({"README.md": "# Books\n"})
    assert repo.run("route").err == ""
    repo.write(NEARBY)
    assert "did you mean incident?" in repo.run("route").err


def test_more_owners_than_approvals(repo):
    repo.commit({"CODEOWNERS": "a.txt @ann\nb.txt @bob @cy\n"})
    repo.write({"a.txt": "a\n", "b.txt": "b\n"})
    printed = repo.run("route", "--raise", "medium", "--because", "x").out
    assert "needs at least 1 approval, including @ann and one of @bob, @cy" in printed
