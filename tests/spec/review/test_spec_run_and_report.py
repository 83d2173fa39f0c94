import pytest

from review_loop.spec.review import run as running
from reviews import Review, statuses

SPEC = "- Shipping is free from 50.\n- Below that it costs 5.\n"
FREE = "import shop\n\n\ndef test_r1_free():\n    assert shop.cost(50) == 0\n"
PAID = "\n\ndef test_r2_as_before_paid():\n    assert shop.cost(49) == 5\n"


def shown(report):
    return {each["name"]: each["shows"] for each in report["checks"]}


def test_what_each_kind_of_check_shows(shop):
    shop.write({"shop.py": shop.read("shop.py") + "\n\ndef gap(total):\n    return 50 - total\n"})
    spec = "".join(f"- Rule {number} of `cost`, `gap` and `refund()`.\n" for number in range(1, 15))
    review = Review(shop, spec)
    review.checks.write({"tests/broken.py": "import no_such_library\n\ndef test_r11_unloaded():\n    assert 1\n"})
    review.write("""\
import pytest
import shop
from shop import cost, gap, refund

def test_r1_new(): assert cost(50) == 0
def test_r2_true_before_too(): assert cost(1) == 5
def test_r3_as_before(): assert cost(1) == 5
def test_r4_new_name(): assert gap(40) == 10
def test_r5_wrong(): assert cost(50) == 1
def test_r6_named_by_the_spec(): assert refund(1) == 1
def test_r7_guessed_name(): assert shop.price(1) == 1
def test_r8_typo(): assert cots(1) == 1
def test_r9_raises_in_the_code(): assert cost(None) == 5
def test_r10_no_fixture(cart): assert cart
@pytest.mark.skip
def test_r12_skipped(): assert 0
def test_r12_new(): assert cost(60) == 0
""")
    review.seal("--not-checkable", "R13: it is about the docs")
    report = review.run()
    assert shown(report) == {
        "test_r1_new": "proves",
        "test_r2_true_before_too": "nothing",
        "test_r3_as_before": "holds",
        "test_r4_new_name": "proves",
        "test_r5_wrong": "fails",
        "test_r6_named_by_the_spec": "fails",
        "test_r7_guessed_name": "error",
        "test_r8_typo": "error",
        "test_r9_raises_in_the_code": "fails",
        "test_r10_no_fixture": "error",
        "test_r11_unloaded": "error",
        "test_r12_skipped": "nothing",
        "test_r12_new": "proves",
    }
    wanted = {"met": (1, 3, 4), "failed": (5, 6, 9), "unproven": (2, 7, 8, 10, 11, 12, 13, 14)}
    assert statuses(report) == {f"R{number}": status for status, numbers in wanted.items() for number in numbers}
    assert (review.code, report["verdict"], report["to_read"]["share"]) == (1, "failed", 1)
    for form in ("text", "markdown"):
        result = shop.run("spec", "report", "--format", form)
        assert result.code == 1
        assert "FAILED: R5, R6, R9 failed" in result.out.partition("\n")[0]
        assert all(
            text in result.out for text in ("has no `refund`", "it is about the docs", "on the base too", "Sandbox")
        )


def test_an_idle_import_of_a_new_name_proves_nothing(shop):
    shop.write({"shop.py": shop.read("shop.py") + "\n\nLIMIT = 50\n"})
    report = Review(shop, SPEC).finish("from shop import LIMIT, cost\n\ndef test_r2_paid():\n    assert cost(1) == 5\n")
    assert shown(report) == {"test_r2_paid": "nothing"}


def test_mutants_spare_lines_only_when_sealed_checks_catch_them(shop, tmp_path):
    (tmp_path / "mine.diff").write_text(
        "--- a/shop.py\n+++ b/shop.py\n@@\n-    return 5\n+    return 5 + total // 49\n"
    )
    review = Review(shop, SPEC)
    report = review.finish(FREE + PAID, "--plant", tmp_path / "mine.diff", budget=60)
    assert (review.code, report["verdict"], report["to_read"]["places"]) == (0, "met", [])
    assert [(x["checks"], x["tests"]) for x in report["mutants"] if x["kind"] == "patch"] == [("caught", "survived")]
    assert sorted(each["line"] for each in report["survivors"]) == [2, 3, 4]
    assert shop.run("spec", "report").out.count("\n") < 40

    review.write(FREE.replace("== 0", "== 0 + 0") + PAID)
    assert "edited after the last run" in shop.run("spec", "report").err
    report = review.run(budget=60)
    assert [each["written"] for each in report["checks"]] == ["edited", "sealed"]
    assert [each["after_reading"] for each in report["requirements"]] == [True, False]
    assert [(each["start"], each["why"]) for each in report["to_read"]["places"]] == [(2, "late")]
    assert "R1 met (after reading)" in shop.run("spec", "report").out


def test_a_change_that_moves_on_is_noticed_and_a_commit_is_not(shop):
    review = Review(shop, SPEC, "--base", "HEAD")
    review.finish(FREE + FREE.partition("\n")[2].replace("r1_free", "r2_wrong").replace("50", "1"))
    shop.commit()
    assert shop.spawn("spec", "report").code == 1
    shop.write({"shop.py": shop.read("shop.py").replace("50", "40")})
    result = shop.run("spec", "report")
    assert (result.code, "moved on since the last run (shop.py)" in result.err) == (3, True)
    review.write(FREE)
    report = review.run()
    assert report["moved_since_seal"] == ["shop.py"]
    assert statuses(report) == {"R1": "met", "R2": "unproven"}  # Removing a failing check does not make it met.
    assert report["checks"][-1]["written"] == "removed"


def test_removed_lines_other_files_and_a_new_function_are_left_to_read(shop):
    shop.commit({"old.py": "a = 1\n\nb = 2\n", "logo.png": b"\0"})
    shop.git("branch", "-f", "main")
    extra = "\n\ndef export(rows):\n    pass\n"
    shop.write({"shop.py": shop.read("shop.py") + extra, "old.py": None, "logo.png": b"\0\0", "rates.yml": "a: 1\n"})
    report = Review(shop, SPEC).finish(FREE)
    places = [(each["path"], each["lines"], each["why"]) for each in report["to_read"]["places"]]
    assert places == [
        ("shop.py", 2, "unrequested"),
        ("old.py", 2, "removed"),
        ("logo.png", 1, "not_text"),
        ("rates.yml", 1, "not_code"),
    ]
    assert [(each["start"], each["end"]) for each in report["unrequested"]] == [(7, 8)]


def test_a_check_that_kills_the_runner_costs_only_itself(shop):
    crash = "\n\ndef test_r2_crash():\n    import os\n    assert os._exit(7)\n"
    assert shown(Review(shop, SPEC).finish(FREE + crash)) == {"test_r1_free": "proves", "test_r2_crash": "error"}


def test_an_interruption_keeps_the_work_done(shop, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(running, "run_mutants", interrupt)
    review = Review(shop, SPEC)
    review.finish(FREE + PAID, budget=60)
    result = shop.run("spec", "report", "--format", "json")
    report = result.json("spec-report")
    assert (review.code, result.code, report["verdict"], report["to_read"]["share"]) == (3, 3, "incomplete", 1)
    assert statuses(report) == {"R1": "met", "R2": "met"}


def test_any_runner_that_writes_junit_xml(shop):
    review = Review(shop, SPEC, "--test", "sh -c 'exit 0'")
    assert "no JUnit XML" in review.finish(FREE + PAID)["checks"][0]["why"]
    report = review.run("--test", "python -m pytest --junit-xml={junit} {files}")
    assert statuses(report) == {"R1": "met", "R2": "met"}


@pytest.mark.usefixtures("go")
def test_in_go_a_missing_name_does_not_take_the_other_checks_with_it(repo):
    cost = "package cart\n\nfunc Cost(total int) int {\n\treturn 5\n}\n"
    repo.commit({"go.mod": "module shop\n\ngo 1.19\n", "cart/cart.go": cost})
    repo.write({"cart/cart.go": cost + "\nfunc Gap(total int) int {\n\treturn 50 - total\n}\n"})
    report = Review(repo, "- `Gap` counts down.\n- `Cost` is 5.\n- `Refund` pays.\n").finish("""\
package cart

import (
	"fmt"
	"testing"
)

func TestR1Gap(t *testing.T) { if Gap(40) != 10 { t.Error("gap") } }
func TestR2Cost(t *testing.T) { if Cost(1) != 5 { t.Error("cost") } }
func TestR3Refund(t *testing.T) { if fmt.Sprint(Refund(1)) != "1" { t.Error("refund") } }
""")
    assert shown(report) == {"TestR1Gap": "proves", "TestR2Cost": "nothing", "TestR3Refund": "fails"}


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_what_each_kind_of_check_shows_in_javascript(repo, node, runner):
    code = "exports.cost = (cart) => cart.items.length;\n"
    package = f'{{"scripts": {{"test": "{"vitest run --globals" if runner == "vitest" else runner}"}}}}'
    repo.commit({"package.json": package, ".gitignore": "node_modules/\n", "shop.js": code})
    node(repo.path)
    repo.write({"shop.js": code + "exports.gap = (total) => 50 - total;\n"})
    report = Review(repo, "- `gap`, `cost` and `refund` work.\n").finish("""\
const shop = require("../shop.js");
it("R1 new", () => expect(shop.gap(40)).toBe(10));
it("R1 wrong", () => expect(shop.gap(40)).toBe(11));
it("R1 named", () => expect(shop.refund(1)).toBe(1));
it("R1 guessed", () => expect(shop.price(1)).toBe(1));
it("R1 typo", () => expect(shpo.gap(1)).toBe(1));
it("R1 raises", () => expect(shop.cost({})).toBe(0));
""")
    assert list(shown(report).values()) == ["proves", "fails", "fails", "error", "error", "fails"]
