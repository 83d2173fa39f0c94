"""What cannot be read is said to be so, and never stops a route (R13)."""

import os

import pytest
from signal_cases import route_edit, signals_of

UNREADABLE = {
    "too large": ("a.py", "a = 1\n" * 400_000),
    "binary": ("model.bin", b"\0\1\2"),
    "minified": ("a.js", "a(1);" * 20_000),
    "deep brackets": ("a.py", "a = " + "(\n" * 5000 + ")\n" * 5000),
    "deep blocks": ("a.go", "package a\nfunc a() {\n" + "if a {\n" * 500 + "}\n" * 501),
    "a long sum": ("a.rs", "fn a() { a\n" + "+ a\n" * 5000 + "}\n"),
    "a long chain": ("a.ts", "a\n" + ".b()\n" * 5000),
    "broken Python": ("a.py", "def a(:\n    pass\n"),
    "broken JavaScript": ("a.js", "function a( {\n"),
    "broken TypeScript": ("a.ts", "const a: = ;\n"),
    "broken Go": ("a.go", "package a\nfunc a( {\n"),
    "broken Java": ("A.java", "class A { void a( }\n"),
    "broken Rust": ("a.rs", "fn a( {\n"),
    "broken SQL": ("a.sql", "SELECT 'a;\nDROP TABLE carts;\n"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_file_that_cannot_be_read_says_so(repo, kind):
    path, content = UNREADABLE[kind]

    [signal] = signals_of(route_edit(repo, {}, {path: content}), "not-inspected")

    assert signal["level"] == "medium"
    assert "not inspected" in signal["text"]


@pytest.mark.parametrize(
    "condition",
    ["if a:\n        b()\n" + "    elif a:\n        b()\n" * 2000, "if " + "not " * 2000 + "a:\n        b()\n"],
    ids=["elif", "not"],
)
def test_logic_too_deep_to_follow_says_so(repo, condition):
    before, after = ({"a.py": f"def f(a):\n    {condition}    return {value}\n"} for value in (1, 2))

    assert signals_of(route_edit(repo, before, after), "not-inspected")


def test_a_picture_or_an_old_fault_raises_nothing(repo):
    broken = "function a() {{\n  return 1 +;\n}}\n\nfunction b() {{\n  return {};\n}}\n"

    route = route_edit(repo, {"a.js": broken.format(1)}, {"a.js": broken.format(2), "logo.png": b"\x89PNG\0"})

    assert route["level"] == "low"


def test_a_compiled_program_is_high(repo):
    assert route_edit(repo, {}, {"lib/fast.so": b"\x7fELF\0"})["level"] == "high"


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks and run bits")
@pytest.mark.parametrize(("target", "level"), [("../elsewhere", "high"), ("run.txt", "medium")])
def test_links_and_run_bits_are_reported(repo, target, level):
    repo.commit({"run.txt": "hello\n"})
    (repo.path / "link").symlink_to(target)
    (repo.path / "run.txt").chmod(0o755)

    found = {(signal["rule"], signal["level"]) for signal in signals_of(repo.route())}

    assert found == {("symlink", level), ("run-bit", "medium")}


def test_the_one_risky_file_among_a_thousand_is_read_first(repo):
    files = {f"app/part_{number}.py": f"a = {number}\n" for number in range(1000)}

    route = route_edit(repo, {}, files | {"zz/tidy.sql": "DROP TABLE carts;\n"})

    assert route["read_first"][0]["path"] == "zz/tidy.sql"
    assert len(route["reasons"]) == 2
