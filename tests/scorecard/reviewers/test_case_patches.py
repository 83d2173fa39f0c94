import difflib
import random

import pytest

from review_loop.scorecard.reviewers.panel import apply_diff, sketch_files


def test_a_diff_gives_back_the_files_that_it_was_made_from():
    words = ["a", "b", "", "-- a/x", "++ b/y", "@@ -1 +1 @@", "diff --git", "\\ x", "  c"]
    for seed in range(300):
        generator = random.Random(seed)
        old = {name: generator.choices(words, k=generator.randrange(25)) for name in ("one.py", "d/t wo.py")}
        new = {
            name: [x if generator.random() < 0.85 else generator.choice(words) * 2 for x in lines] + ["z"]
            for name, lines in old.items()
        }
        made = (difflib.unified_diff(old[x], new[x], f"a/{x}", f"b/{x}", lineterm="", n=seed % 4) for x in old)
        diff = "\n".join(line for lines in made for line in lines)
        assert apply_diff(diff, old.get) == {x: "".join(f"{line}\n" for line in new[x]) for x in new}
        for name, text in sketch_files(diff)[1].items():
            assert all(line in ("", true) for line, true in zip(text.split("\n")[:-1], new[name], strict=True))


@pytest.mark.parametrize("name", ["../x", "/etc/x", ".git/config", "a/.GIT/x", '"x\\ny"'])
def test_a_diff_cannot_name_a_file_outside_its_scratch_folder(name):
    assert list(sketch_files(f"--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+x")[1]) == ["fragment"]
