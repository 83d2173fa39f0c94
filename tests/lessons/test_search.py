"""`lessons search`, and `lessons for` when it is given a question."""

import random

import pytest

from lesson_files import FILE, PATH, STATEMENT, edited, lesson, refused, teach
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.ranking.profiles import LessonProfile
from review_loop.core.lessons.ranking.questions import answers_to
from review_loop.core.lessons.ranking.terms import spelling_in, terms_in
from review_loop.lessons.search import is_question

LESSONS = [
    ("The report rounds card fees half-even", "the bank does, and we reconcile with it.", "fee * CARD_FEE_RATE"),
    ("Free shipping is judged before the discount", "vouchers took baskets under 50.", ""),
    ("Scripts print; they do not log", "we paste the output into a report.", ""),
    ("Imports use COPY, never the ORM", "the import took 40 minutes and timed out.", "cursor.copy_expert(sql)"),
    ("Gebühren werden monatlich abgerechnet", "die Bank will es so.", ""),
    ("退款必须经过审核", "去年出过事故。", ""),
    ("Merged stories share their comments", "readers lost the thread.", ""),
]
PROFILES = [
    LessonProfile.of(parse_lessons(lesson(number, title, why=why), FILE).lessons[0], [code], [])
    for number, (title, why, code) in enumerate(LESSONS, 1)
]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("why do we round this way?", [1]),
        ("Can someone explain why we're rounding like that?", [1]),
        ("why bankers rounding", [1]),
        ("why do we round prices?", [1]),
        ("where does cardFeeRate come from", [1]),
        ("why is shipping free over 50?", [2]),
        ("why no logging in scripts", [3]),
        ("why don't we use the ORM for importing?", [4]),
        ("copy_expert", [4]),
        ("report", [1, 3]),
        ("what does l-4 say?", [4]),
        ("Warum rechnen wir Gebuhren monatlich ab?", [5]),
        ("为什么退款要审核", [6]),
        ("how do merged stories work?", [7]),
        ("what is the story with tabs?", []),
        ("who owns shipping", [2]),
        ("why are the buttons round?", []),
        ("why do we use tabs in scripts?", []),
        ("why is the report queue on Postgres?", []),
        ("why do we use Kubernetes?", []),
        ("why do we do this?", []),
        ('" OR * NEAR( [a-z]+ \\ %s {0}', []),
    ],
)
def test_questions(question, expected):
    assert [int(found.id[2:]) for found in answers_to(question, PROFILES)] == expected


def test_any_text_has_terms_that_it_spells():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices([*"abAB_. 1é\u0308ßİЖ费用の(\\\udc80", "ing", "Fee"], k=30))
        assert all(spelling_in(text, term) for term in terms_in(text)), text
        answers_to(text, PROFILES)


def test_an_answer_has_the_why_the_code_and_who_to_ask(repo):
    teach(repo)
    for command in ("search", "why do we round this way?"), ("for", "why do we round this way?"):
        text = repo.run("lessons", *command).out
        assert all(part in text for part in ("L-001", "Why: the bank does.", "HALF_EVEN", "Who to ask: @dana"))
    found = repo.run("lessons", "search", "why", "round", "--format", "json").json("lessons")["lessons"]
    assert [(each["id"], each["ask"]) for each in found] == [("L-001", "@dana")]


def test_no_answer(repo):
    teach(repo)
    result = repo.run("lessons", "search", "why", "push", "with", "--force", "to", "Kubernetes?")
    assert (result.code, result.out.splitlines()[0]) == (0, "No lesson answers that, of the 1 lesson on main.")
    assert repo.run("lessons", "search", "Kubernetes", "--format", "json").json("lessons")["lessons"] == []
    refused(repo.run("lessons", "search", " "), "no question")
    refused(repo.run("lessons", "search", "why " * 9000), "10,000 characters")


def test_stale_and_retired_lessons_are_marked_and_other_refs_can_be_asked(repo):
    teach(repo)
    retired = lesson(2, "Round", status="retired", retired="@sam, 2026-05-01")
    repo.commit({PATH: edited(STATEMENT, "HALF_EVEN)", "HALF_UP)"), FILE: retired + repo.read(FILE)})
    text = repo.run("lessons", "search", "round").out
    assert text.index("Ask @dana: L-001 is stale") < text.index("It no longer holds. @sam, 2026-05-01")
    repo.write({FILE: lesson(3, "Parcels leave on weekdays")})
    assert "L-003" not in repo.run("lessons", "search", "parcels").out
    assert "L-003" in repo.run("lessons", "search", "parcels", "--ref", "WORKTREE").out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["why do we round this way"], True),
        (["why", "do", "we", "round"], True),
        (["why is shop/report.py so slow?"], True),
        (["为什么\uff1f"], True),
        (["old notes"], False),
        (["docs/user guide"], False),
        (["My Notes.md"], False),
        (["new.py", "other.py", "third.py"], False),
        (["shop/v?"], False),
        (["billing"], False),
    ],
)
def test_a_question_is_told_from_paths(arguments, expected):
    assert is_question(arguments, {"old notes"}) is expected
