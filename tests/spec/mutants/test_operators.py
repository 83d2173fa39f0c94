"""Which mutants are made in each language. No test of a project is run here."""

import ast
import random
import re

import pytest
from operator_samples import SAMPLES

from review_loop.core.languages.syntax.tree import Tree
from review_loop.core.languages.table import language_of
from review_loop.spec.mutants.operators.find import find_mutations
from review_loop.spec.mutants.operators.probes import probe_points, with_probes

AROUND = {
    "py": "def f(a, b):\n    {}\n",
    "js": "function f(a, b) {{\n{}\n}}\n",
    "ts": "function f(a: number, b: number) {{\n{}\n}}\n",
    "go": "package p; func f(a, b int, s string) int {{\n{}\n}}\n",
    "java": "class C {{ String s; int f(int a, int b) {{\n{}\n}} }}\n",
    "rs": "fn f(a: i32, b: i32) -> i32 {{\n{}\n}}\n",
}


def mutated(suffix, line, kind=None):
    """What becomes of one line in a function, or of a whole file if it ends with a line end."""
    is_file = line.endswith("\n")
    source = line if is_file else AROUND[suffix].format(line)
    tree = Tree(source, language_of(f"a.{suffix}"))
    assert not tree.syntax_errors
    mutations = find_mutations(tree, range(1, 99) if is_file else [2])
    texts = [
        (source[: mutation.begin] + mutation.text + source[mutation.stop :])
        for mutation in mutations
        if kind in (None, mutation.kind)
    ]
    return {text.strip() if is_file else text.split("\n")[1].strip() for text in texts}


def rows(table):
    """Cells are set apart by ` @ `."""
    return [tuple(cell.strip() for cell in row.split(" @ ")) for row in table.strip().split("\n")]


# The language, the kind, a line, and every mutant of that kind in it.
# fmt: off
MADE = rows("""
py @ boundary @ g(0 < a <= b) @ g(0 <= a <= b) @ g(0 < a < b)
js @ boundary @ g(a >= b) @ g(a > b)
ts @ boundary @ g<T>(a < b) @ g<T>(a <= b)
go @ boundary @ g(a > b) @ g(a >= b)
java @ boundary @ List<T> c = g(a <= b); @ List<T> c = g(a < b);
rs @ boundary @ g(a..b, a < b); @ g(a..=b, a < b); @ g(a..b, a <= b);

py @ negation @ g(a not in b, a is b, not a) @ g(a in b, a is b, not a) @ g(a not in b, a is not b, not a) @ g(a not in b, a is b, a)
py @ negation @ if a: g() @ if not (a): g()
js @ negation @ if (a === b) g(!a) @ if (a !== b) g(!a) @ if (a === b) g(a)
ts @ negation @ if (a!) g() @ if (!(a!)) g()
go @ negation @ if a != b { g() } @ if a == b { g() }
java @ negation @ if (g()) h(); @ if (!(g())) h();
rs @ negation @ if !g() { h(); } @ if g() { h(); }

py @ operator @ g(a + b, a or b) @ g(a - b, a or b) @ g(a + b, a and b)
py @ operator @ max(-a, b) @ min(-a, b) @ max(a, b)
py @ operator @ for a in b: break @ for a in b: continue
js @ operator @ g(a ?? b, a++) @ g(a && b, a++) @ g(a ?? b, a--)
js @ operator @ g(a+-b) @ g(a- -b) @ g(a+b)
ts @ operator @ a *= b @ a /= b
go @ operator @ g(a << b, math.Floor(a)) @ g(a >> b, math.Floor(a)) @ g(a << b, math.Ceil(a))
java @ operator @ g(a % b, a & b); @ g(a / b, a & b); @ g(a % b, a | b);
rs @ operator @ g(a.min(b) - b); @ g(a.max(b) - b); @ g(a.min(b) + b);

py @ constant @ g({"de": 0.19}, True) @ g({"XXde": 0.19}, True) @ g({"de": 1.19}, True) @ g({"de": 0.19}, False)
py @ constant @ g(0x0E, 0o7, rb"a") @ g(0xf, 0o7, rb"a") @ g(0x0E, 0o10, rb"a") @ g(0x0E, 0o7, rb"XXa")
py @ constant @ g(00, 08.5) @ g(1, 08.5) @ g(00, 9.5)
js @ constant @ g([9n, `a`]) @ g([10n, `a`]) @ g([9n, `XXa`])
ts @ constant @ const c: "a" | 1 = 1 @ const c: "a" | 1 = 2
go @ constant @ g([]byte{255, 'a', 0644}) @ g([]byte{254, 'a', 0644}) @ g([]byte{255, 'X', 0644}) @ g([]byte{255, 'a', 0645})
go @ constant @ g(s[0:0]) @ g(s[0:1])
java @ constant @ long[] c = {5L, 0b1}; @ long[] c = {6L, 0b1}; @ long[] c = {5L, 0b10};
rs @ constant @ g(vec![1_u8], [false; 4]); @ g(vec![2_u8], [false; 4]); @ g(vec![1_u8], [true; 4]);

py @ call @ await a.save() @ pass
js @ call @ if (a) save(b); @ if (a) ;
ts @ call @ await save(b); @ ;
go @ call @ defer save(b) @ if false { defer save(b) }
java @ call @ save(b); @ { if (false) save(b); }
rs @ call @ save(b)?; @ if false { save(b)?; }

py @ guard @ if a: raise E("no") @ if False: raise E("no") @ if a: pass
py @ guard @ g([a for a in b if a]) @ g([a for a in b if True])
js @ guard @ g(a ? b : c) @ g(false ? b : c) @ g(true ? b : c)
ts @ guard @ if (a) throw b; @ if ((a) && false) throw b; @ if (a) ;
go @ guard @ if err := g(); err != nil { return } @ if err := g(); (err != nil) && false { return }
java @ guard @ if (a > b) throw e; @ if ((a > b) && false) throw e;
rs @ guard @ if a > b { return a; } @ if (a > b) && false { return a; }

py @ return @ return g(a) @ return None
py @ return @ return-a @ return None
js @ return @ return(a) @ return undefined
ts @ return @ return a @ return undefined as any
go @ return @ return a * b @ return (a * b) + 1
java @ return @ return a; @ return a + 1;
rs @ return @ a @ a + 1

py @ argument @ g(a, key=b, other=b) @ g(a, other=b) @ g(a, key=b)
py @ argument @ g(a, b.c) @ g(a, None)
py @ argument @ g(*a, **b) @ g(*a)
py @ operator @ a += b @ a = b @ a -= b
py @ assignment @ a.total = g() @ pass
py @ assignment @ c = g() @ c = None
js @ assignment @ const c = g() @ const c = undefined
go @ assignment @ a = b @ if false { a = b }
java @ assignment @ a += b; @ { if (false) a += b; }
rs @ assignment @ a += b; @ if false { a += b; }
""".replace("\n\n", "\n"))  # noqa: E501
# fmt: on


@pytest.mark.parametrize("row", MADE, ids=lambda row: " ".join(row[:3]))
def test_mutants_of_each_kind(row):
    suffix, kind, line, *expected = row
    assert mutated(suffix, line, kind) == set(expected)


@pytest.mark.parametrize(
    ("suffix", "line"),
    rows("""
    py @ logger.info("%d left", a - 1)
    py @ self.log.debug("x")
    py @ print(a + 1)
    py @ warnings.warn("old", stacklevel=2)
    py @ if a > 1: logging.warning("many")
    py @ "A docstring."
    py @ assert a > 1, "small"
    py @ c: Literal["a", 1]
    py @ if TYPE_CHECKING: g(1)
    py @ __all__ = ["a"]
    py @ pass  # a > 1
    js @ console.error("left", a - 1)
    js @ debug("left %d", a - 1)
    js @ const c = require("c")
    js @ "use strict"
    ts @ type C = "a" | 1
    ts @ this.logger.warn(`${a + 1}`)
    go @ log.Printf("%d", a-1)
    go @ if a > 1 { slog.Info("many") }
    go @ panic("no")
    java @ System.out.println(a + 1);
    java @ LOGGER.fine("a" + 1);
    java @ e.printStackTrace();
    rs @ println!("{}", a + 1);
    rs @ log::info!("{}", a + 1);
    rs @ debug_assert!(a > 1);
    """),
)
def test_nothing_is_mutated_in_logging_and_the_like(suffix, line):
    assert mutated(suffix, line) == set()


# Each would change only a message, change nothing, or fail to build.
@pytest.mark.parametrize(
    ("suffix", "kind", "line"),
    rows("""
    py @ constant @ raise ValueError("too many")
    py @ constant @ g(help="how many")
    py @ constant @ while True: g()
    py @ operator @ g(a * 1, a + 0, "a" + b, "%s" % a)
    js @ constant @ throw new Error("too many")
    js @ operator @ g(a ?? b ?? c)
    js @ negation @ g(!!a, a in b)
    go @ constant @ g(errors.New("too many"))
    go @ constant @ switch a { case 1, 2: g() }
    go @ constant @ g(map[int]int{1: a, 2: b})
    go @ constant @ g(make([]int, a, 9))
    go @ operator @ g(s + s)
    go @ operator @ for { break }
    java @ operator @ g(s + a);
    java @ operator @ if (o instanceof Shape shape && shape.ok()) g();
    java @ negation @ if (o instanceof final Shape shape) g(shape);
    rs @ guard @ if let Some(c) = g() { h(c); }
    rs @ constant @ g(pair.0, [a; 4]);
    """),
)
def test_useless_mutants_are_left_out(suffix, kind, line):
    assert mutated(suffix, line, kind) == set()


def test_a_fatal_log_is_guarded_but_its_words_are_left_alone():
    assert mutated("go", 'if a > b { log.Fatal("no") }') == {
        'if a >= b { log.Fatal("no") }',
        'if (a > b) && false { log.Fatal("no") }',
        'if !(a > b) { log.Fatal("no") }',
    }


def test_rust_tests_beside_the_code_are_left_alone():
    tests = "#[cfg(test)]\n// Ours.\nmod tests { fn g() -> i32 { 2 } }"
    assert mutated("rs", f"const A: i32 = 1;\n{tests}\n") == {f"const A: i32 = 2;\n{tests}"}


def test_go_still_uses_an_error_that_it_no_longer_returns():
    start = "package p\nfunc f() error {\nerr := g()\n"
    assert mutated("go", start + "return err\n}\n", "return") == {start + "if false { return err }; return nil\n}"}
    start += "if err != nil {\n"
    assert mutated("go", start + "return err }\nreturn nil\n}\n", "return") == {start + "return nil }\nreturn nil\n}"}


def parses(path, text):
    if path.endswith(".py"):
        return bool(compile(text, path, "exec", dont_inherit=True))
    return not Tree(text, language_of(path)).syntax_errors


def relaid(source, chance):
    """With other line ends, wide characters that shift byte offsets, and spaces left out after keywords."""
    source = re.sub(r"\b(return|if|else|in|not) (?=[-(\[\"'])", lambda found: found[chance.randrange(2)], source)
    source = re.sub(r"\b(rate|total)\b", chance.choice([r"\1", r"\1é", r"値\1"]), source)
    return source.replace("\n", chance.choice(["\n", "\r\n"]))


@pytest.mark.parametrize("path", SAMPLES)
def test_every_mutant_and_every_probed_file_parses(path):
    chance, language = random.Random(path), language_of(path)
    for turn in range(8):
        source = relaid(SAMPLES[path], chance) if turn else SAMPLES[path]
        every = range(1, source.count("\n") + 1)
        lines = sorted(chance.sample(every, len(every) // 4)) if turn else every
        tree = Tree(source, language)
        mutations = find_mutations(tree, lines)
        assert parses(path, source)
        assert turn or len(mutations) > 30
        for mutation in mutations:
            text = source[: mutation.begin] + mutation.text + source[mutation.stop :]
            assert text != source
            assert parses(path, text), mutation
            assert {source.count("\n", 0, mutation.begin) + 1, source.count("\n", 0, mutation.stop) + 1} <= set(lines)
        points = filter(None, probe_points(tree, [(mutation.begin, mutation.stop) for mutation in mutations]))
        probed = with_probes(source, language, {point: n for n, point in enumerate(points)}, '/a "b"/é')
        assert turn or probed != source
        assert parses(path, probed)
        assert probed.count("\n") == source.count("\n")


def test_probes_mark_what_runs_and_change_no_result(tmp_path):
    source = (
        'def f(a):\n    "Kept."\n    if a > 1: return 10\n    elif a > 0:\n        return 20\n'
        "    for b in 3, 4:\n        a += b\n    return a\n"
    )
    tree = Tree(source, language_of("a.py"))
    mutations = find_mutations(tree, range(1, 9))
    points = probe_points(tree, [(mutation.begin, mutation.stop) for mutation in mutations])
    numbers = {point: point.begin for point in points}
    probed = with_probes(source, tree.language, numbers, tmp_path.as_posix())
    exec(probed, names := {})

    def lines_marked():
        return {source.count("\n", 0, int(mark.name)) + 1 for mark in tmp_path.iterdir()}

    assert ast.get_docstring(ast.parse(probed).body[0]) == "Kept."
    assert (names["f"](2), lines_marked()) == (10, {3})
    assert (names["f"](0), lines_marked()) == (7, {3, 4, 6, 7, 8})
