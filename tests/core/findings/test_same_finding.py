"""Whether two findings are the same."""

import random

import pytest

from review_loop.core.findings.finding import Finding, RecordedFinding, Severity
from review_loop.core.findings.matching import is_copy_of, is_same_complaint, is_same_finding, title_similarity

QUOTE = "send(user.email, order.total)"


def finding(title, line=10, path="a.py", body="", quote=QUOTE):
    return Finding(path, line, line, Severity.BUG, 0.9, title, body, quote)


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        (finding("Missing rounding of the amount"), finding("The amount is not rounded", 12), True),
        (finding("Missing rounding of the amount"), finding("The amount is not rounded", 13), False),
        (finding("Missing rounding of the amount"), finding("The amount is not rounded", path="b.py"), False),
        (finding("Missing rounding of the amount"), finding("A failure to deliver is swallowed"), False),
        (finding("`user` may be None", quote="user.email"), finding("`order` may be None", quote="order.total"), False),
        (finding("The order total leaks"), finding("The order total overflows"), False),
        (finding("Wrong"), finding("wrong"), True),
        (
            finding("Crash", body="A guest has no address, so the mailer raises at checkout."),
            finding("Unhandled case", body="At checkout the mailer raises for a guest, who lacks an address."),
            True,
        ),
    ],
)
def test_the_same_place_and_the_same_fault(first, second, is_same):
    assert is_same_finding(first, second) is is_same


def test_any_finding_is_itself_and_the_order_does_not_matter():
    chance, words = random.Random(1), ["user", "order", "leaks", "rounded", "rounding", "the", "null", "retry", "bug"]

    def any_finding():
        title, body, quote = (" ".join(chance.choices(words, k=chance.randrange(1, 6))) for _ in range(3))
        return finding(title, chance.randrange(1, 6), body=body, quote=quote)

    pairs = [(any_finding(), any_finding()) for _ in range(500)]
    assert {is_same_finding(first, second) for first, second in pairs} == {True, False}
    for first, second in pairs:
        assert is_same_finding(first, first)
        assert is_same_finding(first, second) == is_same_finding(second, first)
        assert 0 <= title_similarity(first.title, second.title) == title_similarity(second.title, first.title) <= 1


@pytest.mark.parametrize(
    ("title", "path", "code", "is_same"),
    [
        ("Prefer banker's rounding", "b.py", "x  = 1", True),
        ("Unused variable", "a.py", "x = 1", False),
        ("Rounding loses money", "a.py", "y = 2", True),
        ("Rounding loses money", "b.py", "y = 2", False),
        ("Rounding loses cents", "b.py", "y = 2", True),
    ],
)
def test_across_changes_the_words_must_be_closer_as_the_place_differs(title, path, code, is_same):
    earlier = RecordedFinding(1, None, finding("Rounding loses cents"), "x = 1", None, None, ())
    assert is_same_complaint(earlier, earlier._replace(finding=finding(title, path=path), code=code)) is is_same


@pytest.mark.parametrize(
    ("copy", "is_copy"),
    [
        (finding("The key [secret:0a1b] is logged"), True),
        (finding("The key [secret] is logged"), True),
        (finding("The key [secret] is logged", 11), False),
        (finding("The key [secret] is stored"), False),
        (finding("The key"), False),
    ],
)
def test_a_pasted_copy_may_have_a_secret_masked_differently(copy, is_copy):
    assert is_copy_of(copy, finding("The key [secret:0a1b] is logged")) is is_copy
