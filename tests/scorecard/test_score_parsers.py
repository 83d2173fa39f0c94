import difflib
import json
import random
from contextlib import suppress

import pytest

from review_loop.scorecard.attempts import Attempt
from review_loop.scorecard.baseline import compare
from review_loop.scorecard.comments.generic_advice import generic_phrases
from review_loop.scorecard.comments.parse import UnusableReview, parse_comments
from review_loop.scorecard.golden.cases import GoldenCase, Label
from review_loop.scorecard.grading import GradedReview
from review_loop.scorecard.matching.matcher import Candidate, MatchMethod, Proximity
from review_loop.scorecard.reviewers import patches

MARKDOWN = """\
## Summary
This change caches the rate. It is small.

## Issues found

### 1. A miss raises KeyError
**File:** `rates.py:4`

Nothing fills the cache.

```python
rate = CACHE.get(code)
```

### Nits
- The name `CACHE` is vague
  - Call it RATES
- No test covers a miss

**Fix:** add one.
"""
SARIF = {
    "runs": [
        {
            "results": [
                {
                    "message": {"text": "One"},
                    "locations": [
                        {
                            "physicalLocation": {
                                "artifactLocation": {"uri": "a.py"},
                                "region": {"startLine": 3, "endLine": 5},
                            }
                        }
                    ],
                }
            ]
        }
    ]
}
RDJSON = {
    "diagnostics": [
        {"message": "One", "location": {"path": "a.py", "range": {"start": {"line": 3}, "end": {"line": 5}}}}
    ]
}


@pytest.mark.parametrize(
    ("review", "starts"),
    [
        (MARKDOWN, ["1. A miss", "The name", "No test"]),
        (MARKDOWN.replace("\n", "\r\n"), ["1. A miss", "The name", "No test"]),
        ("I found two problems:\n1. One is bad\n2) Two is bad", ["One", "Two"]),
        ("## shop/rates.py\n- One is bad\n- Two is bad", ["One", "Two"]),
        ("The lookup raises KeyError whenever the code has not been put\ninto the cache by an earlier call.", ["The"]),
        ("one is bad\ntwo is bad", ["one", "two"]),
        ("```\n- One is bad\n- Two is bad\n```", ["One", "Two"]),
        ("<think>Hm.</think>\x1b[31mOne is bad\x1b[0m", ["One"]),
        ("Looks good, but the lock is never released.", ["Looks"]),
        ("No bounds check on the index.", ["No"]),
        ("## Summary\nThe lookup raises KeyError on a miss.", ["The"]),
        ("# Review\n\nI did not find any issues. The change looks good to me!\n\n---", []),
        ('{"findings": []}', []),
        ('[{"title": "One", "description": "Two", "comments": []}]', ["One"]),
        ("# Review: a miss raises KeyError", ["Review"]),
        ('{"schema_version": 1, "findings": [], "warnings": ["One"], "runs": [{"id": 1}]}', []),
        ('{"body": "One"}\n{"body": "Two"}', ["One", "Two"]),
        ('Here it is:\n```json\n["One", "Two"]\n```', ["One", "Two"]),
        ('{"findings": [{"title": "One", "standing": "silenced"}, {"title": "Two", "standing": "live"}]}', ["Two"]),
        (
            "Sure! Here's my review.\nThis change adds a cache.\n1. One\n2. Two\nLet me know if that helps!",
            ["One", "Two"],
        ),
        ("## Summary of changes\n- Adds a cache\n## Strengths\n- Small\n## Issues\n- One", ["One"]),
        ("## Summary\nThe file is not closed.\n## Nits\n- One\n## Verdict\nRequest changes", ["The file", "One"]),
        ("Good job!\n- One", ["One"]),
        ("# Code review: cache the rate\n1. One\n2. Two", ["One", "Two"]),
        ("| Level | Issue |\n|---|---|\n| High | One |\n| Low | Two |", ["| High", "| Low"]),
        (
            "**File:** a.py\n**Issue:** One\n**Fix:** Mend\n\n**File:** b.py\n**Issue:** Two",
            ["**File:** a", "**File:** b"],
        ),
        ("### Issue 1\n- Location: a.py:4\n- Severity: High\n- Problem: One", ["Location"]),
        ("<issue>\n<file>a.py</file>\n<description>One</description>\n</issue>", ["file"]),
        ("a.py\n  4:1 error One\n  5:1 error Two\nFound 2 errors.", ["4:1", "5:1"]),
        ("> x = 1\n\nOne\n\nFor example:\n```\nx\n```", ["> x"]),
        ("Hm.\n</think>\nOne", ["One"]),
        ("This change renames `n`. I don't see any problems with it.", []),
        ("No bugs, security issues, or performance problems found.", []),
        ("Success: no issues found in 3 source files", []),
        ("This change drops a row.\n\nNo other issues found.", ["This"]),
        ("Let me know if the KeyError is meant.", ["Let"]),
        ('{"summary": "Adds a cache", "critical": ["One"], "nit": ["Two"]}', ["One", "Two"]),
        ('{"findings": [], "comments": [{"body": "One"}, {"body": "LGTM"}]}', ["One"]),
        ('{"choices": [{"message": {"content": "- One\\n- Two"}}]}', ["One", "Two"]),
        ('{"content": [{"type": "text", "text": "- One\\n- Two"}]}', ["One", "Two"]),
        ('{"type": "result", "result": "[{\\"body\\": \\"One\\"}]"}', ["One"]),
        ('The `x`:\n```json\n{"findings": [{"issue": "One"}]}\n```', ["One"]),
        ('The port is wrong:\n```json\n{"port": 1}\n```', ["The port"]),
    ],
)
def test_a_review_is_split_into_its_points(review, starts):
    found = [each.text for each in parse_comments(review)]
    assert len(found) == len(starts), found
    assert all(map(str.startswith, found, starts)), found


@pytest.mark.parametrize(
    "review",
    [
        SARIF,
        RDJSON,
        [{"path": "a.py", "start_line": 3, "line": 5, "body": "One"}],
        ["`a.py` lines 3-5: one"],
        ["a.py#L3-L5 one"],
        ["File: a.py\nLines: 3-5\nIssue: One"],
        [{"filePath": "a.py", "messages": [{"message": "One", "line": "3", "endLine": 5}]}],
    ],
)
def test_a_comment_keeps_its_place(review):
    assert [each[1:] for each in parse_comments(json.dumps(review))] == [("a.py", 3, 5)]


@pytest.mark.parametrize(
    "review",
    [
        "<think>Hm",
        "I'm sorry, but I can't help with that.",
        '{"message": "Bad credentials", "status": "401"}',
        '{"is_error": true, "result": "No credit"}',
        '{"choices": [{"finish_reason": "length", "message": {"content": "- One"}}]}',
        '```json\n{"issues": [{"body": "On',
        "word\n" * 40_000,
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_review_is_refused(review):
    with pytest.raises(UnusableReview):
        parse_comments(review)


@pytest.mark.parametrize("joint", [". ", " or ", "\n  ", "\nWhy: "])
def test_a_few_long_guesses_count_one_by_one(joint):
    faults = ["a KeyError", "an injection", "a leak", "a race", "an overflow", "a deadlock", "a timeout"]
    assert len(parse_comments(joint.join(f"It seems to me that there is {x} in this code" for x in faults))) >= 6


def test_one_clean_case_in_one_run_is_no_collapse():
    def reviews(said, runs):
        return [GradedReview(GoldenCase("a"), Attempt("a", "", run), comments=said) for run in range(runs)]

    assert [compare(reviews([], runs), reviews(["One"], runs)).is_worse for runs in (1, 3)] == [False, True]


def test_advice_is_generic_unless_it_says_what():
    assert len(generic_phrases("Add more unit tests.\nConsider adding error handling; follow best-practices")) == 3
    assert generic_phrases("Add a test for a code that is not cached. Add error handling around fetch.") == []


def test_any_text_is_split_or_refused():
    parts = [
        "- ",
        "## ",
        "**",
        "```",
        "\n",
        "\n\n",
        "  ",
        "Fix:",
        "Summary",
        "a.py:3",
        "word ",
        "{",
        '"findings"',
        "[",
        "]",
        "}",
        ":",
        "1. ",
    ]
    for seed in range(500):
        text = "".join(random.Random(seed).choices(parts, k=seed % 30))
        try:
            assert all(each.text.strip() for each in parse_comments(text)), text
        except UnusableReview:
            assert text.strip()[0] in "[{`", text


def test_any_json_is_split_or_refused():
    keys = ["findings", "message", "content", "text", "review", "line", "start", "path", "extra", "location", "nit"]

    def value(dice, depth):
        if depth == 0 or dice.random() < 0.3:
            return dice.choice([None, 3, True, "", "One", "[]", "7", '{"body": 1}'])
        inside = [value(dice, depth - 1) for _ in range(dice.randrange(4))]
        return inside if dice.random() < 0.3 else {dice.choice(keys): each for each in inside}

    for seed in range(1000):
        with suppress(UnusableReview):
            for each in parse_comments(json.dumps([value(random.Random(seed), 4)])):
                assert each.text.strip(), seed
                assert isinstance(each.path, str | None), seed


def test_a_diff_gives_back_the_files_that_it_was_made_from():
    words = ["a", "b", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git", "\\ x", "  c"]
    for seed in range(300):
        dice = random.Random(seed)
        old = {name: dice.choices(words, k=dice.randrange(25)) for name in ("one.py", "d/t wo.py")}
        new = {
            name: [x if dice.random() < 0.85 else dice.choice(words) * 2 for x in lines] + ["z"]
            for name, lines in old.items()
        }
        made = (difflib.unified_diff(old[x], new[x], f"a/{x}", f"b/{x}", lineterm="", n=seed % 4) for x in old)
        parsed = patches.parse("\n".join(line for lines in made for line in lines))
        assert patches.applied(parsed, old.get) == {x: "".join(f"{line}\n" for line in new[x]) for x in new}
        for name, text in patches.sketched(parsed)[1].items():
            assert all(line in ("", true) for line, true in zip(text.split("\n")[:-1], new[name], strict=True))


@pytest.mark.parametrize("name", ["../x", "/etc/x", ".git/config", "a/.GIT/x", '"x\\ny"'])
def test_a_diff_cannot_name_a_file_outside_its_scratch_folder(name):
    assert list(patches.sketched(patches.parse(f"--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+x"))[1]) == ["fragment"]


def test_the_same_reviewer_is_seldom_called_worse_and_a_worse_one_usually_is(monkeypatch):
    monkeypatch.setattr("review_loop.scorecard.baseline._SHUFFLES", 100)
    dice, cases = random.Random(1), [GoldenCase(str(n), labels=(Label("x", "bug"),)) for n in range(20)]

    def reviews(skill):
        found = [Candidate(0, 0, True, MatchMethod.MEANING, 1, Proximity.UNKNOWN)]
        return [
            GradedReview(x, Attempt(x.id, "", run), matches=found * (dice.random() < skill))
            for x in cases
            for run in (1, 2, 3)
        ]

    assert sum(compare(reviews(0.7), reviews(0.7)).is_worse for _ in range(40)) <= 3
    assert sum(compare(reviews(0.7), reviews(0.35)).is_worse for _ in range(10)) >= 8
