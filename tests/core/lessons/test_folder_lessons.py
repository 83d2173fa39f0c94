"""A folder's own lessons file: read under the same rules as the top one, and reaching nothing outside its folder."""

import random

import pytest

from lesson_files import FILE, STATEMENT, check, lesson, refused
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit
from review_loop.core.globs import Patterns
from review_loop.core.lessons import files as lessons_files
from review_loop.core.lessons.folders import FolderIndex, interpret_in_folder
from review_loop.core.lessons.interpret import load_lessons
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.scopes import PathIndex

OURS, FEES, DEEP, NOTES = f"till/{FILE}", "till/fees.py", "till/cards/fees.py", "till/notes.txt"
OUTSIDE = ("fees.py", "web/fees.py", "web/till/fees.py", "tillage/fees.py")
CODE = dict.fromkeys((FEES, DEEP, NOTES, *OUTSIDE), "rate = 1\n")


def interpreted(paths=CODE, folder="till/", **fields):
    (typed,) = parse_lessons(lesson(**{"kind": "incident", **fields}), folder + FILE).lessons
    return interpret_in_folder(typed, FolderIndex(folder, PathIndex(paths)))


def covered(patterns, paths=CODE):
    return set(filter(patterns.matches, paths))


def route_of(repo, path):
    before = repo.read(path)
    repo.write({path: f"{before}more = 2\n"})
    route = repo.route()
    repo.write({path: before})
    return route


def level_and_warnings(repo, path):
    route = route_of(repo, path)
    return route["level"], " ".join(each["text"] for each in route["warnings"])


@pytest.mark.parametrize(
    ("scope", "files"),
    [
        *((all_of_it, {FEES, DEEP, NOTES}) for all_of_it in ("**", "*", ".", "./", "/", "/**", "till/", "till/**")),
        *((one, {FEES}) for one in ("/fees.py", "./fees.py", FEES, f"/{FEES}", f"../{FEES}", "cards/../fees.py")),
        *((deep, {DEEP}) for deep in ("cards/", "cards\\*.py", "**/till/cards/", "till/cards/*.py", "{cards,x}/**")),
        ("fees.py", {FEES, DEEP}),
        ("**/*.py, !cards/", {FEES}),
        ("**, !till/cards/**", {FEES, NOTES}),
        ("{notes.txt,cards/fees.py}", {NOTES, DEEP}),
        (f"{FEES} and {NOTES}", {FEES, NOTES}),
        (f"https://example.com/acme/shop/blob/main/{FEES}#L1", {FEES}),
    ],
)
def test_a_scope_is_relative_to_the_folder_or_plainly_from_the_top(scope, files):
    read, misreadings = interpreted(scope=scope)
    assert (covered(read.scope), read.problems, misreadings) == (files, (), [])


@pytest.mark.parametrize(
    "fields",
    [
        *({"scope": scope} for scope in ("../web/**", "..", "../**", "{../web,cards}/**", "..\\web\\fees.py")),
        {"scope": "cards/../../fees.py"},
        {"scope": None, "evidence": "../web/fees.py:1"},
    ],
)
def test_a_path_that_leaves_the_folder_is_a_problem(fields):
    read, _ = interpreted(**fields)
    assert (covered(read.scope, OUTSIDE), read.pins) == (set(), ())
    assert {(each.path, "outside till/" in each.text) for each in read.problems} == {(OURS, True)}


@pytest.mark.parametrize("scope", ["everywhere", "/web/**", "web/fees.py", "Fees.py", ".py", "the checkout", ".*\\.py"])
def test_guesses_and_warnings_stay_in_the_folder(scope):
    read, misreadings = interpreted(scope=scope)
    assert {(each.problem.path, each.may_be_anywhere) for each in misreadings} == {(OURS, False)}
    assert not any(covered(each, OUTSIDE) for each in (read.scope, *(each.paths for each in misreadings)))
    assert any(covered(each.paths) for each in misreadings)


def test_a_folder_of_the_same_name_inside_it_comes_first():
    paths = ["shop/setup.py", "shop/shop/cart.py"]
    read, _ = interpreted(paths, "shop/", scope="shop/**", evidence="shop/cart.py:1, shop/setup.py:1")
    assert (covered(read.scope, paths), [pin.path for pin in read.pins]) == ({paths[1]}, paths[::-1])


def test_any_pattern_in_any_folder_means_what_it_would_at_the_top():
    rng, names = random.Random(7), ["a", "b", "a.py", "b.ts", "[id]"]
    folders = ["my app", "x[ab]", "{xa,xb}", "x*", "x?", "!x", "#x", "x\\a", "app/[slug]", "(shop)", "é"]
    pieces = [*names, "*", "**", "*.py", "{a,b}", "{a.py,b/b.ts}", "*.{py,ts}", "?", "[ab]"]
    inner = {"/".join(rng.choices(names, k=rng.randint(1, 3))) for _ in range(60)}
    everything = [f"{folder}/{path}" for folder in (*folders, "xa", "app/s", "z/my app") for path in inner]
    for _ in range(150):
        folder = f"{rng.choice(folders)}/"
        typed = Patterns(
            sign + rng.choice(["", "/"]) + "/".join(rng.choices(pieces, k=rng.randint(1, 2))) + rng.choice(["", "/"])
            for sign in ("", "!")[: rng.randint(1, 2)]
        )
        from_top = FolderIndex(folder, PathIndex(everything)).from_top(typed)
        assert covered(from_top, everything) == {folder + each for each in covered(typed, inner)}, typed.patterns


@pytest.mark.parametrize("top", [{}, {FILE: lesson(2, kind="domain", scope="web/")}])
def test_its_lessons_apply_in_the_folder_from_the_protected_branch(repo, top):
    repo.commit(CODE | top | {OURS: lesson(kind="incident", scope="fees.py")})
    route = route_of(repo, FEES)
    assert (route["level"], route["approvals"]["required_from"], route["warnings"]) == ("high", ["@dana"], [])
    assert [(each["id"], each["file"], each["line"]) for each in route["lessons"]] == [("L-001", OURS, 1)]
    assert (level_and_warnings(repo, "fees.py"), check(repo)["passed"]) == (("low", ""), True)
    repo.write({OURS: lesson(kind="domain", scope="cards/")})
    assert route_of(repo, FEES)["approvals"]["required_from"] == ["@dana"]


@pytest.mark.parametrize("typed", ["statement.py:12-14", "till/statement.py:12-14", "statement.py:12-14 @ abcdef1"])
def test_evidence_is_followed_from_the_commit_that_pinned_it(repo, typed):
    path = "till/statement.py"
    repo.commit({path: STATEMENT, "statement.py": STATEMENT, OURS: lesson(scope=None, evidence=typed)})
    repo.commit({path: f"import os\n{STATEMENT}"})
    (evidence,) = check(repo)["lessons"][0]["evidence"]
    assert (evidence["state"], evidence["path"], evidence["start"]) == ("moved", path, 13)
    repo.write({path: repo.read(path).replace("=ROUND_HALF_EVEN", "=None")})
    assert repo.route()["level"] == "high"


def test_evidence_that_moves_out_takes_the_lesson_no_further(repo):
    repo.commit({"till/statement.py": STATEMENT, OURS: lesson(scope="**", evidence="statement.py:12-14")})
    repo.commit({"till/statement.py": None, "web/statement.py": STATEMENT})
    repo.write({"web/statement.py": STATEMENT.replace("=ROUND_HALF_EVEN", "=None")})
    assert repo.route()["lessons"] == []
    assert repo.run("lessons", "for", "web/statement.py", "--format", "json").json("lessons")["lessons"] == []


@pytest.mark.parametrize(
    "text", [lesson(kind="incident", scope=None), "| scope | kind | why |\n|-|-|-|\n| fees.py | decision | tax |\n"]
)
def test_what_is_misread_raises_and_warns_only_in_the_folder(repo, text):
    repo.commit(CODE | {OURS: text})
    level, warnings = level_and_warnings(repo, FEES)
    assert (level, f"{OURS}, line" in warnings, level_and_warnings(repo, "fees.py")) == ("medium", True, ("low", ""))
    assert {each["path"] for each in check(repo)["problems"]} == {OURS}


EXCEPTION = {"kind": "exception", "expires": "2999-01-01"}


@pytest.mark.parametrize(
    ("other", "fields", "states"),
    [
        (FILE, {}, ["active", "stale"]),
        (FILE, EXCEPTION, ["stale", "stale"]),
        (f"web/{FILE}", {}, ["active", "active"]),
        (f"web/{FILE}", EXCEPTION, ["active", "stale"]),
    ],
)
def test_a_shared_id_loosens_nothing_and_weakens_no_other_file(repo, other, fields, states):
    repo.commit(CODE | {other: lesson(**{"kind": "incident", "scope": "fees.py", **fields})})
    repo.write({OURS: lesson(kind="domain", scope="**")})
    assert repo.route()["floor"] == "high"
    repo.commit()
    result = check(repo)
    assert [each["state"] for each in result["lessons"]] == states
    assert {OURS in each["text"] and other in each["text"] for each in result["problems"]} == {True}
    refused(repo.run("lessons", "show", "L-001"), OURS)


def test_an_id_that_main_has_taken_meanwhile_is_reported(repo):
    repo.commit(CODE)
    repo.git("branch", "feature")
    repo.commit({FILE: lesson(scope="web/")})
    repo.git("switch", "-q", "feature")
    repo.write({OURS: lesson(scope="**")})
    assert f"{OURS}, line 1: L-001 is used in {FILE} too" in repo.route()["warnings"][0]["text"]


FIRST, SECOND = lesson(5, scope="fees.py"), lesson(9, "Notes are plain text", scope="notes.txt")


@pytest.mark.parametrize(
    ("edit", "level"),
    [
        ({OURS: FIRST + lesson(2, scope="cards/") + SECOND}, "medium"),
        ({OURS: SECOND + FIRST}, "medium"),
        ({f"web/{FILE}": f"# Web\n\n{lesson(2, scope='**')}"}, "medium"),
        ({f"web/{FILE}": lesson(2, scope="**", **EXCEPTION)}, "high"),
        ({f"web/{FILE}": lesson(2, scope="../till/")}, "high"),
        ({OURS: FIRST}, "high"),
        ({OURS: None}, "high"),
        ({OURS: b"\xff"}, "high"),
        ({OURS: None, f"till/cards/{FILE}": FIRST + SECOND}, "high"),
        ({OURS: None, "till/review-lessons.md": FIRST + SECOND}, "high"),
        ({".gitattributes": "till/** linguist-vendored\n"}, "high"),
        ({"docs/review-lessons.md": "How we teach.\n"}, "low"),
    ],
)
def test_it_is_a_rule_file_in_which_only_teaching_is_cheap(repo, edit, level):
    repo.commit(CODE | {OURS: FIRST + SECOND, "AGENTS.md": f"See @{OURS}\n"})
    repo.write(edit)
    assert repo.route()["floor"] == level


def test_moving_the_folder_is_high(repo):
    repo.commit(CODE | {OURS: FIRST})
    repo.git("mv", "till", "checkout")
    assert f"renames or copies {OURS}" in repo.route()["reasons"][0]["text"]


def test_a_broken_file_stops_changes_in_its_folder_until_one_fixes_it(repo):
    repo.commit(CODE | {OURS: FIRST.encode("utf-16"), FILE: lesson(kind="incident", scope="web/")})
    assert (level_and_warnings(repo, "fees.py"), route_of(repo, "web/fees.py")["level"]) == (("low", ""), "high")
    assert [each["path"] for each in check(repo)["problems"]] == [OURS]
    assert f"{OURS} is not UTF-8" in repo.run("doctor").out
    repo.write({FEES: "rate = 2\n"})
    refused(repo.run("route"), OURS, "UTF-8")
    repo.write({OURS: FIRST})
    assert repo.route()["level"] == "high"


@pytest.mark.parametrize(("limit", "value"), [("MOST_FOLDER_FILES", 1), ("MOST_FOLDER_TEXT", len(FIRST) + 1)])
def test_past_a_limit_no_folder_pushes_out_another(repo, monkeypatch, limit, value):
    monkeypatch.setattr(lessons_files, limit, value)
    repo.commit(CODE | {OURS: FIRST, FILE: lesson(scope="web/")})
    repo.write({f"web/{FILE}": lesson(2, scope="**")})
    assert repo.route()["floor"] == "high"
    read = load_lessons(Commit(Repository(repo.path), repo.commit()))
    assert ([each.file for each in read.lessons], list(read.unreadable)) == ([FILE], [OURS, f"web/{FILE}"])
    repo.write({FEES: "rate = 2\n"})
    refused(repo.run("route"), "the limit is")


def test_vendored_and_fixture_copies_are_not_read(repo):
    copies = ["vendor/pay", "web/node_modules/pay", "tests/fixtures", "go/testdata/shop", "libs/theirs"]
    own = {"vendor": 2, "vendor/ours": 3, "tests": 4}
    attributes = "libs/theirs/** linguist-vendored\nvendor/ours/** -linguist-vendored\n"
    files = {f"{folder}/{FILE}": lesson(own.get(folder, 1), scope="**") for folder in (*copies, *own)}
    repo.commit(CODE | files | {FILE: lesson(scope="web/"), ".gitattributes": attributes})
    result = check(repo)
    assert (result["passed"], sorted(each["id"][-1] for each in result["lessons"])) == (True, ["1", "2", "3", "4"])
    assert {each["path"] for each in result["warnings"]} == {f"{folder}/{FILE}" for folder in copies}


@pytest.mark.parametrize(
    ("scope", "level", "passed", "is_reported"),
    [
        (FEES, "high", False, True),
        ("*.py", "high", False, True),
        ("**", "low", True, True),
        ("./**", "low", True, False),
    ],
)
def test_a_file_in_docs_that_is_about_the_whole_repository_says_so(repo, scope, level, passed, is_reported):
    repo.commit(CODE | {f"docs/{FILE}": lesson(kind="incident", scope=scope)})
    result = check(repo)
    texts = " ".join(each["text"] for each in (*result["problems"], *result["warnings"]))
    assert (route_of(repo, FEES)["level"], result["passed"], "outside docs/" in texts) == (level, passed, is_reported)


@pytest.mark.parametrize("has_commit", [True, False])
def test_a_typed_pin_follows_its_folder_and_a_move_does_not_freshen_it(repo, has_commit):
    commit = repo.commit({"src/till/statement.py": STATEMENT, "src/web/statement.py": "rate = 1\n"})
    pins = (f"statement.py:{lines}{f' @ {commit[:7]}' * has_commit}" for lines in ("12-14", "3"))
    repo.commit({f"src/{OURS}": "".join(lesson(at, scope="**", evidence=pin) for at, pin in enumerate(pins, 1))})
    repo.commit({"src/till/statement.py": STATEMENT.replace('"0.01"', '"0.05"')})
    for name, new_name in (("src", "lib"), ("lib", "app")):
        repo.git("mv", name, new_name)
        repo.commit()
    document, path = check(repo), "app/till/statement.py"
    assert (document["problems"], [each["state"] for each in document["lessons"]]) == ([], ["active", "stale"])
    repo.write({path: repo.read(path).replace("=ROUND_HALF_EVEN", "=None")})
    assert repo.route()["level"] == "high"
    repo.git("checkout", path)
    assert check(repo, "--write")["written"] == ["re-pinned L-001", "marked L-002 stale"]
    assert repo.run("lessons", "confirm", "2").code == 0
    assert check(repo, "--ref", "WORKTREE")["passed"]


@pytest.mark.parametrize(("target", "code"), [(f"../{FILE}", 0), (f"../web/{FILE}", 2), (FILE, 2), ("../fees.py", 2)])
def test_a_link_to_the_file_above_is_no_second_file(repo, target, code):
    repo.write(CODE | {FILE: lesson(scope="web/"), f"web/{FILE}": lesson(2, scope="**")})
    (repo.path / OURS).symlink_to(target)
    repo.commit()
    repo.write({FEES: "rate = 2\n"})
    assert (repo.run("route").code, check(repo, "--ref", "WORKTREE")["passed"]) == (code, code == 0)
