"""The `when` field in a lessons file, and the kinds that another tool's files use."""

import pytest

from lesson_files import FILE, PATH, STATEMENT, check, lesson
from review_loop.core.lessons.lesson import Trigger
from review_loop.core.lessons.parse import parse_lessons

EXCEPTION = {"kind": "exception", "expires": "2999-01-01"}


def read(**fields):
    parsed = parse_lessons(lesson(**fields))
    return parsed.lessons[0], [each.line for each in parsed.problems], [each.line for each in parsed.warnings]


@pytest.mark.parametrize(
    ("fields", "covered"),
    [({}, [PATH, "ledger/a.ts"]), ({"scope": None}, [PATH, "web/new.py"]), ({"scope": None, **EXCEPTION}, [PATH])],
)
def test_a_trigger_widens_only_a_default_scope_and_never_an_exception(fields, covered):
    found, problems, warnings = read(when="`$X.save()`, removes `lock($$$)`", evidence=f"{PATH}:3", **fields)
    assert found.triggers == (Trigger("$X.save()"), Trigger("lock($$$)", removes=True))
    in_scope = list(filter(found.scope.matches, [PATH, "ledger/a.ts", "web/new.py"]))
    assert (in_scope, problems, warnings) == (covered, [], [])


def test_a_default_scope_gives_no_warning_for_suffixes_that_the_project_lacks(repo):
    repo.commit({PATH: STATEMENT, FILE: lesson(scope=None, when="`$X.save()`", evidence=f"{PATH}:3")})
    result = check(repo)
    assert (result["passed"], result["warnings"]) == (True, [])


@pytest.mark.parametrize("when", ["`$X.save()", "`a()` unless `b()`", "`$$$`", "a() or b()"])
def test_a_when_that_cannot_be_read_is_a_problem_at_its_line(when):
    found, problems, _ = read(when=when)
    assert (found.triggers, problems) == ((), [6])
    assert read(when=when, scope=None, evidence=f"{PATH}:3")[0].scope.matches("web/new.py")


def test_a_pattern_that_cannot_be_parsed_is_a_problem_in_its_own_file(repo):
    repo.commit({PATH: STATEMENT, f"ledger/{FILE}": lesson(kind="incident", scope="*.py", when="`save(((`")})
    assert [(each["path"], each["line"]) for each in check(repo)["problems"]] == [(f"ledger/{FILE}", 6)]
    repo.write({PATH: f"{STATEMENT}more = 1\n"})
    assert repo.route()["level"] == "high"


def test_a_trigger_with_no_scope_or_evidence_is_a_problem_and_still_finds_its_mistake(repo):
    repo.commit({PATH: STATEMENT, FILE: lesson(kind="incident", scope=None, when="`$X.save()`")})
    assert [each["text"] for each in check(repo)["problems"]] == ["L-001 has no scope"]
    repo.write({"web/new.py": "order.load()\n"})
    assert repo.route()["level"] == "low"
    repo.write({"web/new.py": "order.save()\n"})
    route = repo.route()
    assert (route["level"], [hit["path"] for hit in route["lessons"][0]["hits"]]) == ("high", ["web/new.py"])
    assert not read(when="`$X.save()`", scope=None, **EXCEPTION)[0].scope.matches("web/new.py")


@pytest.mark.parametrize("name", ["wehn", "whn", "trigger", "Triggers", "pattern", "when_added"])
def test_another_name_for_when_is_reported_and_never_guessed(name):
    found, problems, warnings = read(**{name: "`$X.save()`"})
    assert (found.triggers, problems, warnings) == ((), [], [6])
    assert read(**{name: "`$X.save()`"}, **EXCEPTION)[0].problems
    assert read(**{name: "`$X.save()`"}, when="`a()`")[2] == [6]


DATES = ["March 2026", "2026-03-02", "March (2026)", "Q3", "two years ago", "02.03.2026, in checkout.py"]
WORDS = ["in tests only", "v2.3", "on iOS", "PayPal", "deploying (always)", "in 2025, after the move to `celery`"]


@pytest.mark.parametrize("when", [*DATES, *WORDS, "`2026-03-02`"])
def test_a_when_in_words_leaves_the_lesson_as_it_was(when):
    found, problems, warnings = read(kind="incident", when=when)
    assert (found.triggers, problems, warnings) == ((), [], [6])
    assert bool(read(when=when, **EXCEPTION)[0].problems) == (when not in DATES)


@pytest.mark.parametrize(
    ("typed", "kind"),
    [("risk", "incident"), ("Quiet", "exception"), ("`glossary`", "domain"), ("gotcha", "convention")],
)
def test_another_tools_kinds_are_ours(typed, kind):
    found, problems, warnings = read(kind=typed, expires="2999-01-01")
    assert (found.kind, problems, warnings) == (kind, [], [])


@pytest.mark.parametrize("fields", [{}, {"expires": "2999-01-01", "taught_by": "the team"}])
def test_quiet_needs_an_expiry_and_a_person(fields):
    assert read(kind="quiet", **fields)[0].problems


def test_a_misspelt_kind_is_guessed_only_if_it_tightens():
    assert [read(kind=typed)[0].kind for typed in ("rsik", "quite", "quiet, risk")] == ["incident", "note", "incident"]


def test_a_risk_routes_as_an_incident_and_adding_a_quiet_is_high(repo):
    text = lesson(kind="risk", why="it lost money\n  for two days.", taught_by="dana (ledger lead), INC-7, 2026-03-18")
    repo.commit({PATH: STATEMENT, FILE: text})
    repo.write({PATH: f"{STATEMENT}more = 1\n"})
    route = repo.route()
    assert (route["level"], route["lessons"][0]["kind"], route["warnings"]) == ("high", "incident", [])
    repo.write({PATH: STATEMENT, FILE: text + lesson(2, kind="quiet", expires="2999-01-01")})
    assert repo.route()["floor"] == "high"
