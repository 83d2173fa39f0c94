import random
from datetime import date

import pytest

from lesson_files import FILE, PATH, STATEMENT, check, edited, lesson, refused
from review_loop.core.lessons import values
from review_loop.core.lessons.lesson import Pin
from review_loop.core.lessons.parse import parse_lessons
from review_loop.lessons.editing.file import LessonsEditor, lesson_lines

CLEAN = """\
## L-003 Totals round half to even
- scope: shop/__init__.py, **/*.py
- kind: decision
- why: the bank rounds this way, and we reconcile against it.
- evidence: shop/__init__.py:4-5 @ 9c41e07
- taught by: @dana, review of PR #88, 2026-03-02
- expires: 2027-03-01
- status: active
"""
PIN = "shop/__init__.py:4-5 @ 9c41e07"
FORMS = [
    ("\n", "\r\n"),
    ("\n", "\r"),
    ("\n", "  \n"),
    ("## L", "# Lessons\n\nSome prose.\n\n- a bullet: of prose\n\n## L"),
    ("\n- ", "\n* "),
    ("\n- ", "\n+ "),
    ("\n- ", "\n\n- "),
    ("\n- ", "\n1. "),
    ("\n- ", "\n-\xa0"),
    ("- why:", "- **why:**"),
    ("- why:", "- **Why**:"),
    ("- why:", "- Why :"),
    ("- kind: ", "- Kind:"),
    ("decision", "`Decision`"),
    ("active", "Active. <!-- checked -->"),
    ("taught by", "taught-by"),
    ("taught by", "Taught_By"),
    ("@dana", "`@dana`"),
    ("@dana", "Dana Ortiz (@dana)"),
    ("@dana", "[@dana](https://example.com/dana)"),
    ("L-003", "L-3"),
    ("L-003", "L-003:"),
    ("L-003", "L-003 \u2014"),
    ("L-003", "**L-003**"),
    ("## L", "### L"),
    ("## L", "##L"),
    ("## L", "<details>\n## L"),
    ("way, and", "way,\nand"),
    ("way, and", "way,\n    and"),
    (PIN, f"`{PIN}`"),
    (PIN, "`shop/__init__.py:4-5` @ `9c41e07`"),
    (PIN, "shop/__init__.py:4\u20135@9c41e07"),
    (PIN, "shop/__init__.py#L4-L5 @ 9C41E07"),
    (PIN, ".\\shop\\__init__.py:4-5 @ 9c41e07"),
    (PIN, "shop/__init__.py:4-5\n  @ 9c41e07"),
    (PIN, f"\n  - {PIN}"),
    (PIN, "https://github.com/acme/shop/blob/9c41e07/shop/__init__.py#L4-L5"),
    (PIN, "https://github.com/acme/shop/blob/9c41e07/shop/__init__.py#L4\u2013L5"),
    (PIN, "shop/__init__.py lines 4 to 5 @ 9c41e07"),
    (PIN, "[here](https://github.com/acme/shop/blob/9c41e07/shop/%5F_init__.py?plain=1#L4C2-L5C9)"),
    ("shop/__init__.py, **/*.py", "`shop/__init__.py`, `**/*.py`"),
    ("shop/__init__.py, **/*.py", "`shop/__init__.py, **/*.py`"),
    ("shop/__init__.py, **/*.py", '"shop/__init__.py", "**/*.py"'),
    ("shop/__init__.py, **/*.py", "shop/\\_\\_init\\_\\_.py, \\*\\*/\\*.py"),
    ("shop/__init__.py, **/*.py", "\n  - shop/__init__.py\n  - **/*.py"),
    ("shop/__init__.py, **/*.py", "shop/__init__.py,\n**/*.py"),
    ("- status: active\n", ""),
    ("- status: active\n", "- status: active\nProse right below.\n"),
    ("- status: active\n", "- ticket: SHOP-1\n\n```\n## L-009 Fenced\n```\n\n<!--\n## L-010 Hidden\n- why: no\n-->\n"),
    ("2027-03-01", "1 March 2027"),
    ("2027-03-01", "March 1st, 2027"),
    ("2027-03-01", "2027/03/01"),
]


def meaning(text):
    parsed = parse_lessons(text)
    assert (parsed.problems, parsed.warnings) == ((), ())
    return [
        (x.id, x.title, x.kind, x.scope.patterns, x.why, x.pins, x.teacher, x.expires, x.status) for x in parsed.lessons
    ]


def test_the_clean_form():
    assert meaning(CLEAN) == [
        (
            "L-003",
            "Totals round half to even",
            "decision",
            ("shop/__init__.py", "**/*.py"),
            "the bank rounds this way, and we reconcile against it.",
            (Pin("shop/__init__.py", 4, 5, "9c41e07"),),
            "@dana",
            date(2027, 3, 1),
            "active",
        )
    ]


@pytest.mark.parametrize(("old", "new"), FORMS)
def test_reads_the_same_as_the_clean_form(old, new):
    assert old in CLEAN
    assert meaning(CLEAN.replace(old, new)) == meaning(CLEAN)


def test_a_byte_order_mark_through_the_command_line(repo):
    repo.commit({PATH: STATEMENT, FILE: "\ufeff" + lesson()})
    assert [each["state"] for each in check(repo)["lessons"]] == ["active"]


def test_several_places():
    assert values.read_pins(["a.py:4, 7-9, app/[id]/page.tsx:1 @ 9c41e07"]) == [
        Pin("a.py", 4, 4, "9c41e07"),
        Pin("a.py", 7, 9, "9c41e07"),
        Pin("app/[id]/page.tsx", 1, 1, "9c41e07"),
    ]


@pytest.mark.parametrize(
    ("broken", "line", "words"),
    [
        (lesson(why=None), 1, "L-001 has no why"),
        (lesson(kind=None), 1, "has no kind"),
        (lesson(scope=None), 1, "has no scope"),
        (lesson(expires="03/04/2027"), 6, "is ambiguous: it could be 2027-03-04 or 2027-04-03"),
        (lesson(expires="soon"), 6, "is not a date"),
        (lesson(status="actve"), 6, "unknown status"),
        (lesson(evidence="see the PR"), 6, "not a place"),
        (lesson(evidence=f"{PATH}:9-4"), 6, "not a place"),
        (lesson(kind="exception"), 1, "no expiry"),
        (lesson(kind="exception", expires="2999-01-01", taught_by="2026-03-02"), 5, "names no person"),
        (lesson() + "- why: again\n\n", 7, "second why"),
        (lesson().replace("L-001 ", ""), 1, "no id"),
        ("```\n", 1, "code fence is never closed"),
        ("<!-- note\n", 1, "comment is never closed"),
        ("<<<<<<< HEAD\n=======\n>>>>>>> other\n", 1, "conflict"),
    ],
)
def test_a_malformed_lesson_is_a_problem_with_a_line_and_hides_no_other(repo, broken, line, words):
    repo.commit({PATH: STATEMENT, FILE: broken + lesson(2, "Sound")})
    document = check(repo)
    (problem,) = document["problems"]
    assert (problem["line"], document["passed"]) == (line, False)
    assert words in problem["text"]
    assert [each["id"] for each in document["lessons"] if each["state"] == "active"] == ["L-002"]


def test_an_unknown_kind_and_a_scope_that_matches_nothing_are_warnings(repo):
    repo.commit({PATH: STATEMENT, FILE: lesson(kind="folklore", scope="ledger/, gone/**")})
    document = check(repo)
    assert (document["passed"], document["lessons"][0]["kind"]) == (True, "note")
    assert [(each["line"], each["text"][-7:]) for each in document["warnings"]] == [(2, "gone/**"), (3, " a note")]


def test_a_file_past_the_limit_or_in_another_encoding_is_refused(repo):
    for content, words in (("x" * 10_000_001, "10 MB"), (edited(lesson(), "bank", "bänk").encode("latin-1"), "line 4")):
        repo.commit({FILE: content})
        refused(repo.run("lessons", "check"), words)
        refused(repo.run("lessons", "check", "--ref", "WORKTREE"), words)


PIECES = [
    "a",
    "b c",
    "\n",
    "\n\n",
    "## L-999 x",
    "- status: retired",
    "```",
    "<!--",
    "-->",
    "\\",
    "=======",
    "<<<<<<< x",
    "é",
    "*",
    "`",
]


def test_whatever_a_why_holds_it_stays_one_why():
    chance = random.Random(4)
    for _ in range(400):
        lines = "".join(chance.choices(PIECES, k=chance.randint(1, 9))).split("\n")
        why = "x" + "\n".join(line.strip() for line in lines).strip()
        while "\n\n\n" in why:
            why = why.replace("\n\n\n", "\n\n")
        draft = LessonsEditor(lesson() + lesson(3))
        draft.insert(
            lesson().count("\n"),
            lesson_lines("L-002", "New", {"scope": ["a"], "why": values.write_text(why), "kind": ["domain"]}),
        )
        parsed = parse_lessons(str(draft))
        assert [(x.id, x.status) for x in parsed.lessons] == [(f"L-00{n}", "active") for n in (1, 2, 3)], why
        assert (parsed.lessons[1].why, parsed.problems) == (why, ())


def test_any_path_reads_back_as_written():
    chance = random.Random(5)
    for _ in range(1500):
        path = "".join(
            chance.choices([*"ab ,;`\"'\\\t\n*_{}()[]<#@:-1é請", "a/b", "<!--", ".a:1"], k=chance.randint(1, 6))
        )
        pins = [Pin(path, 4, 5, "9c41e07", "fp1:AB+/"), Pin("b.py", 1, 1, "9c41e07")]
        assert values.read_pins([values.write_pins(pins)]) == pins
        assert values.read_scope([values.write_scope([path, "b"])]) == [path, "b"]


def test_no_damage_to_a_file_crashes_the_parser():
    chance = random.Random(6)
    for _ in range(600):
        text = CLEAN * 2
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(text))
            text = (
                text[:at]
                + chance.choice([*PIECES, "", ":", ",", '"', "\r", "\f", "9" * 30])
                + text[at + chance.randrange(9) :]
            )
        assert all(1 <= problem.line <= len(text.splitlines()) for problem in parse_lessons(text).problems)
