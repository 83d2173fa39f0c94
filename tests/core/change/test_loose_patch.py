"""Unified diffs as people and models type them."""

import difflib
import random

import pytest

from review_loop.core.change.loose_patch import read_loose_patch


def summary(text):
    return [(each.old_path, each.new_path, [hunk.rows for hunk in each.hunks]) for each in read_loose_patch(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("-a\n+b\nc\n", [("", "", [["-a", "+b", " c"]])]),
        ("+a\n```\nb\n```\n", [("", "", [["+a", " ```", " b", " ```"]])]),
        ("See:\n```diff\n--- a/x\n+++ b/x\n@@\n-a\n```\n- a note\n", [("x", "x", [["-a"]])]),
        ("  --- a/x\r\n  +++ b/x\r\n  -a\r\n   b\r\n", [("x", "x", [["-a", " b"]])]),
        ("+++ b/x\n-a\nindex = 1\n\\ No newline at end of file\n", [("x", "x", [["-a", " index = 1"]])]),
        ("*** Begin Patch\n*** Update File: x\n@@ def f\n-a\n*** End Patch\n", [("x", "x", [["-a"]])]),
        ("--- /dev/null\n+++ ./x\t2027-01-02\n@@ -0,0 +1 @@\n+a\n", [(None, "x", [["+a"]])]),
        ('--- "a/\\303\\251"\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n', [("é", None, [["-a"]])]),
        ("diff --git a/x b/y\nsimilarity index 100%\nrename from x\nrename to b/y\n", [("x", "b/y", [])]),
        ("diff --git a/x b/x\nold mode 100644\nnew mode 100755\n", []),
    ],
)
def test_each_form(text, expected):
    assert summary(text) == expected


def test_counts_that_are_too_high_do_not_swallow_the_next_file():
    text = "--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n-a\n--- a/y\n+++ b/y\n@@ -1,9 +1,9 @@\n-b\n"
    assert summary(text) == [("x", "x", [["-a"]]), ("y", "y", [["-b"]])]


def test_a_true_diff_gives_back_the_files_that_it_was_made_from():
    words = [
        "a",
        "",
        "  c",
        "-- a/x",
        "++ b/y",
        "-- i",
        "++ i",
        "@@ -1 +1 @@",
        "diff --git a",
        "\\ x",
        "```",
        "index 1",
    ]
    for seed in range(500):
        dice = random.Random(seed)
        old = {name: dice.choices(words, k=dice.randrange(25)) for name in ("one.py", "d/t wo.py")}
        new = {
            name: [line if dice.random() < 0.8 else dice.choice(words) for line in lines] + ["z"]
            for name, lines in old.items()
        }
        diffs = (difflib.unified_diff(old[x], new[x], f"a/{x}", f"b/{x}", lineterm="", n=seed % 4) for x in old)
        for patch in read_loose_patch("".join(f"{row}\n" for diff in diffs for row in diff)):
            for hunk in reversed(patch.hunks):
                place = slice(hunk.start, hunk.start + len(hunk.old_lines))
                assert old[patch.old_path][place] == hunk.old_lines, seed
                old[patch.old_path][place] = hunk.new_lines
        assert old == new, seed
