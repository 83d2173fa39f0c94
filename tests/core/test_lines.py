"""`path:lines`, as people type it in an argument, at the start of a comment and in prose."""

import random

import pytest

from review_loop.core.lines import (
    find_locations,
    find_range,
    format_location,
    parse_location,
    parse_range,
    split_location,
)

PATHS = ["a.py", "shop/cart.py", "app/[id]/[[...slug]].tsx", "src/é/naïve-2.test.ts", "Makefile", "@scope/x/index.js"]
ODD_PATHS = ["my notes.txt", "logs/10:30:00.log", "data/12:30", "c#/Cart.cs", "bin/run", "a line 3"]
RANGES = ["{}-{}", "L{}-L{}", "L{}-{}", "{}\u2013{}", "{}\u2011{}", "{}..{}", "L{}C5-L{}C9", "R{}-R{}", "{} to {}"]


def cases(paths):
    chance = random.Random(1)
    for _ in range(300):
        start = chance.randint(1, 10 ** chance.randint(1, 8))
        end = start + chance.choice([0, 1, 25])
        yield chance.choice(paths), start, end, chance.choice(RANGES).format(start, end)


def test_what_is_formatted_parses_back():
    for path, start, end, _ in cases(PATHS + ODD_PATHS):
        assert parse_location(format_location(path, start, end)) == (path, start, end)
    assert [format_location("a.py", *lines) for lines in [(0, 0), (None,), (3,), (3, 3), (3, 5)]] == [
        *("a.py", "a.py", "a.py:3", "a.py:3", "a.py:3-5")
    ]


def test_every_reader_agrees_on_every_spelling():
    for path, start, end, lines in cases(PATHS):
        location = (path, start, end)
        assert parse_range(lines) == (start, end)
        assert parse_location(f" {path}:{lines} ") == location
        assert split_location(f"{path}:{lines} it rounds") == (location, "it rounds")
        assert split_location(f"`{path}:{lines}`: it rounds") == (location, "it rounds")
        for prose in ("See {}:{}.", "[{}:{}](x) is off", "In `{}`, lines {}: no", "**{}** (line {})"):
            assert list(find_locations(prose.format(path, lines))) == [location]
        assert find_range(f"Comment on lines {lines}") == (start, end)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("a.py", ("a.py", None, None)),
        ("a.py:total", ("a.py:total", None, None)),
        ("a.py#12", ("a.py", 12, 12)),
        ("a.py: 12 - 14", ("a.py", 12, 14)),
        ("a.py, lines 12 to 14", ("a.py", 12, 14)),
        ("a.py:12:5", ("a.py", 12, 12)),
        ("C:\\shop\\a.py:12", ("C:\\shop\\a.py", 12, 12)),
        ("a.py:1234567890", ("a.py:1234567890", None, None)),
    ],
)
def test_an_argument(typed, expected):
    assert parse_location(typed) == expected


@pytest.mark.parametrize("typed", ["a.py:0", "a.py:14-12", "a.py#L0-L3"])
def test_an_impossible_range_is_refused(typed):
    with pytest.raises(ValueError, match=r"\d"):
        parse_location(typed)


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("a.py:12 - 404 is never handled", [("a.py", 12, 12)]),
        ("a.py line 12 - 404 is never handled", [("a.py", 12, 12)]),
        ("a.py lines 12 - 14", [("a.py", 12, 14)]),
        ("a.py:14-12", [("a.py", 14, 14)]),
        ("a.py:12:5: error, and ./b/c.go:3", [("a.py", 12, 12), ("./b/c.go", 3, 3)]),
        ("| a.py | 12 | off by one |", [("a.py", 12, 12)]),
        ("https://github.com/o/r/blob/9c41e07/shop/a.py#L4-L5", [("shop/a.py", 4, 5)]),
        ("Paginator.get_result (lines 8-9) reads app.properties:3", [("app.properties", 3, 3)]),
        ("Paginator.get_result (lines 874-886) also slices", []),
        ("bin/run:61 exits", [("bin/run", 61, 61)]),
        ("`.env:3`, ./go:2:7 and a/CODEOWNERS#L4-L5.", [(".env", 3, 3), ("./go", 2, 2), ("a/CODEOWNERS", 4, 5)]),
        ("on 10/Oct/2024:13:55:36 and 12/03:10, http://db/admin:80 and u/p@db:5432 ran lib/python:3.11", []),
        ("the read/write line 12", []),
        ("at 10:30, http://example.com:8080 gave timeout:30; see a.py#12", []),
    ],
)
def test_prose(prose, expected):
    assert list(find_locations(prose)) == expected


def test_the_start_of_a_comment():
    assert split_location("`my notes.txt:3` is odd") == (("my notes.txt", 3, 3), "is odd")
    assert split_location("`a.py`:3, - 5 retries") == (("a.py", 3, 3), "- 5 retries")
    assert split_location("a.py:9-3") == (("a.py", 9, 3), "")
    assert split_location("because a.py:3 rounds") is None
    assert find_range("Comment on lines +12 to +14") == (12, 14)
    assert find_range("the deadline 12 days ago") is None
    assert find_range("Fix a log line (#400)") is None
