import contextlib
import random
import textwrap

import pytest

from review_loop.core.errors import Failure
from review_loop.core.lessons.lesson import Trigger
from review_loop.core.lessons.triggers.field import BadTrigger, read_triggers, read_when_options, write_triggers
from review_loop.core.lessons.triggers.scope import language_scope


def signed(triggers):
    return [("-" if each.removes else "+") + " !".join((each.pattern, *each.without)) for each in triggers]


def read(text, **options):
    return signed(read_triggers([text.split("\n")], **options))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("`a($$$)`, `b($X, $Y)`", ["+a($$$)", "+b($X, $Y)"]),
        ("`a()` or `b()` and `c()`.", ["+a()", "+b()", "+c()"]),
        ("`a()`, removes `b()`, `c()`; adds `d()`", ["+a()", "-b()", "-c()", "+d()"]),
        ("the change **Removes**: `@login_required` (the decorator)", ["-@login_required"]),
        ("`removes b()`, `a()`", ["-b()", "+a()"]),
        ("`a(1,\n  2)`, removes\n  `b()`", ["+a(1, 2)", "-b()"]),
        ("\n  - removes `a()`\n  - `b()`", ["-a()", "+b()"]),
        ("\n  - removes:\n    - `a()`\n    - `b()`\n  - `c()`", ["-a()", "-b()", "+c()"]),
        ("removes\n  * `a()`\n  * `b()`", ["-a()", "-b()"]),
        ("\n  1. `a()` <!-- was `b()` -->\n  2. `a()`", ["+a()"]),
        ("`` sql`$$$` ``, ``run(`x`)``", ["+sql`$$$`", "+run(`x`)"]),
        ("\n  ```python\n  $X.save()\n  ```", ["+$X.save()"]),
        ("removes\xa0`a(1,\xa02)`\u200b", ["-a(1, 2)"]),
        ("`f('two  spaces')`", ["+f('two  spaces')"]),
        ("$X.save()", ["+$X.save()"]),
        ("removes @login_required", ["-@login_required"]),
        ("new Date()", ["+new Date()"]),
        ("`a()`, `b($$$)` without `c` and without\n  `d=1`, removes `e()`", ["+a()", "+b($$$) !c !d=1", "-e()"]),
        ("$X.save($$$) without update_fields", ["+$X.save($$$) !update_fields"]),
        ("`timestamp without time zone`", ["+timestamp without time zone"]),
        ("a($X, $Y), b(','), removes c()", ["+a($X, $Y)", "+b(',')", "-c()"]),
        ("\n  - a()\n  - removes time.sleep", ["+a()", "-time.sleep"]),
        ("", []),
        ("n/a", []),
    ],
)
def test_reads_what_people_type(typed, expected):
    assert read(typed) == expected


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ("`a()", "never closed"),
        ("`a()` but not `b()`", "not read: 'but not"),
        ("`a()` is removed", "not read"),
        ("without `a()`", "not read"),
        ("`a()` without", "no pattern after `without`"),
        ("`a()` without `b` or `c`", "two ways"),
        ("`a()` without `$X`", "any code matches"),
        ("`a()`" + " without `b`" * 4, "4 `without`, and the limit is 3"),
        ("`a()` (unless it is a test)", "not read"),
        ("`a()`, b()", "not read"),
        ("`a()`, removes", "no pattern after `removes`"),
        ("2026-03-02", "not a pattern"),
        ("always", "not a pattern"),
        ("somebody calls save() again", "not a pattern"),
        ("a() or b()", "not a pattern"),
        ("puts $A, $B", "not a pattern"),
        ("` `", "empty"),
        ("`$X`", "any code matches"),
        ("`$$$`", "any code matches"),
        (", ".join(f"`f{n}()`" for n in range(21)), "21 patterns, and the limit is 20"),
        (f"`{'a' * 301}`", "301 characters, and the limit is 300"),
        (f"`f({'$$$, a, ' * 9})`", "the limit is 8"),
        ("`" * 20_000, "over 12,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_refuses_what_has_no_single_meaning(typed, fault):
    with pytest.raises(BadTrigger, match=fault):
        read(typed)


def test_a_verb_does_not_reach_the_next_field():
    assert signed(read_triggers([["removes `a()`"], ["`b()`"]])) == ["-a()", "+b()"]


def test_and_does_not_widen_an_exception():
    with pytest.raises(BadTrigger, match="`and`"):
        read("`a()` and `b()`", is_exception=True)


def test_each_option_is_one_pattern_or_the_fields_form():
    options = ["removes @a", "puts $A, $B", "`c()`, removes `d()`", "removes `e()`", "sql`$$$`", "DROP TABLE"]
    assert signed(read_when_options(options)) == [
        "-@a",
        "+puts $A, $B",
        "+c()",
        "-d()",
        "-e()",
        "+sql`$$$`",
        "+DROP TABLE",
    ]
    with pytest.raises(Failure, match="empty"):
        read_when_options([""])
    options = ["a($$$) without b", "c($$$) without `d`", "`e()` without `f`", "g(' without ')"]
    assert signed(read_when_options(options)) == ["+a($$$) !b", "+c($$$) !d", "+e() !f", "+g(' without ')"]


PIECES = [
    "a",
    "$X",
    "(",
    ")",
    "`",
    "``",
    ", ",
    " or ",
    " removes ",
    " without ",
    "'",
    '"',
    "<!--",
    "-->",
    "\\",
    "*",
    " - x",
    "é",
    ".",
]


def test_written_triggers_read_back_even_when_wrapped():
    rng = random.Random(1)
    for _ in range(500):
        patterns = {" ".join(f"f{''.join(rng.choices(PIECES, k=rng.randint(1, 6)))}".split()) for _ in range(4)}
        triggers = tuple(Trigger(each, rng.random() < 0.5, (each,) * rng.randint(0, 2)) for each in sorted(patterns))
        written = write_triggers(triggers)
        wrapped = textwrap.wrap(written, rng.randint(10, 60), break_long_words=False, break_on_hyphens=False)
        assert read_triggers([[written]]) == triggers
        assert read_triggers([wrapped]) == triggers, wrapped


def test_any_text_is_read_or_refused():
    rng = random.Random(2)
    for _ in range(2000):
        lines = "".join(rng.choices([*PIECES, "\n", "\n  - "], k=rng.randint(1, 10))).split("\n")
        with contextlib.suppress(BadTrigger):
            triggers = read_triggers([lines])
            assert read_triggers([[write_triggers(triggers)]]) == triggers, lines


def test_the_default_scope_is_the_language_of_the_evidence():
    assert language_scope(["shop/cart.py"]) == ["**/*.py"]
    assert language_scope(["web/cart.ts"]) == ["**/*.ts", "**/*.{js,jsx,mjs,cjs,mts,cts,tsx}"]
    assert language_scope(["ci/deploy.yml", "ci/test.yml", "app/Dockerfile"]) == ["**/*.yml", "**/Dockerfile"]
