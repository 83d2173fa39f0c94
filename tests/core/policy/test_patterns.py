import random

import pytest

from review_loop.core.globs import Patterns, glob, literal_pattern


@pytest.mark.parametrize(
    "typed",
    ["./billing/", "billing", "/billing/**", "billing\\statement.py", "billing\\*.py", "**/*.py", "*.{py,pyi}", "."],
)
def test_a_scope_means_what_the_person_meant(typed):
    assert Patterns([typed]).matches("billing/statement.py")
    assert Patterns([typed]).matches("billings.txt") == (typed == ".")


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("**/*.yml", ".github/.deep/.a.yml", True),
        ("*/conf", ".hidden/conf/a", True),
        ("./billing/", "old/billing/a.py", False),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("app/[id]/page.tsx", "app/i/page.tsx", False),
        ("app/[...slug]/**", "app/[...slug]/page.tsx", True),
        ("app\\[id]\\page.tsx", "app/[id]/page.tsx", True),
        ("app/\\[id\\]/*", "app/[id]/page.tsx", True),
        ("*.[ch]", "src/a.c", True),
        ("[Bb]uild/", "Build/a", True),
        ("*a" * 30 + "b", "a" * 200, False),
        ("**/a/" * 30 + "b", "a/" * 60 + "c", False),
    ],
)
def test_patterns(pattern, path, expected):
    assert Patterns([pattern]).matches(path) == expected


def test_a_literal_matches_its_path():
    chance = random.Random(2)
    for _ in range(1000):
        path = "/".join(
            "".join(chance.choices("ab *?[]{},!#\\é", k=chance.randint(1, 5))) for _ in range(chance.randint(1, 3))
        )
        assert Patterns([literal_pattern(path)]).matches(path), path


def test_it_agrees_with_gitignore(repo):
    chance = random.Random(3)
    paths = sorted({"/".join(chance.choices(["a", "b", "ab", ".a"], k=chance.randint(1, 4))) for _ in range(80)})
    for _ in range(120):
        parts = chance.choices(["a", "b", "*", "**", "a*", "?", "[ab]", "[!a]", ".a"], k=chance.randint(1, 3))
        pattern = chance.choice(["", "/"]) + "/".join(parts) + chance.choice(["", "/"]) * (parts[-1] != "**")
        repo.write({".git/info/exclude": pattern + "\n"})
        ignored = repo.git("check-ignore", "--no-index", "--stdin", stdin="\n".join(paths), check=False).split()
        assert [path for path in paths if glob(pattern).matches(path)] == ignored, pattern
