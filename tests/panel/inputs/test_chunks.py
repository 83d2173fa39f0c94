"""Cutting patches into chunks."""

import random
import re

import pytest

from review_loop.core.change.change import FileChange, FileForm, FileStatus
from review_loop.core.change.diff import find_hunks
from review_loop.panel.inputs.chunks import escape_invisible, split_patch

PARTS = ["", "a", "b = 1", "\t", "\r", "\u2028", "\x1b", "\U0001f600" * 700, "x" * 2500, "=== y ===", "7+ z", "&"]


@pytest.mark.parametrize("seed", range(5))
def test_the_chunks_of_any_file_are_small_and_hold_each_changed_line_whole(seed):
    chance = random.Random(seed)
    for _ in range(20):
        old, new = (
            tuple("".join(chance.choices(PARTS, k=chance.randrange(3))) for _ in range(chance.randrange(30)))
            for _ in "ab"
        )
        file = FileChange(
            "f", None, FileStatus.MODIFIED, FileForm.TEXT, "100644", "100644", old, new, find_hunks(old, new)
        )
        shown = {}
        for part in split_patch(file):
            assert len(part.text.encode()) < 4100
            for line in part.text.splitlines()[1:] if part.rows else ():
                number, sign, joint, text = re.fullmatch(r"(\d+)(.)(.)(.*)", line).groups()
                shown[sign, int(number)] = (shown[sign, int(number)] if joint == "&" else "") + text
        wanted = {
            (sign, n): escape_invisible(x)
            for sign, lines in (("+", file.added()), ("-", file.removed()))
            for n, x in lines
        }
        assert {key: text for key, text in shown.items() if key[0] != " "} == wanted
