import json
import random
from contextlib import suppress

import pytest

from review_loop.scorecard.comments.parse import UnusableReview, parse_comments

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
    assert [(each.path, each.start, each.end) for each in parse_comments(json.dumps(review))] == [("a.py", 3, 5)]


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

    def value(generator, depth):
        if depth == 0 or generator.random() < 0.3:
            return generator.choice([None, 3, True, "", "One", "[]", "7", '{"body": 1}'])
        inside = [value(generator, depth - 1) for _ in range(generator.randrange(4))]
        return inside if generator.random() < 0.3 else {generator.choice(keys): each for each in inside}

    for seed in range(1000):
        with suppress(UnusableReview):
            for each in parse_comments(json.dumps([value(random.Random(seed), 4)])):
                assert each.text.strip(), seed
                assert isinstance(each.path, str | None), seed


@pytest.mark.parametrize("quoted", ['\n  ```json\n  {"comments": []}\n  ```', ' {"issues": []}'])
def test_json_that_a_point_quotes_does_not_replace_the_review(quoted):
    review = f"- a.py:3: the loop skips the last item\n- api.py:9: the error is swallowed, so callers get{quoted}"
    assert [comment.path for comment in parse_comments(review)] == ["a.py", "api.py"]
