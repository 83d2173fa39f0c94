"""A few lines of a long file are masked exactly as they would be in the whole file."""

import base64
import random

import pytest

from review_loop.core.masking import forget_secrets, mask_excerpt, mask_lines

FILLER = ["x = 1"] * 60
SECRETS = [
    "correct-horse-battery", "Zq8" + "vT2mK9xW4pLr7", "tr0ub4dor&3", "purple-monkey-42", "winter2031", "lovely!weather",
    "green river stone lamp", "plum=orchard",
]  # fmt: skip
NAMINGS = [
    'DB_PASSWORD = "{}"', 'db_pass = (\n    "{}"\n)', 'API_TOKEN = "{}"', 'URL = "postgres://app:{}@db/shop"',
    'login("ana", "{}")', "# mysql -u app -p{}",
]  # fmt: skip
USES = ['use("{}")', "# It is {} for now.", 'get("/hook?k={}&n=2")', 'run("{} --quiet")']


def both_ways(lines, number):
    forget_secrets()
    excerpt = mask_excerpt("\n".join(lines), number, number, "a.py")
    forget_secrets()
    return excerpt, mask_lines(lines, "a.py")[number - 1 : number]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_that_is_named_far_away(secret):
    hidden = 0
    for naming in NAMINGS:
        for use in USES:
            excerpt, whole = both_ways([use.format(secret), *FILLER, *naming.format(secret).split("\n")], 1)
            assert excerpt == whole, (naming, use)
            hidden += secret not in excerpt[0]
    assert hidden


def test_a_password_at_the_end_of_a_long_command():
    command = ["curl https://example.com \\", *["  -H 'A: b' \\"] * 12, "  -u ana:plum42"]
    excerpt, whole = both_ways([*command, *FILLER], len(command))
    assert "plum42" not in excerpt[0]
    assert excerpt == whole


@pytest.mark.parametrize(
    ("first", "each", "size"),
    [
        ("API_TOKENS = [", '    "{}",', 18),
        ("SIGNING_SECRET = (", '    "{}"', 24),
        ('PEM = """-----BEGIN ' + "PRIVATE KEY-----", "{}", 33),
    ],
)
def test_the_middle_of_a_long_secret(first, each, size):
    chance = random.Random(1)
    parts = [base64.b64encode(chance.randbytes(size), b"aZ").decode() for _ in range(20)]
    excerpt, whole = both_ways([first, *map(each.format, parts), *FILLER], 16)
    assert parts[14] not in excerpt[0]
    assert excerpt == whole
