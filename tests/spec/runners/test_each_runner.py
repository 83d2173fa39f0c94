"""Each runner with no config: a whole run, a chosen file, a file that does not build, and the canary."""

import json

import pytest
from workspaces import mutate, outcomes, workspace_for

from review_loop.core.errors import Failure

PYTEST = """
import pytest

@pytest.fixture
def broken(): raise OSError
class TestCart:
    @pytest.mark.parametrize("text", ["a::b [é]", "c.d"])
    def test_text(self, text): assert text != "c.d"
def test_set_up(broken): pass
@pytest.mark.skip
def test_later(): pass
"""


def test_pytest(repo):
    repo.commit({"api/setup.cfg": "", "api/tests/test_a b.py": PYTEST, "api/tests/test_bad.py": "def ("})
    odd = "tests/test_a b.py::TestCart::test_text[a::b [\\xe9]]"
    with workspace_for(repo, "api/shop.py") as workspace:
        whole = workspace.run()
        assert outcomes(whole) == {
            odd: "passed",
            "tests/test_a b.py::TestCart::test_text[c.d]": "failed",
            "tests/test_a b.py::test_set_up": "error",
            "tests/test_a b.py::test_later": "skipped",
            "tests/test_bad.py": "unbuilt",
        }
        assert whole.summary.startswith("api/tests/test_bad.py did not build: SyntaxError")
        chosen = workspace.run(["api/tests/test_a b.py"], stop_at_first=True)
        assert outcomes(chosen) == {odd: "passed", "tests/test_a b.py::TestCart::test_text[c.d]": "failed"}
        workspace.copy.write("api/conftest.py", "import no_such_library")
        assert workspace.run().summary.startswith("api/conftest.py did not build: ModuleNotFoundError")


JAVASCRIPT = """
describe("cart (a+b)", () => {
  it("is free", () => expect(isFree(50)).toBe(true));
  it("is free too", () => expect(isFree(1)).toBe(true));
  it.skip("later", () => {});
});
"""
MODULES = {
    "vitest": ("export const isFree =", 'import {describe, expect, it} from "vitest";\nimport {isFree} from "./shop";'),
    "jest": ("exports.isFree =", 'const {isFree} = require("./shop");'),
}


@pytest.mark.parametrize("runner", MODULES)
def test_javascript(repo, node, runner, each_sandbox):
    export, imports = MODULES[runner]
    manifest = {"scripts": {"test": f"eslint . && {runner} --coverage"}}
    files = {"shop.js": f"{export} (total) => total >= 50;\n", "shop.test.js": imports + JAVASCRIPT}
    repo.commit({"package.json": json.dumps(manifest), ".gitignore": "node_modules\n", "bad.test.js": ")", **files})
    node(repo.path)
    free = "shop.test.js::cart (a+b) is free"
    with workspace_for(repo, "shop.js") as workspace:
        assert outcomes(workspace.run()) == {
            free: "passed",
            f"{free} too": "failed",
            "shop.test.js::cart (a+b) later": "skipped",
            "bad.test.js": "unbuilt",
        }
        assert workspace.canary(files=["shop.test.js"]) == {"shop.js": "copy"}
        workspace.copy.write("shop.js", files["shop.js"].replace(">=", ">"))
        assert outcomes(workspace.run(["shop.test.js"], stop_at_first=True))[free] == "failed"


def test_a_workspace_package_comes_from_the_copy_and_an_installed_one_is_refused(repo, node, each_level):
    check = 'process.exit(require("@shop/cost").isFree(50) ? 0 : 1);'
    code = "exports.isFree = (total) => total >= 50;\n"
    repo.commit({"cost/package.json": '{"name": "@shop/cost"}', "cost/index.js": code, "check.js": check})
    twin = repo.path / "node_modules/@shop/cost"
    twin.parent.mkdir(parents=True)
    twin.symlink_to("../../cost")
    with workspace_for(repo, "cost/index.js", command="node check.js") as workspace:
        assert workspace.run().status == "passed"
        workspace.copy.write("cost/index.js", code.replace(">=", ">"))
        assert workspace.run().status == "failed"
    twin.unlink()
    repo.write({"node_modules/@shop/cost/index.js": code})
    refused = pytest.raises(Failure, match="not from the scratch copy")
    with workspace_for(repo, "cost/index.js", command="node check.js") as workspace, refused:
        workspace.canary()


GO = """package cart

import "testing"

func TestFree(t *testing.T) {
	t.Run("at 50", func(t *testing.T) { if !IsFree(50) { t.Fatal("not free") } })
}
func TestWrong(t *testing.T) { t.Error("wrong") }
func TestLater(t *testing.T) { t.Skip() }
"""


def test_go(repo, go, landlock):
    code = "package cart\n\nfunc IsFree(total int) bool { return total >= 50 }\n"
    repo.commit({"shop/go.mod": "module shop\n\ngo 1.19\n", "shop/cart/cart.go": code, "shop/cart/cart_test.go": GO})
    with workspace_for(repo, "shop/cart/cart.go") as workspace:
        whole = workspace.run()
        assert outcomes(whole) == {
            "shop/cart::TestFree": "passed",
            "shop/cart::TestFree/at_50": "passed",
            "shop/cart::TestWrong": "failed",
            "shop/cart::TestLater": "skipped",
        }
        assert [(case.file, "wrong" in case.message) for case in whole.problems] == [("shop/cart/cart_test.go", True)]
        workspace.copy.write(
            "shop/cart/free_test.go", GO.partition("func TestWrong")[0].replace("TestFree", "TestOnly")
        )
        assert workspace.run(["shop/cart/free_test.go"]).summary == "2 tests passed"
        workspace.copy.restore()
        assert workspace.canary() == {"shop/cart/cart.go": "copy"}
        workspace.copy.write("shop/cart/cart.go", code.replace("50", '"50"'))
        assert outcomes(workspace.run()) == {"shop/cart/cart.go": "unbuilt"}


# It exits 0 whatever it finds, so that only its report can catch a mutant.
OWN_RUNNER = """
import sys, shop
failure = "" if shop.is_free(60) and not shop.is_free(40) else "<failure/>"
open(sys.argv[1], "w").write(f'<testsuites><testcase classname="cart" name="free">{failure}</testcase></testsuites>')
"""


def test_any_command_that_writes_junit(repo):
    repo.commit({"check.py": OWN_RUNNER})
    repo.write({"shop.py": "def is_free(total):\n    return total >= 50\n"})
    mutants = mutate(repo, "--test", "python3 check.py {junit}")["mutants"]
    assert {(each["outcome"], each["caught_by"]) for each in mutants} == {("caught", "cart::free"), ("survived", None)}


def test_a_report_left_by_an_earlier_run_is_not_read_again(repo):
    report = '<testsuite><testcase name="a"/></testsuite>'
    repo.commit({"run.sh": f"mkdir out; echo '{report}' > out/1.xml"})
    with workspace_for(repo, "shop.c", command="sh run.sh", junit="out/*.xml") as workspace:
        assert outcomes(workspace.run()) == {"a": "passed"}
        workspace.copy.write("run.sh", "")
        assert workspace.run().status == "no_tests"


def test_chosen_files_reach_a_command_as_they_are_named(repo):
    repo.commit({"web/keep": ""})
    with workspace_for(repo, "web/shop.c", folder="web", command="printf '%s|' {files}") as workspace:
        assert workspace.run(["web/a b.c", "web/$(echo x)'.c", "web/-v"]).output == "./a b.c|./$(echo x)'.c|./-v|"
