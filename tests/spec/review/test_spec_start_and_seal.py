import json
import random
import re
from pathlib import Path

import pytest

from reviews import PYTEST, Review

SPEC = "- Shipping is free from 50.\n- Below that it costs 5.\n- It should feel fast.\n"
CHECK = "import shop\n\n\ndef test_r1_free():\n    assert shop.cost(50) == 0\n"
LESSONS = """\
## L-001 Islands pay double
- scope: shop.py
- kind: domain
- why: the ferry charges us.
- taught by: @ruth

## L-002 Couriers ship free
- scope: shop.py
- kind: domain
- why: they carry it themselves.
- taught by: @ines
- status: stale

## L-003 Cents only
- scope: shop.py
- kind: convention
- why: floats drift.
- taught by: @ruth

## L-004 Refunds take a week
- scope: refunds.py
- kind: domain
- why: the bank is slow.
- taught by: @ruth
"""


def everything_under(folder):
    return "\n".join(file.read_text(encoding="utf-8") for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("arguments", "stdin", "fault"),
    [
        ([], None, "there is no spec"),
        (["-"], "\n", "is empty"),
        (["-"], "--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-a\n+b\n", "is a diff"),
        (["https://example.com/issues/1"], None, "cannot read"),
        (["tests"], None, "cannot read"),
    ],
)
def test_without_a_spec_nothing_starts(shop, arguments, stdin, fault):
    result = shop.run("spec", "start", *arguments, stdin=stdin)
    assert (result.code, result.out) == (2, "")
    assert fault in result.err
    assert not (shop.path / ".review-loop").exists()


def test_an_empty_change_starts_nothing(shop):
    shop.git("restore", ".")
    shop.write({"SPEC.md": SPEC})
    result = shop.run("spec", "start", "SPEC.md", "--format", "json")
    assert (result.code, result.json("spec-start")["empty"]) == (0, True)
    assert not (shop.path / ".review-loop").exists()


def test_with_no_way_to_run_tests_it_asks_for_one(repo):
    repo.commit({"cost.lua": "return 5\n"})
    repo.write({"cost.lua": "return 0\n"})
    result = repo.run("spec", "start", "-", stdin=SPEC)
    assert result.code == 2
    assert "--test" in result.err
    assert "return 0" not in Review(repo, SPEC, "--test", "busted").brief.read_text()


def test_lessons_come_from_the_protected_branch_and_stale_ones_are_questions(repo):
    repo.commit({**PYTEST, "shop.py": "a = 1\n", "REVIEW-LESSONS.md": LESSONS})
    repo.branch()
    repo.write({"shop.py": "a = 2\n", "REVIEW-LESSONS.md": LESSONS.replace("pay double", "pay nothing")})
    review = Review(repo, SPEC)
    taught = [(each["id"], each["lesson"], each["text"]) for each in review.started["requirements"][3:]]
    assert taught == [("R4", "L-001", "Islands pay double: the ferry charges us.")]
    asked = [(each["requirement"], each["lesson"], each["ask"]) for each in review.started["questions"]]
    assert asked == [("R3", None, None), (None, "L-002", "@ines")]
    brief = review.brief.read_text()
    assert "floats drift" in brief
    assert not re.search("Couriers|Refunds|pay nothing", brief)


BODIES = {
    "py": (
        ["def NAME(a, b=S):", "class NAME:\n  def run(self):", "@cache(S)\nasync def NAME():", "def _S():"],
        ["S = 1", "return S(N)", "# S", '"""S"""', "def S(): pass", "class S: S = N", "if S: raise S('S')", "import S"],
        "",
        ["NAME = N", "NAME: int = S(N)", "NAME = {'S': N}", "if S:\n  S = N", "print('S')"],
    ),
    "ts": (
        ["export function NAME(a, b = S) {", "export const NAME = async (a = N) => {", "function S() {"],
        [
            "const S = N;",
            "return S(N);",
            "// S",
            "function S() {}",
            "class S { S = N }",
            "interface S { S: 1 }",
            "`S`;",
        ],
        "}",
        [
            "export const NAME = N;",
            "export const NAME = { run() { return S(N) } };",
            "export const NAME = () => S(N);",
            "S(N);",
        ],
    ),
    "go": (
        ["func NAME(a int) int {", "func (c *Cart) NAME() {", "func zS() {"],
        ["S := N", "return S(N)", "// S", "type ZS struct{ ZS int }", "const ZS = N", "go func() { S() }()"],
        "}",
        ["const NAME = N", 'var NAME = map[string]int{"S": N}', "var NAME = func() int { return N }"],
    ),
}


@pytest.mark.parametrize("seed", range(3))
def test_no_line_of_a_body_reaches_the_workspace_or_the_output(shop, seed):
    chance, numbers = random.Random(seed), iter(range(10_000))
    fill = {"NAME": "Public{}", "S": "zq{}", "N": "7700{}7700"}
    files = {"tests/test_shop.py": shop.read("tests/test_shop.py") + "    assert S\n", "tests/test_new.py": "S\n"}
    for index in range(20):
        suffix = chance.choice(list(BODIES))
        heads, lines, end, values = BODIES[suffix]
        blocks = [
            "\n".join([chance.choice(heads), *(f"    {x}" for x in [*chance.choices(lines, k=4), lines[0]]), end])
            for _ in range(3)
        ]
        blocks += chance.choices(values, k=2)
        chance.shuffle(blocks)
        files[f"part{index}.{suffix}"] = "package shop\n" * (suffix == "go") + "\n".join(blocks) + "\n"
    files |= {"rates.json": '{"S": N}\n', "notes.md": "S\n", "query.sql": "select S\n"}
    shop.write(
        {
            name: re.sub(r"NAME|S\b|\bN\b", lambda found: fill[found[0]].format(next(numbers)), text)
            for name, text in files.items()
        }
    )
    printed = [shop.run("spec", "start", "-", "--format", form, stdin=SPEC).out for form in ("text", "markdown")]
    review = Review(shop, SPEC).write(CHECK)
    printed += [json.dumps(review.started), shop.run("spec", "report").err, json.dumps(review.seal())]
    shown = everything_under(shop.path / ".review-loop") + "\n".join(printed)
    assert re.findall(r"zq\d+|7700\d+7700|total >= 50", shown.replace(str(shop.path), "")) == []
    assert set(re.findall(r"Public\d+", "".join(map(shop.read, files)))) <= set(re.findall(r"Public\d+", shown))
    assert "assert cost(1) == 5" in review.brief.read_text()


def test_the_state_ignores_itself_and_is_found_from_a_subfolder(shop):
    Review(shop, SPEC).write(CHECK)
    assert shop.git("status", "--porcelain") == "M shop.py"
    assert shop.run("spec", "seal", folder="tests").code == 0


def test_the_state_can_be_moved(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("REVIEW_LOOP_HOME", str(tmp_path / "state"))
    assert Review(shop, SPEC).brief.is_relative_to(tmp_path / "state")
    assert not (shop.path / ".review-loop").exists()
    assert "not of this repository" in shop.clone(tmp_path / "other").run("spec", "seal").err


@pytest.mark.parametrize("name", [".review-loop/spec/1/session.json", ".Review-Loop/x", ".review-loop"])
def test_state_that_git_tracks_is_refused(shop, name):
    shop.commit({name: "{}"})
    result = shop.run("spec", "start", "-", stdin=SPEC)
    assert result.code == 2
    assert f"git tracks {name}" in result.err


def test_a_link_in_place_of_the_state_is_refused(shop, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (shop.path / ".review-loop").symlink_to(tmp_path / "elsewhere")
    assert "is a link" in shop.run("spec", "start", "-", stdin=SPEC).err
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_each_command_names_the_step_that_is_missing(shop):
    assert "spec start" in shop.run("spec", "seal").err
    review = Review(shop, SPEC)
    assert str(review.file) in shop.run("spec", "seal").err
    assert all("spec seal" in shop.run("spec", command).err for command in ("run", "report"))
    review.write(CHECK).seal()
    assert "already sealed" in shop.run("spec", "seal").err
    assert (shop.run("spec", "report").code, "spec run" in shop.run("spec", "report").err) == (3, True)
    (review.brief.parent.parent / "seal.json").write_text("{")
    assert "damaged" in shop.run("spec", "run").err
    assert shop.run("spec", "cancel", "--format", "json").json("spec-cancel")["cancelled"]
    assert "was cancelled" in shop.run("spec", "run").err
    assert review.file.read_text() == CHECK


def test_the_seal_says_which_requirements_have_no_check(shop):
    review = Review(shop, SPEC).write(CHECK)
    assert (review.seal("--dry-run")["sealed"], review.seal("--dry-run")["unchecked"]) == (False, ["R2", "R3"])
    assert "and a reason" in shop.run("spec", "seal", "--not-checkable", "R3").err
    shop.write({"shop.py": "def cost(total):\n    return 0\n"})
    result = shop.run("spec", "seal", "--not-checkable", "r3 = only a person can say", "--format", "json")
    assert "moved on" in result.err
    sealed = result.json("spec-seal")
    assert (sealed["unchecked"], sealed["not_checkable"]) == (["R2"], [{"id": "R3", "reason": "only a person can say"}])


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("tests/test_b.py", "def test_free():\n    assert 1\n", "test_b.py:1 test_free names no requirement"),
        ("tests/test_b.py", "def test_r9_free():\n    assert 1\n", "the last requirement is R3"),
        ("tests/test_b.py", "def test_r1_free():\n    cost(1)  # should assert\n", "asserts nothing"),
        ("tests/test_b.py", "def test_r1_free(:\n    assert 1\n", "does not parse"),
        ("tests/test_b.py", CHECK + CHECK, "the same name"),
        ("tests/test_b.py", CHECK.encode("utf-16"), "not UTF-8"),
        ("test_b.py", CHECK, "move it to tests/"),
        ("tests/test_shop.py", CHECK, "would replace"),
        ("shop.py", "cost = None\n", "would replace"),
    ],
)
def test_a_faulty_check_is_refused_while_it_can_still_be_fixed_blind(shop, name, text, fault):
    review = Review(shop, SPEC).write(CHECK)
    review.checks.write({name: text})
    result = shop.run("spec", "seal")
    assert result.code == 2
    assert fault in result.err
    assert "not sealed" in shop.run("spec", "run").err


def test_starting_again_keeps_the_old_checks_and_does_not_make_the_code_unseen(shop):
    Review(shop, SPEC)
    first = Review(shop, SPEC).write(CHECK)
    assert not first.seal()["protection"]["was_open_before"]
    assert Review(shop, SPEC).write(CHECK).seal()["protection"]["was_open_before"]
    assert first.file.read_text() == CHECK


def test_a_spec_inside_the_repository_is_no_part_of_the_change(shop):
    shop.write({"docs/spec.md": SPEC})
    Review(shop, Path("docs/spec.md"))
    assert json.loads(shop.read(".review-loop/spec/guard.json"))["hidden"] == ["shop.py"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            {"pkg/orders.py": "class Order:\n    country: str\n"},
            {"pkg/tax.py": "from pkg.orders import Order\ndef vat(order: Order): ...\n"},
        ),
        (
            {"pkg/__init__.py": "class Order:\n    country: str\n"},
            {"pkg/sub/tax.py": "from .. import Order\ndef vat(order: Order): ...\n"},
        ),
        (
            {"a/orders.ts": "export interface Order { country: string }\n"},
            {"b/tax.ts": 'import { Order } from "../a/orders.js";\nexport function vat(order: Order) {}\n'},
        ),
    ],
)
def test_the_brief_names_the_changed_files_and_shows_the_types_that_signatures_need(repo, old, new):
    repo.commit(old | {"rates.py": "def secret_helper(): ...\n"})
    repo.write(new | {"other.py": "from rates import secret_helper\n"})
    brief = Review(repo, SPEC, "--test", "pytest").brief.read_text()
    assert "country: str" in brief
    assert "secret_helper" not in brief
    assert all(f"`{name}`" in brief.partition("The change touches")[2].partition("\n")[0] for name in new)


def test_a_binary_file_keeps_the_digest_that_earlier_releases_stored(shop):
    shop.commit({"logo.png": b"\0\1"})
    Review(shop, SPEC)
    stored = json.loads(shop.read(".review-loop/spec/1/session.json"))["record"]["files"]
    assert stored["logo.png"] == "07c2e6eb88975640fa60882cdc630470673b111f70a95c566783dd1ac9882eae"


def test_checks_are_named_like_a_class_in_a_java_project_whose_tests_follow_no_naming(repo):
    repo.commit({"pom.xml": "", "src/test/java/Checks.java": "class Checks {}\n"})
    repo.branch()
    repo.commit({"src/main/java/Shop.java": "class Shop {}\n"})
    assert Review(repo, SPEC).file.name == "Requirements.java"
