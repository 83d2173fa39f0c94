"""Nothing is called met, failed or safe to skip without evidence."""

import pytest

from review_loop.core.languages.syntax.stubs import stub_lines
from review_loop.core.languages.syntax.tree import Tree
from review_loop.core.languages.table import language_of
from review_loop.spec.review.checks import parse_check_file
from reviews import PYTEST, Review, statuses

FREE = "import shop\n\n\ndef test_r1_free():\n    assert shop.cost(50) == 0\n"


def test_a_replaced_guard_and_an_edited_default_are_left_to_read(repo):
    old = "def refund(user, n, mode=UP):\n    assert user.is_admin, 'admins only'\n    return n\n"
    new = "def refund(user, n, mode=DOWN):\n    n = n * 2\n    return n\n"
    repo.commit({**PYTEST, "shop.py": f"UP, DOWN = 1, 2\n{old}"})
    repo.write({"shop.py": f"UP, DOWN = 1, 2\n{new}"})
    check = "import shop\ndef test_r1_twice(): assert shop.refund(None, 3) == 6\n"
    report = Review(repo, "A refund is doubled.").finish(check, budget=60)
    assert report["verdict"] == "met"
    assert [(each["start"], each["why"]) for each in report["to_read"]["places"]] == [(2, "removed"), (2, "unplanted")]


@pytest.mark.parametrize(("added", "wanted"), [("as_before_x", ("unproven", False)), ("other", ("met", True))])
def test_dropping_a_failing_check_never_passes_unmarked(shop, added, wanted):
    review = Review(shop, "Shipping is free from 50.")
    review.write(FREE + "def test_r1_fails(): assert shop.cost(1) == 0\n").seal()
    (found,) = review.write(FREE + f"def test_r1_{added}(): assert shop.cost(1) == 5\n").run()["requirements"]
    assert (found["status"], found["after_reading"]) == wanted


def test_what_the_change_takes_out_of_its_spec_or_leaves_unproven_is_asked_about(shop):
    shop.git("stash")
    shop.commit({"SPEC.md": "- Free from 50.\n- Guests pay.\n- Debts are refused.\n"})
    shop.git("branch", "-f", "main")
    shop.git("stash", "pop")
    shop.write({"SPEC.md": "- Free from 50.\n- Guests pay.\n\n## Out of scope\n- Boats\n"})
    report = Review(shop, shop.path / "SPEC.md").finish(FREE)
    assert ["Debts are refused" in each["text"] for each in report["questions"]] == [True]
    said = " ".join(shop.run("spec", "report").out.split())
    assert all(text in said for text in ("1 question", "see whether the code does R2", "the spec's line 5"))


@pytest.mark.parametrize(
    ("path", "body", "asserts"),
    [
        ("test_a.py", "expected = 6; tax(3) == expected", False),
        ("test_a.py", "self.assertEqual(tax(3), 6)", True),
        ("test_a.py", "with pytest.raises(ValueError): tax(3)", True),
        ("a.check.ts", "expect(tax(3).total === 6);", False),
        ("a.check.ts", "const tax = require('./tax'); tax(3);", False),
        ("a.check.ts", "await expect(tax(3))\n.resolves.toBe(6);", True),
        ("a.check.ts", "assert.equal(tax(3), 6);", True),
    ],
)
def test_what_counts_as_asserting(path, body, asserts):
    text = f"def test_r1():\n    {body}\n" if path.endswith(".py") else f"it('R1', async () => {{ {body} }})"
    assert [check.asserts for check in parse_check_file(path, text.encode()).checks] == [asserts]


def test_code_that_does_not_load_is_not_the_checks_fault(shop):
    shop.write({"shop.py": "RATE = Decimal(2)\n" + shop.read("shop.py")})
    report = Review(shop, "Free from 50.").finish(FREE)
    assert "the code under review does not load, at shop.py:1" in report["requirements"][0]["why"]
    assert "Next: tell the author" in shop.run("spec", "report").out


def test_a_check_that_misuses_sound_code_fails_no_requirement(shop):
    report = Review(shop, "- `cost` takes a `total`.\n- It is 5.\n").finish(
        "import shop\ndef test_r1_a(): assert shop.cost(1).total\nasync def test_r2_a(): assert shop.cost(1) == 5\n"
    )
    assert statuses(report) == {"R1": "unproven", "R2": "unproven"}


def test_a_mistyped_command_loses_nothing_and_own_mutants_stay(shop, tmp_path):
    (tmp_path / "mine.diff").write_text("--- a/shop.py\n+++ b/shop.py\n@@\n-        return 0\n+        return -0\n")
    review = Review(shop, "Free from 50.")
    review.finish(FREE, "--plant", tmp_path / "mine.diff")
    assert shop.run("spec", "run", "--test", "pytst").code == 2
    assert shop.run("spec", "report").out.startswith("MET")
    assert [each["kind"] for each in review.run()["mutants"]].count("patch") == 1
    shop.write({"shop.py": shop.read("shop.py").replace("return 0", "return int()")})
    assert "earlier runs were dropped" in review.run()["notes"][0]


def test_a_diff_with_no_header_stays_out_of_the_brief(shop):
    review = Review(shop, "Free from 50.\n\n```diff\n+    if total >= 50:\n```\n")
    assert "total >= 50" not in review.brief.read_text()


@pytest.mark.parametrize(
    ("language", "source", "wanted"),
    [
        (
            language_of("a.ts"),
            "export class A { static zero = () => 77; static MAX = 77 }",
            ["static zero = () =>", "static MAX"],
        ),
        (
            language_of("a.ts"),
            "export default { get(n) { return 77 }, put: (m) => 77, zq: 77 }",
            ["get(n)", "put: (m) =>"],
        ),
        (
            language_of("a.py"),
            "class _A:\n  def total(self): 77\n  def _zq(self): 77\nclass B(_A): pass",
            ["def total(self)"],
        ),
        (
            language_of("a.py"),
            "Q = namedtuple('Q', 'total tax')\nR = namedtuple('R', 'a', defaults=[77])",
            ["total tax"],
        ),
    ],
)
def test_signatures_are_enough_to_make_the_call(language, source, wanted):
    shown = "\n".join(stub_lines(Tree(source, language)))
    assert all(each in shown for each in wanted), shown
    assert ("77" in shown, "zq" in shown) == (False, False)
