"""One small run for each toolchain: a boundary that survives, a mutant that is caught, and a line that no test runs."""

import shutil

import pytest
from mutating import change, mutate, outcomes, patch


def need(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is missing")


def run(repo, files, path, source, *options, stdin=None):
    """The change puts `>= limit` and `77` into the source."""
    change(repo, {**files, path: source.replace(">= limit", "== limit").replace("77", "0")}, {path: source})
    code, document = mutate(repo, *options, stdin=stdin)
    assert (code, document["complete"], document["notes"]) == (1, True, [])
    return outcomes(document), {each["caught_by"] for each in document["mutants"]}


def test_vitest(repo, node):
    node(repo.path)
    test = 'import { expect, test } from "vitest"\nimport { isFree } from "./shop"\n'
    files = {
        ".gitignore": "node_modules/\n",
        "package.json": '{"type": "module", "scripts": {"test": "vitest run"}}',
        "shop.test.ts": test + 'test("free", () => expect([isFree(40, 50), isFree(60, 50)]).toEqual([false, true]))\n',
    }
    source = (
        "export function isFree(total: number, limit: number): boolean {\n  return total >= limit\n}\n"
        "export function fee() {\n  return 77\n}\n"
    )
    found, tests = run(repo, files, "shop.ts", source)
    assert found == {"return total > limit": "survived", "return undefined as any": "caught", "return 78": "unreached"}
    assert any("free" in test for test in tests if test)


def test_go(repo, go):
    test = "func TestFree(t *testing.T) {\n\tif IsFree(40, 50) || !IsFree(60, 50) {\n\t\tt.Fail()\n\t}\n}\n"
    files = {"go.mod": "module shop\n\ngo 1.19\n", "shop_test.go": f'package shop\n\nimport "testing"\n\n{test}'}
    source = (
        "package shop\n\nfunc IsFree(total, limit int) bool {\n\treturn total >= limit\n}\n\n"
        "func Fee() int {\n\treturn 77\n}\n"
    )
    own = patch("shop.go", "\treturn 77", "\treturn missing")
    found, tests = run(repo, files, "shop.go", source, "--plant", "-", stdin=own)
    assert found == {
        "return missing": "unbuildable",
        "return total > limit": "survived",
        "return !(total >= limit)": "caught",
        "return 78": "unreached",
    }
    assert any("TestFree" in test for test in tests if test)


@need("cargo")
def test_rust(repo, each_sandbox):
    files = {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'}
    source = (
        "pub fn is_free(total: u32, limit: u32) -> bool {\n    total >= limit\n}\n\n"
        "pub fn fee() -> u32 {\n    77\n}\n\n"
        "#[test]\nfn free() {\n    assert!(!is_free(40, 50) && is_free(60, 50));\n}\n"
    )
    found, _ = run(
        repo, files, "src/lib.rs", source, "--plant", "-", stdin=patch("src/lib.rs", "    77", "    missing")
    )
    assert found == {
        "missing": "unbuildable",
        "total > limit": "survived",
        "!(total >= limit)": "caught",
        "78": "unreached",
    }


@need("javac", "java")
def test_java(repo):
    check = "System.exit(!Shop.isFree(40, 50) && Shop.isFree(60, 50) ? 0 : 1);"
    files = {"Check.java": f"class Check {{ public static void main(String[] words) {{ {check} }} }}\n"}
    source = (
        "class Shop {\n  static boolean isFree(int total, int limit) {\n    return total >= limit;\n  }\n"
        "  static int fee() {\n    return 77;\n  }\n}\n"
    )
    command = "javac -J-XX:TieredStopAtLevel=1 -d out Shop.java Check.java && java -cp out Check"
    own = patch("Shop.java", "    return 77;", "    return missing;")
    found, _ = run(repo, files, "Shop.java", source, "--test", command, "--plant", "-", stdin=own)
    assert found == {
        "return missing;": "unbuildable",
        "return total > limit;": "survived",
        "return !(total >= limit);": "caught",
        "return 78;": "unreached",
    }
