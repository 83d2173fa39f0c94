"""The quick reader for plain files must never disagree with the Markdown parser."""

import random

from review_loop.core.markdown import blocks_of, parse_markdown, plain_blocks

MARGINS = ["", "", "", "", "", "  ", "  ", "   ", "    ", "     ", " ", "      ", "\t"]
LEADS = ["", "", "", "- ", "- ", "- ", "- ", "## ", "# ", "-  ", "* ", "1. ", "> ", "####### "]
TEXTS = ["why: it is", "L-1 Title", "é", "@dana", "`a`", "**/*.py", "12 days", "[a]: b", "see #4", "x  ", "", " "]
ODDITIES = ["```", "---", "===", "<!--", "<b>", "1) x", "2.", "***", "- x", "x #", "~~~", "\f", "#"]


def trimmed(blocks, lines):
    return [
        (heading, start, max(at for at in range(start, stop) if lines[at].strip())) for heading, start, stop in blocks
    ]


def test_both_readers_find_the_same_headings_and_bullets():
    chance, plain = random.Random(7), 0
    for _ in range(6000):
        lines = [
            chance.choice(MARGINS[:7] * 3 + MARGINS)
            + chance.choice(LEADS[:9] * 3 + LEADS)
            + chance.choice(TEXTS * 6 + ODDITIES)
            if chance.random() < 0.8
            else ""
            for _ in range(chance.randint(2, 7))
        ]
        if (blocks := plain_blocks(lines)) is not None:
            plain += 1
            assert trimmed(blocks, lines) == trimmed(blocks_of(parse_markdown(lines)), lines), lines
    assert plain > 500


def test_what_add_writes_is_plain(repo):
    repo.commit({"a.py": "x = 1\n"})
    added = repo.run(
        "lessons", "add", "--title", "One", "--kind", "decision", "--evidence", "a.py:1", "--why", "on purpose.\nAsk.",
        "--taught-by", "@dana",
    )  # fmt: skip
    assert added.code == 0, added.err
    assert plain_blocks(repo.read("REVIEW-LESSONS.md").split("\n"))
