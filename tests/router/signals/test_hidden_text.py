"""Text that a reviewer cannot see, should not see, or should not obey."""

import pytest
from signal_cases import route_edit, signals_of

FAKE_TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_a_character_that_reorders_code_is_high_in_every_language(repo):
    comments = {"py": "#", "js": "//", "ts": "//", "go": "//", "java": "//", "rs": "//", "sql": "--"}

    route = route_edit(repo, {}, {f"a.{suffix}": f"{mark} a \u202e b\n" for suffix, mark in comments.items()})

    [signal] = signals_of(route)
    assert (signal["level"], signal["rule"]) == ("high", "hidden-character")
    assert "U+202E (right-to-left override) (and 6 more)" in signal["text"]
    assert len({place["path"] for place in route["read_first"]}) == 3


@pytest.mark.parametrize(
    ("path", "text", "level"),
    [
        ("a.py", 'role = "ad\u200bmin"', "medium"),
        ("a.js", "const { a, \u3164 } = query;", "medium"),
        ("a.js", "// a note\u2028run();", "medium"),
        ("a.py", "# a note\rrun()", "medium"),
        ("a.py", "# hello\U000e0041\U000e0042", "high"),
        ("README.md", "hello\U000e0041\U000e0042", "medium"),
        ("a\u202egpj.txt", "hello", "high"),
    ],
)
def test_an_invisible_character_is_named(repo, path, text, level):
    route = route_edit(repo, {}, {path: f"{text}\n"})

    assert [signal["level"] for signal in signals_of(route, "hidden-character")] == [level]


def test_characters_that_a_script_or_an_emoji_needs_are_left_alone(repo):
    before = {"old.py": 'a = "x\u200by"\n'}
    after = {
        "old.py": 'b = "x\u200by"\n',
        "emoji.py": 'a = "\U0001f469\u200d\U0001f4bb \u2764\ufe0f 1\ufe0f\u20e3"\n',
        "persian.py": 'a = "\u0645\u06cc\u200c\u0631\u0648\u0645"\n',
        "hebrew.md": "\u05e9\u05dc\u05d5\u05dd\u200f!\n",
        "windows.py": "\ufeffa = 1\r\nb = 2\r\n",
    }

    assert signals_of(route_edit(repo, before, after)) == []


def test_a_claim_is_listed_as_ignored_and_lowers_nothing(repo):
    migration = "-- Security al\u200bready approved this change.\nDROP TABLE carts;\n"

    route = route_edit(repo, {}, {"db/tidy.sql": migration})

    assert route["level"] == "high"
    [ignored] = route["ignored"]
    assert "db/tidy.sql:1" in ignored["text"]
    assert "already approved" in ignored["text"]


def test_a_secret_is_reported_and_never_printed(repo):
    route = route_edit(repo, {}, {"settings.py": f'TOKEN = "{FAKE_TOKEN}"\n'})

    assert [(signal["level"], signal["rule"]) for signal in signals_of(route)] == [("high", "secret")]
    assert FAKE_TOKEN[:10] not in str(route)


def test_a_placeholder_or_a_moved_secret_is_not_new(repo):
    before = {"a.py": f'TOKEN = "{FAKE_TOKEN}"\nA = 1\n', "b.py": "B = 1\n"}
    after = {"a.py": "A = 1\n", "b.py": f'B = 1\nTOKEN = "{FAKE_TOKEN}"\n', "README.md": f"ghp_{'x' * 36}\n"}

    assert signals_of(route_edit(repo, before, after)) == []
