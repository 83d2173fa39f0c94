import random

import pytest

from review_loop.core.git.messages import FixGrade, fix_grade, message_text, revert_of, summary_of, without_trailers

GRADED = {
    FixGrade.SURE: [
        "Fix a crash in rounding",
        "fix(cart): totals are off by a cent (#12)",
        "SHOP-12: Prevent a double refund",
    ],
    FixGrade.LIKELY: [
        "SHOP-12: Reader hangs on close",
        "Don't 500 when the cart is empty",
        "Round half up\n\nThis was a regression in 2.1.",
        "Fix rounding and add a report",
        "Webhook integration. Fixes #93",
    ],
    FixGrade.POSSIBLE: [
        "Round half up\n\nFixes #12",
        "Fix deprecation in the release script",
        "fix: remove unused code",
    ],
    FixGrade.NONE: [
        "",
        "Add a weekly report",
        "Add a weekly report\n\nFixes #12",
        "Fix a typo",
        "Fix the flaky test",
        "Fix CI",
        "chore: fix the focus ring",
        "Bump the parser for CVE-2030-1234",
        'Revert "Fix a crash in rounding"',
        "Avoid the cache\n\nThis reverts commit 1234567.",
        "Merge pull request #3 from ann/fix-crash",
    ],
}


@pytest.mark.parametrize(("grade", "message"), [(grade, each) for grade in GRADED for each in GRADED[grade]])
def test_the_grade_of_a_message(grade, message):
    assert fix_grade(message) is fix_grade(message, with_guards=True) is grade


@pytest.mark.parametrize(
    "message", ["Keep orders and refunds in SQLite", "Escape names in search", "Update the parser to stop an XSS"]
)
def test_the_wording_of_a_guard_counts_only_on_request(message):
    assert fix_grade(message) is FixGrade.NONE
    assert fix_grade(message, with_guards=True) is FixGrade.LIKELY


def test_a_changelog_entry_can_show_a_fix_but_not_make_it_sure():
    assert fix_grade("Round half up") is FixGrade.NONE
    assert fix_grade("Round half up", changelog="Fix a crash in rounding") is FixGrade.LIKELY
    assert fix_grade("Refactor rounding", changelog="Fix a crash in rounding") is FixGrade.NONE


@pytest.mark.parametrize(
    ("message", "target"),
    [
        ('Revert "Cache carts"\n\nThis reverts commit ABCDEF1.', (("abcdef1",), "Cache carts")),
        ("SHOP-3: Back out the cache", ((), None)),
        ('Revert "Revert "Cache carts""', None),
        ('Reapply "Cache carts"\n\nThis reverts commit abcdef1.', None),
        ("Keep the revert button", None),
    ],
)
def test_what_a_revert_takes_back(message, target):
    assert revert_of(message) == target


def test_trailers_go_wherever_they_stand_and_nothing_else_does():
    chance = random.Random(1)
    trailers = ["Signed-off-by: Ann <a@x.org>", "Change-Id: I12", "git-svn-id: svn://x@1", "Reviewers: Bo, Cy"]
    prose = ["Fix a crash", "order-by: sort nulls last", "author: show the bio"]
    for _ in range(200):
        subject = chance.choice(prose)
        body = chance.choices([*trailers, "", "It was signed-off-by: nobody.", "Fixes: #12"], k=chance.randrange(6))
        kept = "\n".join([subject, *(line for line in body if line not in trailers)]).strip()
        assert without_trailers("\n".join(["", subject, *body])) == kept


def test_a_message_is_shortened_to_what_it_says():
    assert (
        summary_of("SHOP-1: Keep carts when the\nuser logs in. They were lost.") == "Keep carts when the user logs in"
    )
    assert summary_of("fix(cart): keep carts (#12)\n\nThey were lost.") == "keep carts"
    assert message_text("Keep carts\n\nThey were\nlost.\n\nAcked-by: Bo") == "Keep carts. They were lost."
    assert message_text("Keep carts\n\n* wip\n* more\n* done") == "Keep carts"
