"""A decision that is walked around, moved or left behind, through the command line."""

from datetime import date

import pytest

from repos import Repo
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.router.applicable_lessons import find_applicable_lessons

FEES = """\
from decimal import ROUND_HALF_EVEN, Decimal

CENT = Decimal("0.01")
MODE = ROUND_HALF_EVEN


def card_fee(amount):
    fee = amount * Decimal("0.029")
    log(fee)
    return fee.quantize(CENT, rounding=MODE)
"""
FUNCTION = FEES[FEES.index("def ") :]
REPLACEMENT = "def card_fee(amount):\n    return round(amount * 0.029, 2)\n"
CHECKOUT = "from shop.fees import card_fee\n\n\ndef pay(order):\n    return order.total + card_fee(order.total)\n"


@pytest.fixture
def teach(tmp_path):
    def make(fields="- kind: decision", files=None, folder="", evidence="shop/fees.py:10"):
        repo = Repo.init(tmp_path / "repo")
        pinned = repo.commit(files or {"shop/fees.py": FEES, "web/checkout.py": CHECKOUT})
        pin = f"- evidence: {evidence.removeprefix(folder)} @ {pinned}\n" if evidence else ""
        lesson = f"## L-001 Fees round to even\n{fields}\n- why: the bank does.\n{pin}- taught by: @ana\n"
        repo.commit({f"{folder}REVIEW-LESSONS.md": lesson})
        repo.branch()
        return repo

    return make


def lesson_reasons(repo):
    return [reason for reason in repo.route()["reasons"] if reason["source"] == "lesson"]


def after_merging(repo):
    (lesson,) = repo.run("lessons", "check", "--ref", "HEAD", "--format", "json").json("lessons")["lessons"]
    return lesson["state"], lesson["evidence"][0].get("note") or lesson["evidence"][0]["path"]


def test_removing_the_last_call_on_disk_is_high_outside_the_scope(teach):
    repo = teach()
    repo.write({"web/checkout.py": CHECKOUT.replace("+ card_fee", "+ round")})
    (reason,) = lesson_reasons(repo)
    assert reason["level"] == "high"
    assert "removes the last call to card_fee" in reason["text"]


def test_another_edit_of_the_function_is_medium_and_names_the_teacher(teach):
    repo = teach()
    repo.commit({"shop/fees.py": FEES.replace("log(fee)", "log(amount)")})
    (reason,) = lesson_reasons(repo)
    assert reason["level"] == "medium"
    assert "@ana" in reason["text"]


def test_evidence_that_moved_before_the_change_is_still_guarded(teach):
    repo = teach()
    repo.git("switch", "-q", "main")
    moved = {"shop/fees.py": "RATE = 1\n", "shop/cards.py": FEES, "web/checkout.py": CHECKOUT.replace("fees", "cards")}
    repo.commit(moved)
    repo.branch("later")
    repo.commit({"web/checkout.py": "def pay(order):\n    return order.total\n"})
    assert [reason["level"] for reason in lesson_reasons(repo)] == ["high"]


@pytest.mark.parametrize(
    ("edit", "note"),
    [
        ({"shop/fees.py": None, "shop/fees.py.bak": FEES, "shop/new.py": REPLACEMENT}, "left only in shop/fees.py.bak"),
        ({"shop/fees.py": REPLACEMENT, "docs/archive/fees.py": FEES}, ""),
        ({"shop/fees.py": None, "docs/archive/fees.py": FEES}, "left only in docs/archive/fees.py"),
        (
            {"shop/fees.py": FEES.replace(FUNCTION, ""), "tests/test_fees.py": FUNCTION},
            "left only in tests/test_fees.py",
        ),
        ({"shop/fees.py": f"{FEES}\n\n{REPLACEMENT}"}, "a second card_fee replaces their function"),
        (
            {"shop/fees.py": f"{FEES}\n\ndef net(x):\n    return x - card_fee(x)\n\n\n{REPLACEMENT}"},
            "a second card_fee",
        ),
    ],
)
def test_evidence_that_is_left_behind_is_high_and_then_stale(teach, edit, note):
    repo = teach()
    repo.commit(edit)
    assert [reason["level"] for reason in lesson_reasons(repo)] == ["high"]
    state, found = after_merging(repo)
    assert state == "stale"
    assert note in found


def test_a_second_definition_that_keeps_the_first_leaves_it_active(teach):
    repo = teach()
    repo.commit({"shop/fees.py": f"{FEES}\n\nexact_fee = card_fee\n\n\n{REPLACEMENT}"})
    assert after_merging(repo) == ("active", "shop/fees.py")


def test_a_move_to_source_wins_over_a_copy_in_a_test(teach):
    repo = teach()
    repo.commit({"shop/fees.py": None, "tests/fees.py": FEES, "web/charges.py": FEES})
    assert after_merging(repo) == ("active", "web/charges.py")


def test_evidence_in_a_test_may_move_to_another_test(teach):
    repo = teach(files={"tests/test_a.py": FEES}, evidence="tests/test_a.py:10")
    repo.commit({"tests/test_a.py": None, "tests/unit/test_b.py": FEES})
    assert lesson_reasons(repo) == []
    assert after_merging(repo) == ("active", "tests/unit/test_b.py")


def test_a_copy_in_an_inline_test_is_stale(teach):
    function = "fn card_fee(fee: f64) -> f64 {\n    (fee * 100.0).round_ties_even() / 100.0\n}\n"
    repo = teach(files={"src/fees.rs": function}, evidence="src/fees.rs:2")
    repo.commit({"src/fees.rs": f"#[cfg(test)]\nmod tests {{\n{function}}}\n"})
    assert [reason["level"] for reason in lesson_reasons(repo)] == ["high"]
    assert after_merging(repo) == ("stale", "its lines are left only in a test in src/fees.rs")


def test_a_folders_lesson_and_its_evidence_stay_in_the_folder(teach):
    repo = teach(folder="shop/")
    repo.commit({"web/checkout.py": CHECKOUT.replace("+ card_fee", "+ round")})
    assert repo.route()["lessons"] == []
    repo.commit({"shop/fees.py": None, "web/fees.py": FEES})
    assert [reason["level"] for reason in lesson_reasons(repo)] == ["high"]
    assert after_merging(repo) == ("stale", "its lines are left only in web/fees.py, outside shop/")


def test_a_lesson_with_a_trigger_applies_at_a_match_and_at_its_evidence(teach):
    repo = teach("- kind: decision\n- scope: **/*.py\n- when: `round($$$)`")
    repo.write({"web/a.py": "x = 1\n", "shop/fees.py": f"{FEES}\n\nOTHER = 1\n"})
    assert repo.route()["lessons"] == []
    repo.write({"web/b.py": "x = round(1.5)\n", "shop/fees.py": FEES.replace("= ROUND_HALF_EVEN", "= None")})
    repository = Repository(repo.path)
    policy = load_policy(repository, find_protected(Refs(repository), "main"))
    (lesson,) = find_applicable_lessons(repo.change(), policy, date(2027, 1, 1))
    assert lesson.files == ("web/b.py", "shop/fees.py")
    assert [each.because for each in lesson.places] == ["redefines MODE, which its lines read", "adds `round($$$)`"]


@pytest.mark.parametrize(
    ("scope", "comment", "levels"),
    [("**/*.py", "# Rounds.", []), ("**/*.py", "# noqa: E501", ["high"]), ("**/*.py, shop/", "# Rounds.", ["high"])],
)
def test_a_comment_cannot_repeat_an_incident_that_names_no_place(teach, scope, comment, levels):
    repo = teach(f"- kind: incident\n- scope: {scope}", evidence="")
    repo.write({"shop/fees.py": FEES.replace("log(fee)", f"log(fee)  {comment}")})
    assert [reason["level"] for reason in lesson_reasons(repo)] == levels
