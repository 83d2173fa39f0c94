"""Which matches count as added or taken out."""

import random

import pytest

from review_loop.core.change.change import FileChange, FileForm, FileStatus
from review_loop.core.change.diff import find_hunks
from review_loop.core.globs import Patterns
from review_loop.core.lessons.triggers.field import BadTrigger, read_when_options
from review_loop.core.lessons.triggers.hits import ChangeMatcher
from review_loop.core.lessons.triggers.scope import ScopeLanguages

SAVE, CREATE, GUARD = "$X.save()", "$M.objects.create($$$)", "removes @login_required"
VIEW = "@login_required\ndef {}(request):\n    return page(request)\n"
CALL = "Order.objects.create(\n    buyer=buyer,\n    total={},\n)"
PARTIAL, OPEN = "$X.save($$$) without update_fields", "@route($$$) without @login_required"
ROUTE = "@route('/')\n@a\n@b\n{}def view(): pass"


def edit(old, new, path="src/a.py", old_path=None):
    status = FileStatus.RENAMED if old_path else FileStatus.MODIFIED
    if old is None or new is None:
        status = FileStatus.ADDED if old is None else FileStatus.DELETED
    lines = tuple((old or "").splitlines()), tuple((new or "").splitlines())
    return FileChange(path, old_path, status, FileForm.TEXT, None, None, *lines, find_hunks(*lines))


def unread(path, form=FileForm.UNREAD):
    return FileChange(path, None, FileStatus.MODIFIED, form, None, None)


def outcome(pattern, *files):
    hits, untried = ChangeMatcher(files).hits(read_when_options([pattern]), Patterns(["src/**"]).matches)
    return [*(f"{hit.path[4:]}:{hit.start}" for hit in hits), *(f"{path[4:]}?" for path in untried)]


CASES = {
    "a new line": (SAVE, [edit("a = 1", "a = 1\nb.save()")], ["a.py:2"]),
    "an edit beside a match": (SAVE, [edit("a = 1\nb.save()", "a = 2\nb.save()")], []),
    "an argument dropped": (SAVE, [edit("b.save(\n  update_fields=f,\n)", "b.save(\n)")], ["a.py:1"]),
    "a second of the same": (SAVE, [edit("b.save()\nc = 1", "b.save()\nc = 1\nb.save()")], ["a.py:3"]),
    "another receiver": (SAVE, [edit("b.save()", "c.save()")], ["a.py:1"]),
    "re-indented": (SAVE, [edit("b.save()", "if a:\n    b.save()")], []),
    "re-wrapped": (CREATE, [edit("Order.objects.create(buyer=buyer, total='1')", CALL.format('"1"'))], []),
    "an inner edit": (CREATE, [edit(CALL.format(1), CALL.format(2))], []),
    "all its arguments replaced": ("eval($$$)", [edit("eval('1')", "eval(text)")], ["a.py:1"]),
    "still there with other arguments": ("removes check($$$)", [edit("check(a)", "check(b)")], []),
    "moved to another file": (SAVE, [edit("b.save()", ""), edit("", "b . save()", "src/b.py")], []),
    "one goes, another comes": (SAVE, [edit("b.save()", ""), edit("", "c.save()", "src/b.py")], ["b.py:1"]),
    "copied": (SAVE, [edit("b.save()", "  \nb.save()"), edit(None, "b.save()", "src/b.py")], ["b.py:1"]),
    "moved into the scope": (SAVE, [edit("b.save()", "", "old/a.py"), edit("", "b.save()")], ["a.py:1"]),
    "renamed into the scope": (SAVE, [edit("b.save()", "b.save()", old_path="old/a.py")], ["a.py:1"]),
    "renamed into the language": (SAVE, [edit("b.save()", "b.save()", old_path="src/a.txt")], ["a.py:1"]),
    "renamed within the scope": (SAVE, [edit("b.save()", "b.save()", old_path="src/b.py")], []),
    "renamed out of the scope": (GUARD, [edit(VIEW.format("a"), VIEW.format("a"), "old/a.py", "src/a.py")], ["a.py:1"]),
    "deleted": (GUARD, [edit(VIEW.format("a"), None)], ["a.py:1"]),
    "deleted, for a pattern that adds": (SAVE, [edit("b.save(", None)], []),
    "uncommented": (SAVE, [edit("# b.save()", "b.save()")], ["a.py:1"]),
    "a block uncommented": (SAVE, [edit("/*\na\nb.save()\nc\n*/", "a\nb.save()\nc", "src/a.ts")], ["a.ts:2"]),
    "a block commented out": ("removes b()", [edit("a\nb()\nc", "=begin\na\nb()\nc\n=end", "src/a.rb")], ["a.rb:3"]),
    "a guard goes to another view": (
        GUARD, [edit(VIEW.format("a"), VIEW.format("a")[16:]), edit(None, VIEW.format("b"), "src/b.py")], ["a.py:1"]
    ),
    "a new view takes it": (GUARD, [edit(VIEW.format("a"), VIEW.format("b") + VIEW.format("a")[16:])], ["a.py:1"]),
    "a guarded view is renamed": (GUARD, [edit(VIEW.format("a"), VIEW.format("b"))], []),
    "a guarded view moves": (GUARD, [edit(VIEW.format("a"), ""), edit("", VIEW.format("a"), "src/b.py")], []),
    "an argument goes to another call": (
        "verify=False", [edit("a(verify=False)", "a()"), edit("b()", "b(verify=False)", "src/b.py")], ["b.py:1"]
    ),
    "plain text": ("image: app:latest", [edit("a:", "a:\n  image:  app:latest", "src/a.yml")], ["a.yml:2"]),
    "plain text is no regular expression": ("a.*b", [edit("", "a to b\na.*b", "src/a.txt")], ["a.txt:2"]),
    "plain text has no holes": (SAVE, [edit("", "b.save()", "src/a.md")], []),
    "SQL in any case": ("DROP TABLE", [edit("", "drop\n table a;", "src/a.sql")], ["a.sql:1"]),
    "plain text re-wrapped": ("DROP TABLE", [edit("DROP TABLE a;", "DROP\nTABLE\na;", "src/a.sql")], []),
    "another language's pattern": ("$A is None", [edit("", "let a = (b is None", "src/a.ts")], []),
    "a new syntax error": (SAVE, [edit("a = 1", "def a(:\n  pass")], ["a.py?"]),
    "an old error could hide it": (SAVE, [edit("b.save(]\n\n\na = 1", "b.save(]\n\n\na = 2")], ["a.py?"]),
    "an old error anywhere": (SAVE, [edit("b = )\n\nc\n\na = 1", "b = )\n\nc\n\na = 2")], ["a.py?"]),
    "an error is fixed": (GUARD, [edit("def a(:", "a = 1")], []),
    "an error hid what is taken out": (GUARD, [edit("x = (login_required]", "a = 1")], ["a.py?"]),
    "Flow annotations": (SAVE, [edit("", "function a(b: B): void {}\nb.save()", "src/a.js")], ["a.js:2"]),
    "a fragment moves and is wrapped": (
        "verify=False", [edit("a(verify=False)", ""), edit("", "a(\n  verify=False,  # why\n)", "src/b.py")], []
    ),
    "a fragment in another statement": (
        "Time.now", [edit("a = Time.now", "", "src/a.rb"), edit("", "b = Time.now", "src/b.rb")], ["b.rb:1"]
    ),
    "a template string ends sooner": (
        SAVE, [edit("a = `\n\n\nb.save()\n\n\n`", "a = ``\n\n\nb.save()\n\n\n", "src/a.js")], ["a.js:4"]
    ),
    "a docstring is unwrapped": (SAVE, [edit('"""\na\nb.save()\nc\n"""', "a\nb.save()\nc")], ["a.py:2"]),
    "a block commented out in C#": (
        "removes B()", [edit("A();\nB();\nC();", "/*\nA();\nB();\nC();\n*/", "src/a.cs")], ["a.cs:3"]
    ),
    "a macro that the grammar refuses": ("gets($$$)", [edit("", "int f() ATTRIBUTE(1) {}", "src/a.c")], []),
    "an ampersand in JSX": (SAVE, [edit("", "let a = <b>this & that</b>", "src/a.tsx")], []),
    "a part is missing": (PARTIAL, [edit("", "a.save(update_fields=f)\nb.save(\n1 # update_fields\n)")], ["a.py:2"]),
    "the part is dropped": (PARTIAL, [edit("b.save(a, update_fields=f)", "b.save(a)")], ["a.py:1"]),
    "the part is added": (PARTIAL, [edit("b.save(a)", "b.save(a, update_fields=f)")], []),
    "the part was already missing": (PARTIAL, [edit("b.save(a)\nc = 1", "b.save(a)\nc = 2")], []),
    "the part is a quoted key": (PARTIAL, [edit("", "b.save(**{'update_fields': f})")], []),
    "the part is a pattern": (
        "f($$$) without a=True without **$K", [edit("", "f(a=True)\nf(**b)\nf(a=False)")], ["a.py:3"]
    ),
    "the part is an operator": ("$X.a.b without ?.", [edit("", "x.a?.b\nx.a.b", "src/a.ts")], ["a.ts:2"]),
    "a decorator beside it goes": (OPEN, [edit(ROUTE.format("@login_required\n"), ROUTE.format(""))], ["a.py:1"]),
    "a decorator is on it": ("def $F(request) without @login_required", [edit("", VIEW.format("a"))], []),
    "a part of an SQL statement": (
        "DELETE FROM without WHERE", [edit("", "delete from a;\ndelete from b\nwhere c;", "src/a.sql")], ["a.sql:1"]
    ),
    "a part of a line": ("image: without @sha", [edit("", "image: a@sha\nimage: b\n@sha", "src/a.yml")], ["a.yml:2"]),
    "keys change places": ("f(a=$A, b=$B)", [edit("f(a=1, b=2)", "f(b=2, a=1)")], []),
    "the deepest pattern": ("!" * 299 + "a", [edit("", "b = " + "!" * 299 + "a", "src/a.js")], ["a.js:1"]),
    "minified": (SAVE, [edit("", "a(1);" * 2000, "src/a.js")], ["a.js?"]),
    "too deep": (SAVE, [edit("", "a = " + "!\n" * 20_000 + "b.save()", "src/a.js")], ["a.js?"]),
    "too many ways to match": (
        "f($$$, $A, $$$, $B, $$$, $A, $B)", [edit("", f"f({', '.join(map(str, range(300)))})")], ["a.py?"]
    ),
    "unread": (SAVE, [unread("src/a.py"), unread("src/a.json"), unread("old/a.py")], ["a.py?"]),
    "binary": ("save", [unread("src/a.cs", FileForm.BINARY), unread("src/a.png", FileForm.BINARY)], ["a.cs?"]),
}  # fmt: skip


@pytest.mark.parametrize(("pattern", "files", "expected"), CASES.values(), ids=CASES)
def test_a_hit_is_a_match_that_the_change_adds_or_takes_out(pattern, files, expected):
    assert outcome(pattern, *files) == expected


def test_an_exception_does_not_apply_in_a_file_that_cannot_be_parsed():
    files = [edit("", "b.save()\ndef c(:"), edit("", "d.save()", "src/d.py"), unread("src/e.py")]
    hits, untried = ChangeMatcher(files).hits(read_when_options([SAVE]), bool, loosens=True)
    assert ([hit.path for hit in hits], untried) == (["src/d.py"], [])


def test_shuffling_code_among_files_is_no_hit_and_one_more_call_is_one():
    rng = random.Random(3)
    layouts = ["{}.save()", "{} . save( )", "({}\n  .save(\n))", "{}.save()  # why"]

    def spread(names):
        rows = [rng.choice(layouts).format(name) for name in names] + [f"x = {n}" for n in range(6)]
        rng.shuffle(rows)
        return ["\n".join(rows[at::3]) for at in range(3)]

    for _ in range(60):
        names = rng.choices("abc", k=5)
        for extra in ([], ["a"]):
            files = list(map(edit, spread(names), spread(names + extra), (f"src/{n}.py" for n in range(3))))
            assert len(outcome(SAVE, *files)) == len(extra)
            assert not outcome(f"removes {SAVE}", *files)


@pytest.mark.parametrize(
    ("pattern", "scope", "fault"),
    [
        ("$A is None", "src/**", None),
        ("$A === $B", "src/**", None),
        ("$A === $B", "src/*.py", "as python"),
        ("$X.save(", "src/**", "as python, typescript"),
        (")(", "src/**", "as python, typescript"),
        ("f($$$) without g(", "src/**", "as python, typescript"),
        ("f($$$) without await", "src/*.py", None),
        ("DROP TABLE IF", "src/**", None),
        ("save(", "*.md", None),
        ("$X.save(", "**/*.go", "as go"),
        ("$X.save()", "new/**", None),
        ("$X.save(", "new/**", "in any language"),
    ],
)
def test_a_pattern_is_broken_only_if_it_suits_no_file_in_its_scope(pattern, scope, fault):
    languages = ScopeLanguages(["src/a.py", "src/b.ts", "src/README.md"])
    try:
        languages.require_valid(read_when_options([pattern]), Patterns([scope]))
    except BadTrigger as bad:
        assert f"cannot be parsed {fault}:" in bad.text  # noqa: PT017
    else:
        assert fault is None


@pytest.mark.parametrize(
    ("pattern", "scope", "hole"),
    [
        ("DROP TABLE $X", "db/", "$X"),
        ("DROP TABLE $TABLE", "db/", "$TABLE"),
        ("DROP TABLE $TABLE", "later/*.sql", "$TABLE"),
        ("DELETE FROM orders without WHERE $$$", "db/", "$$$"),
        ("$MODEL.save()", "**/*.vue", "$MODEL"),
        ("rm -rf $HOME", "bin/", None),
        ("rm -rf $HOME", "later/*.sh", None),
        ("AS $BODY$", "db/", None),
        ("$X.save()", "**", None),
    ],
)
def test_a_hole_is_a_problem_if_it_could_only_be_read_as_text(pattern, scope, hole):
    languages = ScopeLanguages(["db/1.sql", "bin/clean", "src/a.py"])
    try:
        languages.require_valid(read_when_options([pattern]), Patterns([scope]))
    except BadTrigger as bad:
        assert bad.text.startswith(f"has `{hole}` in a pattern")  # noqa: PT017
    else:
        assert hole is None
