"""Tying checks to requirements, and telling which were written after the seal."""

import pytest

from review_loop.spec.review.checks import compare_with_seal, parse_check_file
from review_loop.spec.review.checks_in_sandbox import check_named

PYTHON = """\
import shop

def order():
    return 50

def test_r1_free():
    assert shop.cost(order()) == 0

class TestR2:
    @pytest.mark.parametrize("n", [1])
    def test_paid(self, n):
        assert shop.cost(n) == 5
"""


def found(path, text):
    checks = parse_check_file(path, text.encode()).checks
    return [(check.name, check.requirements, check.guards_old_behaviour) for check in checks]


@pytest.mark.parametrize(
    ("path", "text", "wanted"),
    [
        ("test_a.py", PYTHON, [("test_r1_free", ("R1",), False), ("test_paid", ("R2",), False)]),
        ("test_a.py", "def test_R01_r12_as_before_x(): pass", [("test_R01_r12_as_before_x", ("R1", "R12"), True)]),
        ("test_a.py", "def test_r1_50_or_r2(): pass", [("test_r1_50_or_r2", ("R1",), False)]),
        ("test_a.py", "def test_for_r1(): pass", [("test_for_r1", (), False)]),
        ("a.check.ts", 'it("[R1, R2] as before: x", () => {})', [("[R1, R2] as before: x", ("R1", "R2"), True)]),
        ("a.check.ts", 'describe("R3", () => { test.each([1])("n %i", (n) => {}) })', [("n %i", ("R3",), False)]),
        ("a.check.js", "it.each`\n a\n ${1}\n`('R3 $a', () => {})", [("R3 $a", ("R3",), False)]),
        (
            "a_test.go",
            "package a\nfunc TestR4AsBefore(t *testing.T) {}\nfunc TestMain(m *testing.M) {}",
            [("TestR4AsBefore", ("R4",), True)],
        ),
        ("ATest.java", "class ATest { @Test void r5Free() {} void help() {} }", [("r5Free", ("R5",), False)]),
        ("a.rs", "#[test]\nfn r6_free() {}\n", [("r6_free", ("R6",), False)]),
        ("a_spec.rb", "it 'R7 is free' do\nend\n", [("R7 is free", ("R7",), False)]),
    ],
)
def test_a_check_is_tied_by_its_name(path, text, wanted):
    assert found(path, text) == wanted


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("\n", "\r\n", ["sealed", "sealed"]),
        ("== 0", "== 5", ["edited", "sealed"]),
        ("[1]", "[2]", ["sealed", "edited"]),
        ("return 50", "return 51", ["helpers_edited"] * 2),
        ("import shop", "import fake as shop", ["helpers_edited"] * 2),
        ("import shop", "import shop\nfrom fakes import shop", ["helpers_edited"] * 2),
        ("import shop", "import shop\nfrom fakes import *", ["helpers_edited"] * 2),
        ("import shop", "import os, shop", ["sealed"] * 2),
        ("import shop", "import shop\nshop.cost = None", ["helpers_edited"] * 2),
        ("import shop", "import os\nimport shop\n\ndef test_r3_new():\n    assert os\n", ["added", "sealed", "sealed"]),
        ("r1_free", "r3_free", ["added", "sealed", "removed"]),
    ],
)
def test_each_check_is_compared_with_its_seal(old, new, wanted):
    sealed, now = (parse_check_file("test_a.py", text.encode()) for text in (PYTHON, PYTHON.replace(old, new)))
    assert [written for _, written in compare_with_seal([sealed], [now])] == wanted


def test_a_file_of_helpers_added_later_touches_every_check():
    sealed = parse_check_file("test_a.py", PYTHON.encode())
    assert {
        written for _, written in compare_with_seal([sealed], [sealed, parse_check_file("conftest.py", b"x = 1")])
    } == {"helpers_edited"}


@pytest.mark.parametrize(
    ("reported", "line"),
    [("R1 free", 1), ("R1 free abroad", 2), ("R2 pays 5 (x)", 3), ("cart R1 free", 4), ("R1 fre", None)],
)
def test_a_runners_name_finds_its_check(reported, line):
    text = (
        'it("R1 free", f)\nit("R1 free abroad", f)\nit.each(rows)("R2 pays %i ($why)", f)\n'
        'describe("cart", () => it("R1 free", f))\n'
    )
    check = check_named(reported, parse_check_file("a.check.ts", text.encode()).checks)
    assert (check and check.line) == line
