"""A lessons file or a scope that is not read as its author meant says so, wherever it would have mattered."""

import json
import random

import pytest

from lesson_files import FILE, check, lesson
from review_loop.core.lessons.lesson import INTRODUCTION
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.scopes import PathIndex, interpret_scope
from review_loop.install.edit_hook.reply import lessons_for_edit

PAY, TAX, GUIDE, HOME = "shop/billing/pay.py", "shop/tax.py", "docs/user guide.md", "web/home.ts"
CODE = {PAY: "fee = 1\n", TAX: "rate = 1\n", GUIDE: "Hello\n", HOME: "let a = 1\n"}


def fitted(scope, **fields):
    (read,) = parse_lessons(lesson(scope=scope, **{"kind": "incident", **fields})).lessons
    found, misreadings = interpret_scope(read, PathIndex(CODE))
    return {path for path in CODE if found.scope.matches(path)}, misreadings


def routed(repo, path):
    repo.write({path: f"{CODE[path]}\n"})
    route = repo.route()
    repo.write({path: CODE[path]})
    return route["level"], " ".join(each["text"] for each in route["warnings"])


@pytest.mark.parametrize(
    ("scope", "files"),
    [
        *(
            (f"{PAY}{gap}{TAX}", {PAY, TAX})
            for gap in (" ", "\t", "\xa0", " | ", "|", " and ", " & ", " + ", ":", "<br>")
        ),
        (f"{PAY} / {TAX}", {PAY, TAX}),
        (f"{PAY}, and {TAX}.", {PAY, TAX}),
        ("pay.py:tax.py", {PAY, TAX}),
        (f"`{PAY} {TAX}`", {PAY, TAX}),
        (f"`{PAY}` or `{TAX}`", {PAY, TAX}),
        (f"`{PAY},{TAX}`", {PAY, TAX}),
        (f"[{PAY}, {TAX}]", {PAY, TAX}),
        (f'["{PAY}", "{TAX}"]', {PAY, TAX}),
        (f'"{PAY}" "{TAX}"', {PAY, TAX}),
        ("*.ts *.md", {HOME, GUIDE}),
        ("billing web", {PAY, HOME}),
        ("shop/** !shop/billing/", {TAX}),
        ("shop/ except shop/billing/", {TAX}),
        ("shop/**.py", {PAY, TAX}),
        ("shop/...", {PAY, TAX}),
        (GUIDE, {GUIDE}),
        (f"{GUIDE} {TAX}", {GUIDE, TAX}),
        (f"{PAY} (the fee)", {PAY}),
        (f"{PAY} # the fee", {PAY}),
        (f"{PAY}:1-3", {PAY}),
        (f"{PAY}::fee", {PAY}),
        (f"[pay]({PAY})", {PAY}),
        (f"https://example.com/acme/shop/blob/main/{PAY}#L1", {PAY}),
    ],
)
def test_a_scope_with_one_meaning_is_read_so(scope, files):
    assert fitted(scope) == (files, [])


@pytest.mark.parametrize(
    ("scope", "files", "cause"),
    [
        ("Shop/Billing/", {PAY}, "case"),
        ("*.TS", {HOME}, "case"),
        (f"/home/dana/work/{PAY}", {PAY}, "top of the repository"),
        ("/srv/shop/billing/pay.py", {PAY}, "top of the repository"),
        ("C:\\work\\shop\\tax.py", {TAX}, "top of the repository"),
        (f"../{TAX}", {TAX}, "top of the repository"),
        ("^shop/.*\\.py$", {PAY, TAX}, "regular expression"),
        ("shop/.*", {PAY, TAX}, "regular expression"),
        ("(billing|web)/", {PAY, HOME}, "regular expression"),
        (".*\\.tsx?", {HOME}, "regular expression"),
        ("shop.tax", {TAX}, "module"),
        (".ts", {HOME}, "extension"),
        ("everywhere", set(CODE), "not a path"),
    ],
)
def test_a_scope_in_another_notation_tightens_and_says_so_but_never_loosens(scope, files, cause):
    covered, (misreading,) = fitted(scope)
    assert (covered, misreading.problem.line, cause in misreading.problem.text) == (files, 2, True)
    covered, (misreading,) = fitted(scope, kind="exception", expires="2999-01-01")
    assert (covered, "matches no file" in misreading.problem.text) == (set(), True)


@pytest.mark.parametrize(
    "scope",
    [
        f"shop/ (except {TAX})",
        "shop/ (tests only)",
        "shop/ # only its tests",
        "shop/, tests only",
        f"{TAX}:late_fee",
        f"{TAX}:1-3",
        f"shop/ except {PAY}, {TAX}",
        f"shop/ - {TAX}",
        "shop/ *.py",
        f"web/, !{PAY} {TAX}",
        f"shop/, !{TAX}:late_fee",
    ],
)
def test_an_exception_whose_scope_says_more_than_paths_loosens_nothing(repo, scope):
    repo.commit(CODE | {FILE: lesson(kind="exception", scope=scope, expires="2999-01-01")})
    document = check(repo)
    assert (document["lessons"][0]["state"], [each["line"] for each in document["problems"]]) == ("stale", [2])


@pytest.mark.parametrize("scope", [f"{PAY} {TAX}", f'["{PAY}", "{TAX}"]', f"`{PAY}` and `{TAX}`.", "shop/** !web/"])
def test_an_exception_may_list_its_paths_in_any_way(scope):
    assert fitted(scope, kind="exception", expires="2999-01-01") == ({PAY, TAX}, [])


def test_add_does_not_widen_an_exception(repo):
    repo.commit(CODE)
    options = "--title", "T", "--kind", "exception", "--why", "w", "--taught-by", "@dana", "--expires", "2999-01-01"
    assert "not only paths" in repo.run("lessons", "add", *options, "--scope", "shop/ (tests only)").err
    assert "- scope: shop/\n" not in repo.read(FILE)


@pytest.mark.parametrize(
    "scope", [f"{PAY} (and {TAX})", f"{PAY} # also {TAX}", f"shop/ (except {TAX})", f"shop/ except {HOME}, {TAX}"]
)
def test_a_path_in_a_remark_is_never_dropped_silently(scope):
    covered, (misreading,) = fitted(scope)
    assert (covered, misreading.paths.matches(TAX)) == ({PAY, TAX}, True)


def test_paths_with_spaces_between_them_raise_the_route_and_cannot_be_dropped_cheaply(repo):
    repo.commit(CODE | {FILE: lesson(kind="incident", scope=f"{TAX} {HOME}")})
    assert [routed(repo, path) for path in (TAX, HOME, GUIDE)] == [("high", ""), ("high", ""), ("low", "")]
    repo.write({FILE: lesson(kind="incident", scope=TAX)})
    assert repo.route()["level"] == "high"


@pytest.mark.parametrize(
    ("fields", "at_tax", "at_home", "words"),
    [
        ({"scope": "shop/txa.py"}, "medium", "low", "line 2: L-001 has a scope that matches no file: shop/txa.py"),
        ({"scope": "src/shop/tax.py"}, "medium", "low", "did you mean **/shop/tax.py?"),
        ({"scope": "all of the shop code"}, "medium", "low", "did you mean shop?"),
        ({"scope": "anything with money"}, "medium", "medium", "matches no file"),
        ({"scope": "gone/**"}, "low", "low", "matches no file"),
        ({"scope": None}, "medium", "medium", "has no scope"),
        ({"scope": None, "scpoe": TAX}, "high", None, "`scpoe`, which is taken for `scope`"),
        ({"scope": None, "files": TAX}, "high", None, "`files`, which is taken for `scope`"),
        ({"kind": None, "type": "incident"}, "high", None, "`type`, which is taken for `kind`"),
        ({"kind": "incidnet"}, "high", None, "line 3: L-001 has the kind 'incidnet', which is taken for incident"),
        ({"kind": "past incident"}, "high", None, "taken for incident"),
        ({"kind": "convention, incident"}, "high", None, "taken for incident"),
        ({"kind": "outage"}, "medium", None, "unknown kind 'outage'"),
        ({"kind": None, "scope": f"{TAX}\n\n**Kind:** incident"}, "high", "low", "line 4: L-001 has a line `kind`"),
    ],
)
def test_a_misread_lesson_errs_toward_review_and_names_its_line(repo, fields, at_tax, at_home, words):
    repo.commit(CODE | {FILE: lesson(**{"kind": "incident", "scope": TAX} | fields)})
    level, warnings = routed(repo, TAX)
    assert (level, words in warnings) == (at_tax, True), warnings
    level, warnings = routed(repo, HOME)
    assert (level, bool(warnings)) == (at_home or "low", at_home is not None)


@pytest.mark.parametrize("fields", [{"kind": "exeption"}, {"staus": "retired"}, {"scope": None, "paths": TAX}])
def test_no_guess_makes_an_exception_active(repo, fields):
    repo.commit(CODE | {FILE: lesson(**{"kind": "exception", "scope": TAX, "expires": "2999-01-01"} | fields)})
    (read,) = check(repo)["lessons"]
    assert (read["kind"], read["state"]) != ("exception", "active")


RULE = "Never round the rate"
TABLE = f"| Id | Lesson | Files | Kind | Why |\n|-|-|-|-|-|\n| L-007 | {RULE} | `{TAX}` | incident | An audit. |\n"
UNREAD = [
    (TABLE, 3, "high"),
    (f"Rule | Where\n--- | ---\n{RULE} | {TAX}\n", 3, "medium"),
    (f"{RULE}. In `{TAX}` that failed an audit.\n", 1, "medium"),
    (f"- {RULE}. See {TAX}.\n", 1, "medium"),
    (f"1. **L-007** {RULE}\n   - scope: {TAX}\n   - kind: incident\n", 1, "high"),
    (f"**L-007 {RULE}**\n\n- scope: {TAX}\n- kind: incident\n- why: an audit.\n", 1, "high"),
    (f"####### L-007 {RULE}\n- scope: {TAX}\n- kind: incident\n", 1, "high"),
    (f"> ## L-007 {RULE}\n> - scope: {TAX}\n> - kind: incident\n", 1, "high"),
    (f"    ## L-007 {RULE}\n    - scope: {TAX}\n    - kind: incident\n", 1, "high"),
    (f"## {RULE}\n- scope: {TAX}\n- why: an audit.\n", 1, "medium"),
    (f"### {RULE}\n\n**Scope:** {TAX}\n**Kind:** incident\n", 1, "high"),
    (f"## {RULE}\n\nIt failed an audit in {TAX}.\n", 3, "medium"),
]


@pytest.mark.parametrize(("text", "line", "level"), UNREAD)
def test_lessons_in_another_form_fail_the_check_raise_the_route_and_become_drafts(repo, text, line, level):
    repo.commit(CODE | {FILE: f"{INTRODUCTION}\n{text}"})
    document = check(repo)
    assert (document["passed"], [each["line"] for each in document["problems"]]) == (False, [line + 5])
    assert routed(repo, TAX)[0] == level
    (draft,) = repo.run("lessons", "import", FILE, "--format", "json").json("lessons-import")["drafts"]
    assert (draft["title"], draft["scope"], draft["kind"] == "incident") == (RULE, [TAX], level == "high")


@pytest.mark.parametrize(("text", "line", "level"), UNREAD)
def test_they_are_noticed_beside_real_lessons_too(text, line, level):
    (misreading,) = parse_lessons(f"{text}\n{lesson()}").misreadings
    assert (misreading.problem.line, str(misreading.level), misreading.paths.matches(TAX)) == (line, level, True)


@pytest.mark.parametrize(
    "text",
    [
        "## Never retry a payment\n\nWe charged people twice.\n",
        f"## Rates\n- scope: {TAX}\n",
        f"- Never round in {TAX}.\n",
        "**L-007 Rates**\nThey are exact.\n",
        "L-007: rates are exact\n",
        f"## Payments\n\nLesson learned: never round down in {TAX}, it caused an incident.\n",
        f"## Payments\n\nNever round down in {TAX}; the bank has not yet changed its rule.\n",
        f"Never round down in {TAX}.\n",
    ],
)
def test_what_is_added_after_the_last_lesson_is_noticed(text):
    assert len(parse_lessons(lesson() + text).misread_for([TAX])) == 1


@pytest.mark.parametrize(
    "text",
    [
        "We round half to even, since the bank does.\n",
        "# Lessons\n\nLesson 1: the bank rounds half to even.\n",
        "One lesson we learned: the bank rounds half to even.\n",
        "The big lesson of March is that floats lose cents.\n",
        "# Lessons\n\n## Use decimals for all money\n",
        "- No floats\n- Always retry\n",
        f"```markdown\n{lesson()}```\n",
    ],
)
def test_a_file_of_prose_is_never_ok(repo, text):
    repo.commit(CODE | {FILE: text})
    assert repo.run("lessons", "check").out.startswith(("FAILED", "UNSURE"))
    assert f"{FILE}, line " in routed(repo, HOME)[1]


@pytest.mark.parametrize(
    "text",
    [
        INTRODUCTION,
        "# Lessons\n\nNone yet.\n",
        f"# Lessons\n\nAdd lessons below, like this:\n\n```\n{lesson()}```\n<!-- Never round in shop/tax.py -->\n",
        f"# Ours\n\nAsk in the channel, and always read docs/style.md first.\n\n{lesson()}",
        f"- [L-001](#l-001) Totals\n\n| Id | Title |\n|-|-|\n| L-001 | Totals |\n\n## Billing\n\n{lesson()}",
        f"{lesson()}We must revisit shop/tax.py in May.\n\n## Notes\n\nL-004 was merged into it.\n",
        f"## How to add one\n\n1. You must run `scripts/check` for each new lesson.\n\n{lesson()}",
        f"| ID | Scope | Kind | Summary |\n|-|-|-|-|\n| L-001 | {TAX} | decision | Rounding |\n\n{lesson()}",
        f"| Scope | Kind | ID |\n|-|-|-|\n| {TAX} | incident | [L-001](#l-001) |\n\n{lesson(status='retired')}",
        f"| ID | Scope | Kind | Status |\n|-|-|-|-|\n| L-002 | {TAX} | incident | retired |\n\n{lesson()}",
        f"| Kind | Reason |\n|-|-|\n| decision | on purpose |\n| incident | it broke |\n\n{lesson()}",
        f"- scope: the paths it covers\n- kind: decision, incident, owner\n- why: the reason\n\n{lesson()}",
        f"{lesson()}## History\n\n- L-002 was removed in March.\n",
        "# Lessons\n\nCopyright 2026 Acme Inc. All rights reserved.\n",
        "---\ntitle: Review lessons\nowner: payments\n---\n# Lessons\n",
        lesson(ticket="SHOP-1", source="D-1", score="5"),
    ],
)
def test_an_empty_file_and_ordinary_prose_stay_quiet(text):
    parsed = parse_lessons(text)
    assert (parsed.problems, parsed.warnings, parsed.misreadings) == ((), (), ())


@pytest.mark.parametrize(
    "name",
    ["REVIEW_LESSONS.md", "review-lessons.md", "REVIEW-LESSON.md", f"{FILE}.txt", "LESSONS.md", f".github/{FILE}"],
)
def test_lessons_under_another_name_are_reported_beside_the_empty_file(repo, name):
    repo.commit(CODE | {FILE: INTRODUCTION, name: lesson(kind="incident", scope=TAX)})
    assert [each["path"] for each in check(repo)["problems"]] == [name]
    assert routed(repo, TAX)[0] == "high"
    assert f"{name} is not read" in routed(repo, HOME)[1]
    assert repo.run("lessons", "import", name, "--format", "json").json("lessons-import")["drafts"][0]["scope"] == [TAX]


@pytest.mark.parametrize(
    "text",
    [
        "Maintained by the payments team. See CONTRIBUTING.md for the process.",
        "Our team keeps its reasons in one place. Ask Dana if you are unsure what belongs.",
        f"For example:\n\n```\n{lesson(scope=TAX)}```",
    ],
)
def test_what_may_be_an_introduction_is_a_warning(repo, text):
    repo.commit(CODE | {FILE: f"# Lessons\n\n{text}\n"})
    result = repo.run("lessons", "check")
    assert (result.code, result.out.split(":")[0], len(check(repo)["warnings"])) == (0, "UNSURE", 1)


@pytest.mark.parametrize(
    "fenced",
    [
        lesson(kind="incident", scope=TAX),
        f"- id: L-001\n  scope: {TAX}\n  kind: incident\n  why: an audit\n",
        f"- id: L-001\n  scope:\n    - {TAX}\n  kind: incident\n",
        f'[{{\n  "scope": ["{TAX}"],\n  "kind": "incident"\n}}]\n',
    ],
)
def test_fenced_lessons_about_real_files_are_not_taken_for_examples(repo, fenced):
    repo.commit(CODE | {FILE: f"# Ours\n\n```yaml\n{fenced}```\n"})
    assert (check(repo)["passed"], routed(repo, TAX)[0]) == (False, "high")
    repo.commit({TAX: None})
    assert repo.run("lessons", "check").out.startswith("OK")


@pytest.mark.parametrize("fields", ["- topic: variables\n- length: 10 min", "- type: video\n- status: draft\n- by: Al"])
def test_a_courses_lessons_are_not_ours(repo, fields):
    repo.commit(CODE | dict.fromkeys(("docs/lessons.md", "LESSONS.md"), f"# Lessons\n\n## L1: Intro\n{fields}\n"))
    assert (check(repo)["passed"], routed(repo, TAX)) == (True, ("low", ""))


def test_a_misnamed_file_in_a_folder_is_reported_to_changes_in_that_folder(repo):
    pages = {"docs/review-lessons.md": "We must write lessons.\n", "course/lessons.md": "Never divide by zero.\n"}
    repo.commit(CODE | pages | {"shop/REVIEW_LESSONS.md": lesson(kind="incident", scope="tax.py")})
    level, warnings = routed(repo, TAX)
    assert (level, "shop/REVIEW_LESSONS.md is not read" in warnings, routed(repo, HOME)) == ("high", True, ("low", ""))
    assert [each["path"] for each in check(repo)["warnings"]] == ["shop/REVIEW_LESSONS.md"]
    repo.write({"shop/REVIEW_LESSONS.md": None})
    assert repo.route()["level"] == "high"


@pytest.mark.parametrize(("text", "words"), [(TABLE, "line 3"), (lesson(kind="incident", scope="shop/txa.py"), "txa")])
def test_every_command_that_would_have_used_it_says_so(repo, text, words):
    repo.commit(CODE | {FILE: text})
    repo.write({TAX: "rate = 2\n"})
    for command in (
        "route",
        "gate --approvals -",
        "review --dry-run",
        "doctor",
        "lessons list",
        f"lessons for {TAX}",
        "lessons export agents",
    ):
        result = repo.run(*command.split(), stdin='{"author": "@a", "reviews": []}')
        assert words in result.out + result.err, command
    asked = {"root": str(repo.path), "texts": {TAX: ""}}
    said = json.loads(lessons_for_edit(json.dumps(asked)))
    assert [(words in each["text"], each["stops"]) for each in said["notices"]] == [(True, True)]


def test_add_splits_a_scope_and_tells_of_what_is_not_read(repo):
    repo.commit(CODE | {FILE: TABLE})
    options = "--title", "T", "--kind", "domain", "--why", "w", "--taught-by", "@dana", "--scope", f"{GUIDE} {TAX}"
    assert "line 3" in repo.run("lessons", "add", *options).err
    assert f"## L-008 T\n- scope: {GUIDE}, {TAX}\n" in repo.read(FILE)


def test_a_change_is_told_what_its_own_lesson_would_miss(repo):
    repo.commit(CODE | {FILE: INTRODUCTION})
    repo.write({FILE: f"{INTRODUCTION}\n{lesson(scope='shop/txa.py')}"})
    assert f"did you mean {TAX}?" in repo.route()["warnings"][0]["text"]


def test_any_scope_is_read_without_a_crash_and_a_miss_is_never_silent():
    chance, files = random.Random(14), PathIndex(CODE)
    pieces = [*CODE, *' ,|!()[]{}*.:#\\/^$?`"', "shop", "and", "except", ".*", "Tax"]
    for _ in range(1500):
        scope = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        (read,) = parse_lessons(lesson(scope=scope)).lessons
        found, misreadings = interpret_scope(read, files)
        assert all(found.scope.matches(path) for path in CODE if read.scope.matches(path) and "!" not in scope), scope
        assert misreadings or read.problems or "!" in scope or "except" in scope or any(map(found.scope.matches, CODE))
