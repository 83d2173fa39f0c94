"""Specs as people really write them."""

import random
import re

import pytest

from review_loop.core.errors import Failure
from review_loop.spec.review.requirements import MAX_SPEC_BYTES, read_spec

ISSUE = """\
---
name: Feature
labels: shipping
---
# Free shipping

<!-- Describe the feature.
- Not like this. -->

People leave at the last step.

## Acceptance criteria

- [ ] Orders of 50.00 or more ship free. <!-- be exact -->
- [x] These are refused:
  - a negative total
  - a total that is
    not a number
- [ ]
- ~~Members always ship free.~~
- It should be fast.

| Country | Rate |
|---|---|
| PT | 4.90 |
| ES | 5.90 | by boat |

## Out of scope

- Express must stay as it is.

## Open questions

- Does a gift card count?

Closes #12
"""
DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-limit = 40\n+limit = 50\n"


def read(text):
    return read_spec(text if isinstance(text, bytes) else text.encode(), "spec.md")


def texts(text):
    return [each.text for each in read(text).requirements]


def test_an_issue():
    spec = read(ISSUE)
    assert [(each.id, each.line, each.text) for each in spec.requirements] == [
        ("R1", 14, "Orders of 50.00 or more ship free."),
        ("R2", 16, "These are refused: a negative total"),
        ("R3", 17, "These are refused: a total that is not a number"),
        ("R4", 21, "It should be fast."),
        ("R5", 25, "Country: PT; Rate: 4.90"),
        ("R6", 26, "Country: ES; Rate: 5.90; by boat"),
    ]
    assert [each.id for each in spec.requirements if each.question] == ["R4"]
    assert [(each.reason, each.line) for each in spec.unnumbered if each.reason != "heading"] == [
        ("comment", 2),
        ("comment", 7),
        ("background", 10),
        ("comment", 14),
        ("out_of_scope", 20),
        ("out_of_scope", 30),
        ("question", 34),
        ("background", 36),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("- [", "* [").replace("  - ", "  + ").replace("\n- ", "\n* "),
        lambda text: (
            text.replace("- ", "\u2022 ")
            .replace("\u2022 Not", "- Not")
            .replace("<!-\u2022", "<!--")
            .replace("-\u2022 ", "-- ")
        ),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.replace("or more", "or\xa0more"),
        lambda text: text.replace("  - ", "\t- ").replace("    not", "\t  not"),
        lambda text: re.sub(r"(?m)^(?=.)", "    ", text),
        lambda text: re.sub(r"## (.*)", r"**\1**", text),
        lambda text: re.sub(r"## (.*)", r"\1:", text),
    ],
)
def test_it_reads_the_same_however_it_was_saved(saved):
    assert read(saved(ISSUE)).requirements == read(ISSUE).requirements


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "Guests pay 4.90, e.g. in Lisbon. Members\npay nothing.",
            ["Guests pay 4.90, e.g. in Lisbon.", "Members pay nothing."],
        ),
        ("Call `a. B` first. For example, twice.", ["Call `a. B` first. For example, twice."]),
        ("Guests pay\nMembers do not", ["Guests pay", "Members do not"]),
        ("Guests in\nLisbon pay.", ["Guests in Lisbon pay."]),
        ("REQ-1: guests pay\nREQ-2: members do not.", ["REQ-1: guests pay", "REQ-2: members do not."]),
        ("a) guests pay\nb) members do not", ["a) guests pay", "b) members do not"]),
        ("# Let guests pay by card", ["Let guests pay by card"]),
        ("## Guests must pay\n## Members must not", ["Guests must pay", "Members must not"]),
        ("> - Guests pay\n> - Members do not", ["Guests pay", "Members do not"]),
        ("<details><summary>Rules</summary>\nGuests pay.\n</details>", ["Guests pay."]),
        ("Guest prices\n\nGuests pay.", ["Guests pay."]),
        ("Guests pay\n\nMembers do not", ["Guests pay", "Members do not"]),
        ("`pay` does this:\n\nWhen a guest buys\nThen they pay", ["When a guest buys Then they pay"]),
        ("- Guests pay\n## Logs\n- Cards must not be logged\n- a trace", ["Guests pay", "Cards must not be logged"]),
        ("- A token that is not in scope is refused.", ["A token that is not in scope is refused."]),
        (
            "# Shipping\n## Members ship free\n## Express costs 10\nOn weekdays.",
            ["Members ship free", "Express costs 10", "On weekdays."],
        ),
        ("R1: Free from 50. Else 5.\nR2: Guests pay.", ["R1: Free from 50. Else 5.", "R2: Guests pay."]),
        ("[limit]: 50", ["[limit]: 50"]),
        (
            "- Guests\n  - pay 5\n- Members pay nothing at all\n  - even abroad",
            ["Guests: pay 5", "Members pay nothing at all", "even abroad"],
        ),
        ("Guests pay. Refunds are out of scope.", ["Guests pay."]),
        ("- Guests pay\n- Out of scope:\n  - refunds\n- Members do not", ["Guests pay", "Members do not"]),
        ("## Later\n### Refunds\n- by card\n## Now\n- Guests pay", ["Guests pay"]),
        ("## Steps to reproduce\n1. Pay\n## Expected\nA receipt.\n## Actual\nA crash.", ["A receipt."]),
        ("## Background\nWe lose money. Guests must pay.", ["Guests must pay."]),
        (
            "When a guest buys, they pay. When a member buys, they do not.",
            ["When a guest buys, they pay.", "When a member buys, they do not."],
        ),
        (
            "Given a guest\nWhen they buy\nThen they pay\nAnd get a slip\nGiven a member\nThen not",
            ["Given a guest When they buy Then they pay And get a slip", "Given a member Then not"],
        ),
        (
            "- **Given** a guest\n- **When** they buy\n- **Then** they pay",
            ["**Given** a guest **When** they buy **Then** they pay"],
        ),
        (
            "Scenario: A\n  When I buy <n>\n  Then I pay\n\nExamples:\n\n| n |\n|---|\n| 2 |",
            ["Scenario: A When I buy <n> Then I pay Examples: n: 2"],
        ),
        (
            "\u5ba2\u306f\u6255\u3046\u3002\u4f1a\u54e1\u306f\u7121\u6599\u3002",
            ["\u5ba2\u306f\u6255\u3046\u3002", "\u4f1a\u54e1\u306f\u7121\u6599\u3002"],
        ),
    ],
)
def test_forms(text, wanted):
    assert texts(text) == wanted


def test_a_code_block_is_the_example_of_what_it_follows():
    (only,) = read("It prints this:\n\n```\n- total: 5\n```\n").requirements
    assert (only.text, only.example) == ("It prints this:", "- total: 5")


@pytest.mark.parametrize(
    ("text", "is_vague"),
    [
        ("Errors are handled gracefully.", True),
        ("The limit is TBD, maybe 50.", True),
        ("Should guests pay?", True),
        ("It must be fast: under 20 ms.", False),
        ("The `fast` flag skips the cache.", False),
        ("Breakfast is free.", False),
    ],
)
def test_a_vague_requirement_becomes_a_question(text, is_vague):
    assert bool(read(text).requirements[0].question) == is_vague


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "is empty"),
        ("\ufeff \r\n", "is empty"),
        ("## Description\n<!-- Say what -->\n## Checklist\n- [ ] Tests\n", "holds only"),
        ("### What happened\n\n_No response_\n", "holds only"),
        (DIFF, "is a diff"),
        (DIFF.replace("\n", "\r\n"), "is a diff"),
        ("".join(f"\x1b[1m{line}\x1b[m\n" for line in DIFF.splitlines()), "is a diff"),
        (DIFF.partition("+++ b/a.py\n")[2], "is a diff"),
        (f"```diff\n{DIFF}```\n", "is a diff"),
        (f"commit abc\nAuthor: A\n\n    Guests must pay\n\n{DIFF}", "is a diff"),
        ("Guests pay.".encode("utf-16"), "not UTF-8"),
        ("Guests pay.".encode("utf-16-le"), "not UTF-8"),
        pytest.param("a" * (MAX_SPEC_BYTES + 1), "limit of 100,000 bytes", id="large"),
        pytest.param("- Guests pay\n" * 201, "the limit is 200", id="many"),
        pytest.param(">" * 60 + " Guests pay", "nested too deeply", id="deep"),
    ],
)
def test_what_is_no_spec_is_refused(text, fault):
    with pytest.raises(Failure, match=fault):
        read(text)


def test_a_diff_quoted_in_a_spec_is_set_apart():
    spec = read(f"Guests pay.\n\n```diff\n{DIFF}```\n")
    assert [each.example for each in spec.requirements] == [""]
    assert [each.reason for each in spec.unnumbered] == ["diff"]


LINES = [
    "W W.", "W W:", "W", "# W", "### W W", "**W**", "- W", "- W:", "  - W W", "    - W", "1. W", "- [ ] W", "> W",
    "| W | W |\n|---|---|\n| W | W | W |", "| W | W |\n|---|---|", "<!-- W -->", "<!-- W", "W --> W", "```\nW\n```",
    "```", "    W", "Given W", "When W", "Then W", "Scenario: W", "Examples:", "## Out of scope", "Background:",
    "## Requirements", "<div>W</div>", "<W>", "[W]: W", "---", "===", "~~W~~", "W <!-- W --> W", "", "", "",
    "- ```\n  W",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_no_word_is_lost(seed):
    chance = random.Random(seed)
    for _ in range(150):
        words = (f"w{number}x" for number in range(1000))
        lines = "\n".join(chance.choices(LINES, k=chance.randint(1, 12)))
        text = "Guests must pay.\n\n" + re.sub(r"\bW\b", lambda _, words=words: next(words), lines)
        spec = read(text)
        kept = [*(f"{x.text} {x.example}" for x in spec.requirements), *(x.text for x in spec.unnumbered)]
        assert set(re.findall(r"w\d+x", " ".join(kept))) == set(re.findall(r"w\d+x", text)), text
